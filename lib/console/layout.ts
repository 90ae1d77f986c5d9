import type { Status } from '../api/status.ts';
import { formatFleetStatus } from '../messages/status.ts';
import { buildUrl, html, type Markup, renderTimestamp } from './markup.ts';

export interface Page {
  readonly title: string;
  readonly section?: 'fleet' | 'ledger';
  readonly body: Markup;
  /** The response from which the page was rendered. */
  readonly status?: Status;
}

export interface Frame {
  /** The region, or `null` for the simulator. */
  readonly region: string | null;
  /** Set on pages that support automatic reloading. */
  readonly reload?: { readonly enabled: boolean; readonly toggleUrl: string };
}

export function renderLayout({ title, section, body, status }: Page, { region, reload }: Frame): Markup {
  const getAriaCurrent = (name: Page['section']): string => (name === section ? 'page' : 'false');
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · healgate</title>
  <link rel="stylesheet" href="./style.css">
  <link rel="icon" href="./icon.svg">
</head>
<body>
  <header>
    <a class="skip" href="#main">Skip to the content</a>
    <div class="bar">
      <span class="brand"><img src="./icon.svg" alt="" width="24" height="24">healgate</span>
      <nav aria-label="Pages">
        <a href="${buildUrl('')}" aria-current="${getAriaCurrent('fleet')}">Fleet</a>
        <a href="${buildUrl('ledger')}" aria-current="${getAriaCurrent('ledger')}">Ledger</a>
      </nav>
      <span class="who">${region ?? 'simulator'}${status && ` · ${status.caller.name}`}</span>
    </div>
    ${region === null && html`<p class="simulated"><b>Simulated.</b> Nothing here touches AWS. The clock pauses while an approval is pending, then runs fast.</p>`}
  </header>
  <main id="main">
    ${
      status &&
      html`<p class="clock">As of ${renderTimestamp(status.at)} UTC${reload && html` · <a href="${reload.toggleUrl}">${reload.enabled ? 'Stop following' : 'Follow live'}</a>`}</p>
        ${formatFleetStatus(status).map((text) => html`<p class="callout bad">${text}.</p>`)}`
    }
    ${body}
  </main>
</body>
</html>`;
}

export function renderMessagePage(title: string, text: string, nextUrl = buildUrl('')): Page {
  const body = html`<h1>${title}</h1><p class="callout warn">${text}</p><p><a class="button" href="${nextUrl}">Continue</a></p>`;
  return { title, body };
}
