// Reads the ledger from the table, for callers without IAM access to the table or the bucket.

import pMap from 'p-map';
import type { OperationInput, OperationOutput } from '../../api/operations.ts';
import { ApiError } from '../../core/model/api-error.ts';
import { isInScope, type Proposer } from '../../core/model/proposer.ts';
import { isValidItem } from '../items.ts';
import type { GatePorts } from '../ports.ts';

export async function readHeads({ store }: GatePorts, caller: Proposer): Promise<OperationOutput<'heads'>> {
  const items = (await store.list()).filter(isValidItem).filter(({ name }) => isInScope(caller, name));
  return { heads: items.map(({ name, seq, hash, archived }) => ({ service: name, seq, hash, archived })) };
}

export async function readRanges(
  { store }: GatePorts,
  caller: Proposer,
  { ranges }: OperationInput<'records'>,
): Promise<OperationOutput<'records'>> {
  const outsideIndex = ranges.findIndex(({ service }) => !isInScope(caller, service));
  // The refusal is recorded, so it does not quote the caller's text.
  if (outsideIndex >= 0)
    throw new ApiError('forbidden', `ranges[${outsideIndex}].service is outside the scope of ${caller.name}`);
  const recordsByRange = await pMap(ranges, ({ service, first, last }) => store.readRecords(service, first, last), {
    concurrency: 10,
  });
  return { lines: recordsByRange.map((records) => records.map(({ line }) => line)) };
}
