import { getDecisionService, type OperationOutput } from '../api/operations.ts';
import type { PendingApproval, Status } from '../api/status.ts';
import { MAX_LABEL_LENGTH } from '../common/sanitize.ts';
import { formatAction } from '../messages/events.ts';
import { getText } from '../messages/lookup.ts';
import { REASONS } from '../messages/rule-reasons.ts';
import { formatElapsed } from '../messages/status.ts';
import { renderEvidenceCard, renderSourceList, renderUntrustedText } from './evidence.ts';
import type { Page } from './layout.ts';
import { buildUrl, html, type Markup, renderBadge, toSentence } from './markup.ts';
import { renderServiceFacts } from './service-facts.ts';

function formatRequestTimes({ proposer, askedAt, expiresAt }: PendingApproval, now: string): string {
  const expiry = expiresAt ? `Expires in ${formatElapsed(now, expiresAt)}` : 'Held by a storm';
  return `Proposed by ${proposer} ${formatElapsed(askedAt, now)} ago. ${expiry}.`;
}

export function renderApprovalCard(request: PendingApproval, now: string): Markup {
  const { id, action, target, tainted } = request;
  return html`<div class="callout warn ask">
    <p><b>${getDecisionService(id)}: a ${formatAction(action, target)} needs a person</b> ${tainted && renderBadge('bad', 'tainted')}<br>${formatRequestTimes(request, now)}</p>
    <a class="button primary" href="${buildUrl('confirm', { id })}">Review ${id}</a>
  </div>`;
}

function renderTaintWarning({ proposer, sources }: PendingApproval): Markup {
  return html`<div class="callout bad">
    <p><b>Tainted.</b> Text that ${proposer} read may have steered it. Judge by what the gate sees.</p>
    ${sources.length > 0 ? renderSourceList(sources) : html`<p>The gate does not know what it read.</p>`}
  </div>`;
}

function renderApprovalForms({ id, action }: PendingApproval): Markup {
  // Separate forms, so that pressing Enter in the `reason` field cannot approve.
  return html`<div class="answers">
    <form method="post" action="${buildUrl('approve', { id })}"><button class="primary">Approve the ${action}</button></form>
    <form method="post" action="${buildUrl('reject', { id })}">
      <label for="reason">Reason to reject <small>(optional)</small></label>
      <input id="reason" name="reason" maxlength="${MAX_LABEL_LENGTH}" autocomplete="off">
      <button>Reject</button>
    </form>
  </div>
  <p class="muted">On approval the rules run again, on fresh facts. Your answer goes into the ledger under your name.</p>`;
}

export function renderApprovalPage(
  status: Status,
  { service, diagnosis }: OperationOutput<'incident'>,
  request: PendingApproval,
  timeline: Markup | null,
): Page {
  const { name, release } = service;
  const { id, action, target, reasons, tainted, proposer, note } = request;
  const title =
    action === 'rollback' ? `Roll ${name} back from ${release} to ${target}?` : `Restart ${name} on ${target}?`;
  const body = html`<p class="crumbs"><a href="${buildUrl('service', { name })}">${name}</a> / ${id}</p>
    <h1>${title}</h1>
    <p class="lead">${formatRequestTimes(request, status.at)}</p>
    <div class="columns">
      <div>
        <section class="card">
          <h2>Why it needs a person</h2>
          <ul class="reasons">${reasons.map((reason) => html`<li>${toSentence(getText(REASONS, reason))} <code>${reason}</code></li>`)}</ul>
        ${request.holds.map(({ by, reason }) => renderUntrustedText(`reason for the hold, by ${by}`, reason))}
          ${tainted ? renderTaintWarning(request) : html`<p>${renderBadge('good', 'not tainted')} ${proposer} reads no untrusted text.</p>`}
          ${note && renderUntrustedText(`note, by ${proposer}`, note)}
          ${status.caller.role === 'operator' ? renderApprovalForms(request) : html`<p class="callout quiet">Only an operator can answer, and ${status.caller.name} is not one.</p>`}
        </section>
        ${timeline && html`<section class="card"><h2>The incident so far</h2>${timeline}</section>`}
      </div>
      <div>${renderServiceFacts(service, status.at)}${diagnosis && renderEvidenceCard(diagnosis)}</div>
    </div>`;
  return { title, status, body };
}
