import { describe, expect, it } from 'vitest';
import { buildExcerpts, processLogs } from '../../../lib/core/diagnosis/log-excerpts.ts';

const toLogLines = (texts, source = '/shop') => texts.map((text) => ({ source, text }));

const createDistinctTexts = (count, length = 0) =>
  Array.from({ length: count }, (_, index) => String.fromCodePoint(0x4e00 + index).padEnd(length, 'x'));

describe('log excerpts', () => {
  it('strip ANSI codes, secrets and blank lines, and count duplicates', () => {
    const raw = [
      ...toLogLines([' pwd\u001b[1;31m=hunter2 ', ' ', 'job 7 of 3fa-9C', 'job 12 of b2', 'job  of ', 'bad', 'fed']),
      ...toLogLines(['acme'], '/db'),
    ];
    const { sources, excerpts, lines } = processLogs(raw, ['acme']);
    expect(sources).toEqual([
      { source: '/shop', trust: 'untrusted', lines: 6 },
      { source: '/db', trust: 'untrusted', lines: 1 },
    ]);
    expect(excerpts.map(({ count, text }) => `${count} ${text}`)).toEqual([
      '1 pwd=[redacted:secret]',
      '2 job 7 of 3fa-9C',
      '1 job  of',
      '1 bad',
      '1 fed',
      '1 [redacted:internal]',
    ]);
    expect(lines).toHaveLength(7);
    expect(buildExcerpts(toLogLines(['x1', 'x']))).toHaveLength(2);
  });

  it('are limited to 150 lines or 16,000 characters for each log group', () => {
    expect(buildExcerpts([...toLogLines(createDistinctTexts(151)), ...toLogLines(['quiet'], '/db')])).toHaveLength(151);
    expect(buildExcerpts(toLogLines(createDistinctTexts(17, 2000)))).toHaveLength(16);
  });
});
