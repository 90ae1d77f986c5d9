import type { Diagnosis, LogSource } from '../core/model/diagnosis.ts';
import { getText } from '../messages/lookup.ts';
import { NO_DIAGNOSIS_REASONS } from '../messages/reasons.ts';
import { html, type Markup, renderBadge } from './markup.ts';

export function renderSourceList(sources: readonly LogSource[]): Markup {
  const renderItem = ({ source, trust, lines }: LogSource): Markup =>
    html`<li><code>${source}</code> ${renderBadge('warn', trust)} <small>${lines} ${lines === 1 ? 'line' : 'lines'}</small></li>`;
  return html`<ul class="plain">${sources.map(renderItem)}</ul>`;
}

/** Labels `text`, which an attacker may control, so that it cannot be mistaken for the gate's output. */
export function renderUntrustedText(label: string, text: string): Markup {
  return html`<figure class="untrusted"><figcaption><b>Untrusted</b> ${label}</figcaption><blockquote>${text}</blockquote></figure>`;
}

export function renderEvidenceCard({ outcome, by, sources, summary, evidence }: Diagnosis): Markup {
  return html`<section class="card">
    <h2>The advisor's latest diagnosis</h2>
    ${
      outcome === 'diagnosed'
        ? html`<p class="muted">Whoever can write to the logs can shape this. No rule reads it.</p>
            ${renderSourceList(sources)}
            ${renderUntrustedText(`summary, by ${by}`, summary)}
            ${evidence.map(({ source, text, count }) => renderUntrustedText(`from ${source}${count > 1 ? `, ${count} times` : ''}`, text))}`
        : html`<p class="muted">None: ${getText(NO_DIAGNOSIS_REASONS, outcome)}.</p>`
    }
  </section>`;
}
