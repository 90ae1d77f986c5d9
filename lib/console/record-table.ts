import type { LedgerRecord } from '../core/model/record.ts';
import { formatEvent } from '../messages/events.ts';
import { getRecordSeverity } from '../messages/severity.ts';
import { renderUntrustedText } from './evidence.ts';
import { buildUrl, html, type Markup, renderBadge, renderTimestamp } from './markup.ts';
import { getRecordLabel } from './severities.ts';

function renderRecordRow(record: LedgerRecord): Markup {
  const { service, seq, at } = record;
  return html`<tr>
    <td class="tight muted">${renderTimestamp(at)}</td>
    <td class="tight"><a href="${buildUrl('ledger', { service, last: seq })}">${service}.${seq}</a></td>
    <td>${renderBadge(getRecordSeverity(record), getRecordLabel(record))}</td>
    <td class="wide">${formatEvent(record)}${record.type === 'decision' && record.note && renderUntrustedText(`note, by ${record.proposer.name}`, record.note)}</td>
  </tr>`;
}

/** `records` is oldest first; the table is newest first. */
export function renderRecordTable(records: readonly LedgerRecord[]): Markup {
  if (records.length === 0) return html`<p class="muted">No records.</p>`;
  return html`<table>
    <thead><tr><th>Time (UTC)</th><th>Record</th><th>Kind</th><th>What happened</th></tr></thead>
    <tbody>${records.toReversed().map(renderRecordRow)}</tbody>
  </table>`;
}
