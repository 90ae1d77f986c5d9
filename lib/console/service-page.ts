import { getCondition } from '../messages/condition.ts';
import { renderApprovalCard } from './approval-page.ts';
import { renderEvidenceCard } from './evidence.ts';
import type { ServicePageData } from './incident-history.ts';
import type { Page } from './layout.ts';
import { buildUrl, html, renderBadge, toSentence } from './markup.ts';
import { renderRecordTable } from './record-table.ts';
import { renderServiceFacts } from './service-facts.ts';
import { STATE_SEVERITIES } from './severities.ts';
import { renderTimeline } from './timeline.ts';

export function renderServicePage({
  status,
  incident: { service, diagnosis, records },
  history,
}: ServicePageData): Page {
  // Only the `incident` operation fills in a tainted decision's note.
  const recordsBySeq = new Map(records.map((record) => [record.seq, record]));
  const { name, waiting, incident } = service;
  const { state, detail } = getCondition(service, status.at);
  const body = html`<p class="crumbs"><a href="${buildUrl('')}">Fleet</a> / ${name}</p>
    <h1>${name} ${renderBadge(STATE_SEVERITIES[state], state)}</h1>
    ${detail && waiting.length === 0 && html`<p class="lead">${toSentence(detail)}</p>`}
    ${waiting.map((request) => renderApprovalCard(request, status.at))}
    <div class="columns">
      <div>
        <section class="card">
          ${
            history
              ? html`<h2>${incident ? 'Open' : 'Latest'} incident <small>${history.id}</small></h2>${renderTimeline(history)}`
              : html`<h2>No recent incident</h2>`
          }
          <p><a href="${buildUrl('ledger', { service: name })}">Read and verify its ledger</a></p>
        </section>
      </div>
      <div>${renderServiceFacts(service, status.at)}</div>
    </div>
    ${history && html`<section class="card"><h2>What happened</h2>${renderRecordTable(history.records.filter(({ at }) => Date.parse(at) >= history.from).map((record) => recordsBySeq.get(record.seq) ?? record))}</section>`}
    ${diagnosis && renderEvidenceCard(diagnosis)}`;
  return { title: `${name}: ${state}`, status, body };
}
