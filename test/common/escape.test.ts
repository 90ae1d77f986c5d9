import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { encodeLine, toPrintable } from '../../lib/common/escape.ts';

const textArbitrary = fc.string({
  unit: fc.oneof(fc.nat(0x20ff), fc.nat(0xffff)).map((code) => String.fromCharCode(code)),
});

const CONTROL_CHARACTER = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/u;

describe('encodeLine and toPrintable', () => {
  it('round-trip any text and emit no control character', async () => {
    await fc.assert(
      fc.property(textArbitrary, (text) => {
        expect(JSON.parse(encodeLine({ text }))).toEqual({ text });
        expect(encodeLine({ text })).not.toMatch(CONTROL_CHARACTER);
        expect(toPrintable(text)).not.toMatch(CONTROL_CHARACTER);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it('escape control characters only', () => {
    expect(encodeLine('\u007f\u0085\u061c\u200f\u2028\u202e\u2069é')).toBe(
      '"\\u007f\\u0085\\u061c\\u200f\\u2028\\u202e\\u2069é"',
    );
    expect(toPrintable('a\u001b[2J\n')).toBe('a\\u001b[2J\\u000a');
  });

  it('escape quotes, line separators and bidirectional controls', () => {
    expect(toPrintable('a\n\u001b\u202eé')).toBe('a\\u000a\\u001b\\u202eé');
    expect(['a"', '"a', '\u2028', ['\u2028']].map(encodeLine)).toEqual([
      '"a\\""',
      '"\\"a"',
      '"\\u2028"',
      '["\\u2028"]',
    ]);
  });
});
