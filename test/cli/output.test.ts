import { describe, expect, it } from 'vitest';
import { formatTable } from '../../lib/cli/output.ts';

describe('formatTable', () => {
  it('aligns each column to its widest cell, and ends no line with a space', () => {
    const rows = [
      ['checkout', 12, ''],
      ['a', 3, 'paused'],
    ];
    expect(formatTable(['name', 'n', 'detail'], rows)).toBe('name      n   detail\ncheckout  12\na         3   paused');
  });

  it('measures a cell by its display width', () => {
    const rows = [
      ['日本語', 1],
      ['e\u0301', 2],
      ['\n', 3],
    ];
    expect(formatTable(['a', 'b'], rows)).toBe('a       b\n日本語  1\ne\u0301       2\n\\u000a  3');
  });
});
