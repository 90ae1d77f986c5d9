// Limits that keep the cost of parsing a YAML file linear in its size.

import {
  CST,
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  Lexer,
  Parser,
  type YAMLMap,
} from 'yaml';
import { MAX_JSON_DEPTH, TOO_DEEP_MESSAGE } from '../common/json.ts';

const MAX_VALUE_COUNT = 1_000_000;
/** `yaml` scans every anchor and alias to resolve each alias. */
const MAX_REFERENCE_COUNT = 10_000;
const VALUE_TOKENS = new Set<CST.TokenType | null>([
  'scalar',
  'single-quoted-scalar',
  'double-quoted-scalar',
  'flow-map-start',
  'flow-seq-start',
]);

export type RejectAt = (offset: number, cause: string) => never;

/** Enforces `MAX_JSON_DEPTH` and `MAX_VALUE_COUNT` on the tokens, before `yaml` builds the tree recursively. */
export function checkTokens(text: string, rejectAt: RejectAt): void {
  const parser = new Parser();
  let valueCount = 0;
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    if (VALUE_TOKENS.has(CST.tokenType(lexeme)) && ++valueCount > MAX_VALUE_COUNT)
      rejectAt(parser.offset, `has over ${MAX_VALUE_COUNT} values`);
    // The parser's stack has 2 extra entries: the document and the current scalar.
    if (parser.stack.length > MAX_JSON_DEPTH + 2) rejectAt(parser.offset, TOO_DEEP_MESSAGE);
  }
}

/** Enforces the limits with aliases expanded, and rejects duplicate keys: `uniqueKeys` in `yaml` is quadratic. */
export function checkNodes(document: Document, rejectAt: RejectAt): void {
  const anchors = new Map<string, { valueCount: number; height: number } | undefined>();
  let valueCount = 0;
  let referenceCount = 0;

  const checkNode = (node: unknown): number => {
    if (isPair(node)) return Math.max(checkNode(node.key), checkNode(node.value));
    if (!isNode(node)) return 0;
    const offset = node.range?.[0] ?? 0;
    const initialCount = valueCount;
    let height = 0;
    if ((node.anchor || isAlias(node)) && ++referenceCount > MAX_REFERENCE_COUNT)
      rejectAt(offset, `has over ${MAX_REFERENCE_COUNT} anchors and aliases`);
    if (node.anchor) anchors.set(node.anchor, undefined);
    if (isAlias(node)) {
      const target =
        anchors.get(node.source) ?? rejectAt(offset, `*${node.source} names no anchor that ends before it`);
      valueCount += target.valueCount;
      height = target.height;
    } else valueCount += 1;
    if (isMap(node)) checkKeys(node, rejectAt);
    if (isCollection(node))
      height = 1 + (node.items as unknown[]).reduce<number>((max, item) => Math.max(max, checkNode(item)), 0);
    if (height > MAX_JSON_DEPTH) rejectAt(offset, TOO_DEEP_MESSAGE);
    if (valueCount > MAX_VALUE_COUNT) rejectAt(offset, `has over ${MAX_VALUE_COUNT} values, with aliases expanded`);
    if (node.anchor) anchors.set(node.anchor, { valueCount: valueCount - initialCount, height });
    return height;
  };
  checkNode(document.contents);
}

function checkKeys({ items }: YAMLMap, rejectAt: RejectAt): void {
  const seenKeys = new Set<string>();
  for (const key of items.map(({ key }) => key).filter(isScalar)) {
    // A merge key's value is a symbol, and it may be repeated.
    if (typeof key.value === 'symbol') continue;
    const name = String(key.value);
    if (seenKeys.has(name))
      rejectAt(key.range?.[0] ?? 0, `${name.slice(0, 80)} is a duplicate key: rename or remove one`);
    seenKeys.add(name);
  }
}
