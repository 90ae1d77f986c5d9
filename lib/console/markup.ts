import { html as escapeHtml } from 'hono/html';
import { toPrintable } from '../common/escape.ts';
import type { Severity } from '../messages/severity.ts';

export type Markup = ReturnType<typeof escapeHtml>;
type Part = Markup | string | number | false | null | undefined | readonly Part[];

function escapeControls(part: Part): Part {
  if (Array.isArray(part)) return part.map(escapeControls);
  return typeof part === 'string' ? toPrintable(part) : part;
}

/** Escapes HTML, and also control characters that a browser would interpret, such as bidirectional overrides. */
export function html(strings: TemplateStringsArray, ...parts: Part[]): Markup {
  return escapeHtml(strings, ...parts.map(escapeControls));
}

/** Every page is directly under `/<token>/`, so a relative URL preserves the token. */
export function buildUrl(page: string, query: Record<string, string | number | undefined> = {}): string {
  const pairs = Object.entries(query).flatMap(([key, value]): [string, string][] => (value ? [[key, `${value}`]] : []));
  return `./${page}${pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : ''}`;
}

export const renderBadge = (severity: Severity, text: string): Markup =>
  html`<span class="badge ${severity}">${text}</span>`;

export const renderTimestamp = (at: string): Markup =>
  html`<time datetime="${at}">${at.slice(0, 10)} ${at.slice(11, 19)}</time>`;

export const toSentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Omits rows whose `value` is falsy. */
export function renderFactList(rows: readonly (readonly [label: string, value: Part])[]): Markup {
  return html`<dl>${rows.map(([label, value]) => value && html`<div><dt>${label}</dt><dd>${value}</dd></div>`)}</dl>`;
}
