// Some parsers end a line at U+0085, U+2028 or U+2029; terminals interpret DEL, C1 and the bidirectional controls.
const UNSAFE_CHARACTERS = /[\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
/** Most short strings are printable ASCII with no quote or backslash, and need no escaping. */
const PLAIN_ASCII = /^[ !#-[\]-~]*$/;
const ANY_UNSAFE_CHARACTER = new RegExp(UNSAFE_CHARACTERS.source);
const CONTROL_CHARACTERS = /\p{Cc}/gu;

export const escapeCodeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Returns equivalent JSON that contains no line separator and no terminal control character. */
export function escapeUnsafe(json: string): string {
  return ANY_UNSAFE_CHARACTER.test(json) ? json.replace(UNSAFE_CHARACTERS, escapeCodeUnit) : json;
}

/** Serializes `value` to JSON, escaped as by `escapeUnsafe`. */
export function encodeLine(value: unknown): string {
  if (typeof value === 'string' && value.length < 32 && PLAIN_ASCII.test(value)) return `"${value}"`;
  return escapeUnsafe(JSON.stringify(value));
}

/** Escapes untrusted `text` for printing on one terminal line. */
export function toPrintable(text: string): string {
  return text.replace(CONTROL_CHARACTERS, escapeCodeUnit).replace(UNSAFE_CHARACTERS, escapeCodeUnit);
}
