import { describe, expect, it } from 'vitest';
import { computeSha256 } from '../../../lib/common/hash.ts';
import { appendRecord, EMPTY_HEAD } from '../../../lib/core/ledger/chain.ts';

describe('appendRecord', () => {
  it('links each line to the hash of the previous line', () => {
    const first = appendRecord(EMPTY_HEAD, 'shop', 0, undefined, { type: 'removed' });
    const second = appendRecord(first, 'shop', 1000, 'shop-1', { type: 'confirmed', release: 'v1' });
    expect(first.line).toBe(
      `{"v":1,"service":"shop","seq":1,"at":"1970-01-01T00:00:00.000Z","type":"removed","prev":"${'0'.repeat(64)}"}`,
    );
    expect(JSON.parse(second.line)).toMatchObject({ seq: 2, incident: 'shop-1', prev: computeSha256(first.line) });
  });
});
