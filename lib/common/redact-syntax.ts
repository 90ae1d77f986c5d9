/** A half-open range of indexes into the scanned text. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Detector {
  /** The KIND in `[redacted:KIND]`. */
  readonly kind: string;
  /** Returns non-overlapping spans in ascending order, in time linear in `text.length`. */
  readonly findSpans: (text: string) => Span[];
}

const { raw } = String;

/** A quotation mark: literal, backslash-escaped up to three times, HTML-escaped or percent-encoded. */
export const QUOTE = raw`(?:\\{0,7}["'\x60]|&quot;|&#34;|%22)`;
export const STRING_END = raw`${QUOTE}(?:[,}\])\s]|$)`;

/** Random base64 is about 40% uppercase and 40% lowercase letters, unlike digests, paths and class names. */
export function hasRandomCasing(text: string): boolean {
  return [/[A-Z]/g, /[a-z]/g].every((letters) => (text.match(letters)?.length ?? 0) >= text.length / 5);
}
