import { describe, expect, it } from 'vitest';
import { sanitizeText, truncateText } from '../../lib/common/sanitize.ts';

describe('truncateText and sanitizeText', () => {
  it('truncate at a code point boundary, after redaction', () => {
    expect([
      truncateText('abcd', 4),
      truncateText('abcde', 4),
      truncateText('ab😀c', 4),
      truncateText('😀abc', 4),
    ]).toEqual(['abcd', 'abc…', 'ab…', '😀a…']);
    expect(sanitizeText('mail a@example.com', 11)).toBe('mail [reda…');
  });
});
