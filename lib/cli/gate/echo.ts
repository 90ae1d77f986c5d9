// A non-string `action`, `source` or `note` is echoed in canonical form: keys sorted by UTF-8 bytes, 64-bit integers
// exact, and other numbers as the shortest double with a decimal point or an exponent.

import { encodeLine, escapeUnsafe } from '../../common/escape.ts';
import { JSON_TOKEN_PATTERN } from '../../common/json.ts';

/** Fast path: a final `note` with only the escapes that `JSON.stringify` emits is copied without encoding. */
const FINAL_NOTE_PATTERN = /[{, ]"note": ?("[^"\\]*(?:\\["\\bfnrt][^"\\]*)*")}$/;

function formatNumber(token: string): string {
  if (/^-?\d{1,20}$/.test(token) && token !== '-0' && BigInt(token) >= -(2n ** 63n) && BigInt(token) < 2n ** 64n)
    return token;
  const value = Number(token);
  const magnitude = Math.abs(value);
  if (magnitude !== 0 && (magnitude < 1e-5 || magnitude >= 1e16)) return value.toExponential().replace('+', '');
  return Object.is(value, -0) ? '-0.0' : `${value}${Number.isInteger(value) ? '.0' : ''}`;
}

function serializeValue(value: unknown): string {
  if (typeof value === 'string') return value[0] === 's' ? encodeLine(value.slice(1)) : formatNumber(value);
  if (Array.isArray(value)) return `[${value.map(serializeValue).join(',')}]`;
  if (typeof value !== 'object' || value === null) return String(value ?? null);
  const members = Object.entries(value).sort(([a], [b]) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
  return `{${members.map(([key, member]) => `${serializeValue(key)}:${serializeValue(member)}`).join(',')}}`;
}

/** Returns the canonical JSON of `value[key]`, where `value` is the parsed `line`. */
export function echoProposal(line: string, value: unknown, key: string): string {
  const member = (value as Record<string, unknown> | null | undefined)?.[key] ?? null;
  if (member === null) return 'null';
  const rawNote = key === 'note' && FINAL_NOTE_PATTERN.exec(line)?.[1];
  if (rawNote) return escapeUnsafe(rawNote);
  if (typeof member === 'string') return encodeLine(member);
  // Numbers are quoted to avoid rounding, and strings get the prefix `s`. A source text reviver is about 2x slower.
  const taggedLine = line.replace(JSON_TOKEN_PATTERN, (token) =>
    token[0] === '"' ? `"s${token.slice(1)}` : `"${token}"`,
  );
  return serializeValue(JSON.parse(taggedLine)[`s${key}`]);
}
