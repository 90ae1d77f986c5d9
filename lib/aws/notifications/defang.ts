// Mail clients, pagers and chat clients detect links, mentions and markup, and share no escape syntax.

const LOOKALIKES: Record<string, string> = {
  '@': '＠',
  '#': '＃',
  '&': '＆',
  '<': '‹',
  '>': '›',
  '*': '∗',
  '~': '∼',
  _: '＿',
  '`': "'",
  '\\': '＼',
  ':': '∶',
};

const MARKUP_PATTERNS = [
  /[@#<>*~`\\]/,
  // An HTML entity could encode any of the other characters.
  /&(?=\S)/,
  // Inside a word, an underscore is not emphasis.
  /(?<![a-z\d])_|_(?![a-z\d])/,
  // An emoji shortcode.
  /(?<![a-z\d]):(?=[\w+-])/,
];
const LINK_PATTERNS = [
  /:(?=\/)/,
  /(?<=mailto|tel|sms|callto|skype|data|script):(?=\S)/,
  // A host name, or the last dot of an IPv4 address. An id such as `pay.12` stays whole.
  /(?<=\S)[.。．｡](?=\p{L})/u,
  /(?<=www|\d\.\d{1,3}\.\d{1,3})\.(?=\S)/,
];
const combinePatterns = (patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join('|'), 'giu');
const ANY_MARKUP = combinePatterns(MARKUP_PATTERNS);
const ANY_LINK = combinePatterns(LINK_PATTERNS);

/** Removes line breaks, so that quoted text cannot imitate a suggested command. */
export function toSingleLine(text: string, limit: number): string {
  const characters = [...text.replace(/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu, ' ').trim()];
  return characters.length > limit ? `${characters.slice(0, limit - 3).join('')}...` : characters.join('');
}

/** Returns one readable line of at most `limit` characters, with no link, mention or markup. */
export function defangText(text: string, limit: number): string {
  const defanged = toSingleLine(text, limit)
    .replace(ANY_LINK, '[$&]')
    .replace(ANY_MARKUP, (character) => LOOKALIKES[character] ?? ' ')
    .replaceAll('](', '] (');
  return toSingleLine(defanged, limit);
}
