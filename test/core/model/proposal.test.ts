import { describe, expect, it } from 'vitest';
import { parseProposal } from '../../../lib/core/model/proposal.ts';

describe('parseProposal', () => {
  it('skips a byte order mark and drops the note', () => {
    expect(
      parseProposal('\ufeff{"source":"a","action":"restart","target":"v1","service":"shop","note":"hi"}', {
        strict: true,
      }),
    ).toEqual({ source: 'a', action: 'restart', target: 'v1', service: 'shop' });
  });

  it('accepts unknown keys and a non-string target unless strict', () => {
    const line = '{"source":"a\ufeff","action":"rollback","target":7,"force":true}';
    expect(parseProposal(line)).toEqual({ source: 'a\ufeff', action: 'rollback', target: null, service: null });
    expect([parseProposal(line, { strict: true }), parseProposal('{"action":"restart"}')]).toEqual(
      Array(2).fill({ action: null, target: null, source: null, service: null }),
    );
  });
});
