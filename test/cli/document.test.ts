import { expect, test } from 'vitest';
import * as z from 'zod';
import { parseDocumentText } from '../../lib/cli/document.ts';
import { parseStoredJson } from '../../lib/core/model/deserialize.ts';

const parseYaml = (text: string) => parseDocumentText('f', text, z.unknown());
const buildLines = (count: number, buildLine: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => buildLine(index)).join('\n');
const buildNestedArray = (depth: number) => `${'['.repeat(depth)}1${']'.repeat(depth)}`;

test.each([
  ['one level too many', buildNestedArray(65), 'f:1: nests deeper than 64'],
  ['a million brackets', '['.repeat(1e6), 'f:1: nests deeper than 64'],
  ['a million dashes', '- '.repeat(1e6), 'f:1: nests deeper than 64'],
  [
    'nesting by aliases',
    `a: &a0 1\n${buildLines(99, (index) => `a${index}: &a${index + 1} [*a${index}]`)}`,
    'nests deeper than 64',
  ],
  [
    'an alias bomb',
    `a: &a0 []\n${buildLines(40, (index) => `a${index}: &a${index + 1} [*a${index}, *a${index}]`)}`,
    'over 1000000 values',
  ],
  [
    'a merge bomb',
    `a: &a0 {}\n${buildLines(25, (index) => `a${index}: &a${index + 1} {<<: [*a${index}, *a${index}]}`)}`,
    'over 1000000 values',
  ],
  ['a merge of itself', 'a: &a {<<: *a}', 'f:1: *a names no anchor that ends before it'],
  ['a merge of a number', 'a: {<<: 1}', 'f: Merge sources must be maps'],
  ['too many aliases', `- &a 1\n${buildLines(10_000, () => '- *a')}`, 'f:10001: has over 10000 anchors and aliases'],
  [
    'a repeated key among many',
    `${buildLines(5000, (index) => `k${index}: 1`)}\nk0: 2`,
    'f:5001: k0 is a duplicate key',
  ],
  ['a key given as a number and as text', '1: a\n"1": b', 'f:2: 1 is a duplicate key'],
])('parseDocumentText rejects %s with the cause', (_, text, cause) => {
  expect(() => parseYaml(text)).toThrow(cause);
});

test('parseDocumentText accepts merges, and nesting at the limit', () => {
  expect(parseYaml(buildNestedArray(64))).toEqual(JSON.parse(buildNestedArray(64)));
  expect(parseYaml('a: &a {x: 1}\nb: {<<: *a, y: 2}')).toEqual({ a: { x: 1 }, b: { x: 1, y: 2 } });
});

test('parseStoredJson accepts nesting up to the limit, and ignores brackets in strings', () => {
  expect(() => parseStoredJson(z.unknown(), buildNestedArray(65), 'f')).toThrow('f nests deeper than 64');
  expect(parseStoredJson(z.unknown(), buildNestedArray(64), 'f')).toEqual(JSON.parse(buildNestedArray(64)));
  expect(parseStoredJson(z.unknown(), JSON.stringify(`"${buildNestedArray(65)}`), 'f')).toBe(
    `"${buildNestedArray(65)}`,
  );
});
