import type { ServiceStatus } from '../api/status.ts';
import { formatServiceFacts } from '../messages/service-facts.ts';
import { getAlarmSeverity } from '../messages/severity.ts';
import { html, type Markup, renderBadge, renderFactList, toSentence } from './markup.ts';

export function renderServiceFacts(service: ServiceStatus, now: string): Markup {
  const alarms = service.alarms.map(
    ({ name, value, silenced }) =>
      html`<li>${renderBadge(getAlarmSeverity(value), value)} ${name}${silenced && ', silenced'}</li>`,
  );
  return html`<section class="card"><h2>What the gate sees</h2>${renderFactList([
    ['Alarms', alarms.length > 0 && html`<ul class="plain">${alarms}</ul>`],
    ...Object.entries(formatServiceFacts(service, now)).map(([label, text]) => [toSentence(label), text] as const),
  ])}</section>`;
}
