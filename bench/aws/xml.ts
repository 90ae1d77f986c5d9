const escapeXml = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

/** Serializes `value` with an element for each key, repeated for each item of an array. */
export function toXml(value: unknown): string {
  if (typeof value !== 'object' || value === null) return escapeXml(String(value));
  return Object.entries(value)
    .flatMap(([name, children]) => [children ?? []].flat().map((child) => `<${name}>${toXml(child)}</${name}>`))
    .join('');
}
