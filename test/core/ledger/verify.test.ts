import { describe, expect, it } from 'vitest';
import { computeSha256 } from '../../../lib/common/hash.ts';
import { appendRecord, EMPTY_HEAD } from '../../../lib/core/ledger/chain.ts';
import { ChainVerifier } from '../../../lib/core/ledger/verify.ts';

function buildChain() {
  let head = EMPTY_HEAD;
  return ['v1', 'v2', 'v3', 'v4'].map((release) => {
    head = appendRecord(head, 'shop', 0, undefined, { type: 'confirmed', release });
    return head.line;
  });
}

function verifyChain(lines) {
  const verifier = new ChainVerifier('shop');
  for (const line of lines) verifier.addLine(line);
  return verifier;
}

const editChain = (seq, from, to) =>
  buildChain().map((line, index) => (index + 1 === seq ? line.replace(from, to) : line));

const formatChainError = ({ error }) => (error ? `${error.seq} ${error.what}` : 'valid');

describe('ChainVerifier', () => {
  it('accepts an intact chain', () => {
    const [first, second] = buildChain();
    expect(first).toBe(
      `{"v":1,"service":"shop","seq":1,"at":"1970-01-01T00:00:00.000Z","type":"confirmed","release":"v1","prev":"${'0'.repeat(64)}"}`,
    );
    expect(JSON.parse(second)).toMatchObject({ seq: 2, prev: computeSha256(first) });
    expect(verifyChain(buildChain())).toMatchObject({ count: 4, error: undefined });
  });

  it.each([
    ['CRLF', editChain(2, /$/, '\r'), 2, /CRLF/],
    ['a byte order mark', editChain(1, /^/, '\ufeff'), 1, /byte order mark/],
    ['a blank line', editChain(2, /.*/, ' '), 2, /blank/],
    ['invalid JSON', editChain(2, /.*/, '{'), 2, /not JSON/],
    ['an unknown format', editChain(2, '"v":1', `"v":"${'9'.repeat(99)}"`), 2, /"9{80}" \(truncated\)/],
    ['another service', editChain(2, 'shop', 'bank'), 2, /service, "bank"/],
    ['a missing record', buildChain().toSpliced(1, 1), 2, /seq 3/],
    ['an edited first prev', editChain(1, '"prev":"0', '"prev":"1'), 1, /64 zeros/],
    ['an edited field', editChain(2, 'v2', 'v9'), 2, /prev of record 3/],
    ['an edited prev', editChain(2, '"prev":"', '"prev":"0'), 2, /hash of record 1/],
    ['a null prev', editChain(3, /"prev":".*"/, '"prev":null'), 3, /hash of record 2/],
    ['the first of two errors', editChain(2, 'v2', 'v9').with(3, '{'), 2, /prev of record 3/],
    ['a lookalike quote, escaped', editChain(2, 'shop', 'a\uff02'), 2, /"a\\uff02"/],
    ...['"is intact"', '""', '7', 'true', 'null', '[]'].map((line) => [
      `the line ${line}`,
      buildChain().with(1, line),
      2,
      /not a JSON object/,
    ]),
  ])('reports %s', (_, lines, seq, pattern) => {
    expect(verifyChain(lines).error).toEqual({ seq, what: expect.stringMatching(pattern) });
  });

  it.each([
    ['an intact chain', buildChain(), /^valid$/],
    ['an edited last record', editChain(4, 'v4', 'v9'), /^4 .*the table/],
    ['an edited last prev', editChain(4, '"prev":"', '"prev":"0'), /^4 .*hash of record 3/],
    ['an edited earlier record', editChain(3, 'v3', 'v9'), /^3 .*prev of record 4/],
    ['an empty chain', [], /^null .*the table/],
  ])('compares %s with an external head', (_, lines, expected) => {
    const verifier = verifyChain(lines);
    verifier.verifyHead({ hash: computeSha256(buildChain()[3]) }, 'the table');
    expect(formatChainError(verifier)).toMatch(expected);
  });

  it('keeps the error with the lowest seq', () => {
    const verifier = verifyChain([]);
    for (const [seq, what] of [
      [null, 'a'],
      [9, 'b'],
      [9, 'c'],
      [null, 'd'],
      [10, 'e'],
    ])
      verifier.reportError(seq, what);
    expect(formatChainError(verifier)).toBe('9 b');
    verifier.reportError(2, 'f');
    for (const line of editChain(2, 'shop', 'bank').with(0, '{')) verifier.addLine(line);
    expect(formatChainError(verifier)).toBe('1 is not JSON');
    const secondVerifier = verifyChain([]);
    secondVerifier.reportError(2, 'is late');
    for (const line of editChain(1, 'v1', 'v9')) secondVerifier.addLine(line);
    expect(secondVerifier.error.seq).toBe(1);
  });
});

describe('ChainVerifier error messages', () => {
  it.each([
    ['an object', { name: 'shop' }, '(nested)'],
    ['an array', ['shop'], '(nested)'],
    ['a string of 80 characters', 'a'.repeat(80), `"${'a'.repeat(80)}"`],
  ])('formats a service field that is %s', (_, service, expected) => {
    expect(verifyChain(editChain(2, '"shop"', JSON.stringify(service))).error).toEqual({
      seq: 2,
      what: `belongs to another service, ${expected}`,
    });
  });

  it('keeps an earlier error that is reported before a prev mismatch is resolved', () => {
    const lines = editChain(3, '"prev":"', '"prev":"0');
    const verifier = verifyChain(lines.slice(0, 3));
    verifier.reportError(1, 'differs from the archive');
    verifier.addLine(lines[3]);
    expect(verifier.error).toEqual({ seq: 1, what: 'differs from the archive' });
  });
});
