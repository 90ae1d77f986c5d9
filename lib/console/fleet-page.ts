import type { ServiceStatus, Status } from '../api/status.ts';
import { type Condition, countStates, formatServiceNotes, sortBySeverity } from '../messages/condition.ts';
import { renderApprovalCard } from './approval-page.ts';
import type { Page } from './layout.ts';
import { buildUrl, html, type Markup, renderBadge } from './markup.ts';
import { STATE_SEVERITIES } from './severities.ts';

const PAGE_SIZE = 50;
/** In a storm, more cards would push the service table off the screen. */
const MAX_CARD_COUNT = 3;

export interface FleetQuery {
  readonly q: string;
  readonly state: string;
  readonly page: number;
}

function renderServiceRow(service: ServiceStatus & Condition): Markup {
  const { name, state, release, confirmed, budget } = service;
  return html`<tr>
    <th scope="row"><a href="${buildUrl('service', { name })}">${name}</a></th>
    <td>${renderBadge(STATE_SEVERITIES[state], state)}</td>
    <td data-label="Release"><code>${release ?? 'none'}</code>${confirmed && confirmed !== release && html` <small>confirmed: ${confirmed}</small>`}</td>
    <td data-label="Restarts" class="tight">${budget ? `${budget.used} of ${budget.limit}` : 'unknown'}</td>
    <td class="wide muted">${formatServiceNotes(service)}</td>
  </tr>`;
}

export function renderFleetPage(status: Status, query: FleetQuery): Page {
  const services = sortBySeverity(status);
  const searchText = query.q.trim().toLowerCase();
  const matching = services.filter(
    ({ name, state }) => name.toLowerCase().includes(searchText) && (!query.state || state === query.state),
  );
  const pageCount = Math.max(1, Math.ceil(matching.length / PAGE_SIZE));
  const page = Math.min(query.page, pageCount);
  const pageServices = matching.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const approvalRequests = services.flatMap((service) => service.waiting);
  const renderTile = (state: string, severity: string, count: number): Markup =>
    html`<a class="tile ${severity}" href="${buildUrl('', { state, q: query.q })}" aria-current="${String(state === query.state)}"><b>${count}</b> ${state || 'all'}</a>`;
  const body = html`<h1>Fleet</h1>
    ${approvalRequests.slice(0, MAX_CARD_COUNT).map((request) => renderApprovalCard(request, status.at))}
    ${approvalRequests.length > MAX_CARD_COUNT && html`<p><a href="${buildUrl('', { state: 'waiting' })}">${approvalRequests.length - MAX_CARD_COUNT} more are waiting</a></p>`}
    <nav class="tiles" aria-label="States">
      ${renderTile('', 'quiet', services.length)}
      ${countStates(services).map(([state, count]) => renderTile(state, STATE_SEVERITIES[state], count))}
    </nav>
    <section class="card" aria-label="Services">
      <form class="tools" role="search" action="./">
        <label for="q">Find a service</label>
        <input id="q" type="search" name="q" value="${query.q}">
        <input type="hidden" name="state" value="${query.state}">
        <button>Search</button>
      </form>
      ${
        pageServices.length === 0
          ? html`<p class="muted">${services.length === 0 ? 'The gate protects no service that you may see.' : 'No service matches.'}</p>`
          : html`<table>
              <thead><tr><th>Service</th><th>State</th><th>Release</th><th>Restarts</th><th>Detail</th></tr></thead>
              <tbody>${pageServices.map(renderServiceRow)}</tbody>
            </table>`
      }
      ${
        pageCount > 1 &&
        html`<nav class="pager" aria-label="Paging">
          <span>Page ${page} of ${pageCount}, ${matching.length} services</span>
          ${page > 1 && html`<a class="button" href="${buildUrl('', { ...query, page: page - 1 })}">Previous</a>`}
          ${page < pageCount && html`<a class="button" href="${buildUrl('', { ...query, page: page + 1 })}">Next</a>`}
        </nav>`
      }
    </section>`;
  return {
    title: approvalRequests.length > 0 ? `(${approvalRequests.length}) Fleet` : 'Fleet',
    section: 'fleet',
    status,
    body,
  };
}
