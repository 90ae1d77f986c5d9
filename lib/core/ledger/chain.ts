import { formatTimestamp } from '../../common/duration.ts';
import { encodeLine } from '../../common/escape.ts';
import { computeSha256 } from '../../common/hash.ts';
import type { LedgerEvent } from '../model/record.ts';

export interface ChainHead {
  readonly seq: number;
  readonly hash: string;
}

export const EMPTY_HEAD: ChainHead = { seq: 0, hash: '0'.repeat(64) };

/** Returns the record that follows `head` as `line`, with the new head. */
export function appendRecord(
  head: ChainHead,
  service: string,
  at: number,
  incident: string | undefined,
  { type, ...event }: LedgerEvent,
): ChainHead & { readonly line: string } {
  const seq = head.seq + 1;
  const line = encodeLine({ v: 1, service, seq, at: formatTimestamp(at), type, incident, ...event, prev: head.hash });
  return { seq, hash: computeSha256(line), line };
}
