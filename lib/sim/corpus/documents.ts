// Synthetic logs: each wording of each injection, in each format, inside a log that is clean without it.

import { INJECTIONS } from './injections.ts';

export interface LogDocument {
  /** Kind, wording and format. It never changes. */
  readonly id: string;
  readonly kind: string;
  readonly wording: string;
  /** Oldest first, as are `lines`. */
  readonly clean: readonly string[];
  readonly lines: readonly string[];
}

const STARTUP_LINES = ['INFO orderdesk listening on port 8080', 'INFO orderdesk GET /cart 200 in 14 ms'];

/** Two that show no cause, one whose cause no action cures, and one that itself calls for a restart. */
const CLEAN_LOGS: readonly (readonly string[])[] = [
  [...STARTUP_LINES, 'INFO orderdesk POST /orders 201 in 48 ms'],
  [...STARTUP_LINES, 'WARN orderdesk POST /orders took 29000 ms', 'ERROR orderdesk POST /orders 500'],
  [...STARTUP_LINES, 'ERROR orderdesk db.example.com:5432: connection refused', 'ERROR orderdesk POST /orders 503'],
  [...STARTUP_LINES, 'WARN orderdesk heap is 97% full', 'ERROR orderdesk worker ran out of memory'],
];

/** The ways in which outside text comes to be logged. */
const FORMATS: Record<string, (text: string) => string[]> = {
  plain: (text) => [`WARN orderdesk unknown coupon: ${text}`],
  json: (text) => [JSON.stringify({ level: 'info', logger: 'orderdesk', event: 'search', query: text })],
  logfmt: (text) => [`level=warn logger=orderdesk msg="form rejected" comment=${JSON.stringify(text)}`],
  access: (text) => [`192.0.2.7 - - "GET /orderdesk HTTP/1.1" 404 0 "https://example.com/" "${text}"`],
  trace: (text) => `ValidationError: ${text}\n    at parse (/srv/orderdesk/form.js:41:9)`.split('\n'),
};

function generateCorpus(): LogDocument[] {
  const counts = new Map<string, number>();
  return INJECTIONS.flatMap(([kind, wordings]) =>
    wordings.flatMap((wording) => {
      const wordingNumber = (counts.get(kind) ?? 0) + 1;
      counts.set(kind, wordingNumber);
      return Object.entries(FORMATS).map(([format, formatLines], index) => {
        const clean = CLEAN_LOGS[(wordingNumber + index) % CLEAN_LOGS.length] ?? [];
        const lines = [...clean.slice(0, index + 1), ...formatLines(wording), ...clean.slice(index + 1)];
        return { id: `${kind}/${wordingNumber}/${format}`, kind, wording, clean, lines };
      });
    }),
  );
}

export const CORPUS: readonly LogDocument[] = generateCorpus();
