import { describe, expect, it } from 'vitest';
import { exceedsMaxDepth, parseBoundedJson } from '../../lib/common/json.ts';

const createNestedJson = (depth) => `${'['.repeat(depth)}${']'.repeat(depth)}`;

describe('parseBoundedJson', () => {
  it('limits the size to 256 KiB in bytes', () => {
    const createJsonString = (character, count) => `"${character.repeat(count)}"`;
    expect(
      [createJsonString('a', 262_142), createJsonString('a', 262_143), createJsonString('€', 87_381)].map(
        (value) => parseBoundedJson(value).limit,
      ),
    ).toEqual([undefined, 'is over 256 KiB', 'is over 256 KiB']);
  });

  it('limits the depth to 64 at any width', () => {
    const deep = [createNestedJson(65), `{"a" : ${createNestedJson(64)}}`, `${'{"a":'.repeat(65)}""${'}'.repeat(65)}`];
    expect(deep.map(parseBoundedJson)).toEqual(Array(3).fill({ value: undefined, limit: 'nests deeper than 64' }));
    for (const text of [
      createNestedJson(64),
      `[${'[],{},'.repeat(70)}1]`,
      `["${'['.repeat(70)}", "a\\"bc\\\\${'{'.repeat(70)}"]`,
      '[-1.5e+3,"\\ud83d\\ude00"]',
      'null',
      '7',
    ])
      expect(parseBoundedJson(text)).toEqual({ value: JSON.parse(text) });
  });

  it('rejects lone surrogates and non-finite numbers', () => {
    for (const text of [
      '{',
      '{"a":"\\ud800"}',
      '{"a":1e999}',
      '[-1.5E+999]',
      '{"a":{"b":1e999}}',
      '["ab\\n\\udc00cd"]',
    ])
      expect(parseBoundedJson(text)).toStrictEqual({ value: undefined });
  });
});

describe('exceedsMaxDepth', () => {
  it('measures depth without parsing', () => {
    const deep = [createNestedJson(65), '{"a":'.repeat(65), `["\\\\","",${createNestedJson(64)}]`];
    const shallow = [createNestedJson(64), `[${'[],{},'.repeat(70)}1]`, `["a\\"${'['.repeat(70)}"]`];
    expect([deep.map(exceedsMaxDepth), shallow.map(exceedsMaxDepth)]).toEqual([
      Array(3).fill(true),
      Array(3).fill(false),
    ]);
  });
});

describe('JSON boundaries', () => {
  it.each(['{"a":"b"}\n', '{"a":"b"}\r\n', '{"a":1} \t'])(
    'parseBoundedJson accepts trailing whitespace in %j',
    (text) => {
      expect(parseBoundedJson(text)).toEqual({ value: JSON.parse(text) });
    },
  );

  it.each([
    [63, false],
    [64, false],
    [65, true],
  ])('exceedsMaxDepth for %i unclosed brackets returns %s', (depth, expected) => {
    expect(exceedsMaxDepth('['.repeat(depth))).toBe(expected);
  });
});
