/** The text of `code`. A newer gate may send a code that `texts` lacks. */
export function getText<Code extends string>(texts: Readonly<Record<Code, string>>, code: Code): string {
  return Object.hasOwn(texts, code)
    ? texts[code]
    : `${JSON.stringify(code)}, which this version of healgate does not know`;
}
