// Parses untrusted JSON within `MAX_JSON_BYTES` and `MAX_JSON_DEPTH`.

export const MAX_JSON_BYTES = 256 * 1024;
export const MAX_JSON_DEPTH = 64;
export const TOO_LONG_MESSAGE = `is over ${MAX_JSON_BYTES / 1024} KiB`;
export const TOO_DEEP_MESSAGE = `nests deeper than ${MAX_JSON_DEPTH}`;

/** The strings and numbers of text that is known to be JSON. */
export const JSON_TOKEN_PATTERN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Fast path: a flat object without numbers or `\u` escapes needs no depth or portability check. */
function isFlatObject(text: string, value: unknown): boolean {
  if (text.includes('\\u') || Array.isArray(value)) return false;
  if ((text.includes('[') || text.includes('{', 1)) && /"\s*:\s*[[{]/.test(text)) return false;
  for (const key in value as object) if (typeof (value as Record<string, unknown>)[key] === 'number') return false;
  return true;
}

/** `JSON.parse` accepts a lone surrogate and a number that overflows a double, but other parsers do not. */
const isUnportableToken = (token: string): boolean =>
  token[0] === '"' ? !JSON.parse(token).isWellFormed() : !Number.isFinite(Number(token));

/** `value` is `undefined` if the text is rejected. `limit` is the error message if it exceeded a limit. */
export interface JsonResult {
  readonly value: unknown;
  readonly limit?: string;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Call before parsing long text: `JSON.parse` allocates far more memory for a bracket than for any other byte. */
export function exceedsMaxDepth(text: string): boolean {
  let depth = 0;
  let isInString = false;
  for (let index = 0; index < text.length && depth <= MAX_JSON_DEPTH; index += 1) {
    const character = text[index];
    if (character === '"') isInString = !isInString;
    else if (isInString) index += character === '\\' ? 1 : 0;
    else if (character === '[' || character === '{') depth += 1;
    else if (character === ']' || character === '}') depth -= 1;
  }
  return depth > MAX_JSON_DEPTH;
}

export function parseBoundedJson(text: string): JsonResult {
  if (text.length > MAX_JSON_BYTES / 3 && new TextEncoder().encode(text).length > MAX_JSON_BYTES)
    return { value: undefined, limit: TOO_LONG_MESSAGE };
  // Most corrupt lines are truncated, and a thrown SyntaxError costs as much as parsing many valid lines.
  if (text[0] === '{' && !text.trimEnd().endsWith('}')) return { value: undefined };
  const value = parseJson(text);
  if (typeof value !== 'object' || isFlatObject(text, value)) return { value };
  if (exceedsMaxDepth(text)) return { value: undefined, limit: TOO_DEEP_MESSAGE };
  return { value: text.match(JSON_TOKEN_PATTERN)?.some(isUnportableToken) ? undefined : value };
}
