import pMap from 'p-map';
import { FAN_OUT_OPTIONS } from './clients.ts';

/** The limit of ECS's DescribeServices. */
export const SERVICES_PER_CALL = 10;

export function splitIntoBatches<Entry>(entries: readonly Entry[], size: number): Entry[][] {
  const length = Math.ceil(entries.length / size);
  return Array.from({ length }, (_, index) => entries.slice(index * size, (index + 1) * size));
}

/** Calls an API that takes at most `size` entries at a time. Makes no call if `entries` is empty. */
export async function callInBatches<Entry, Result>(
  entries: readonly Entry[],
  size: number,
  call: (batch: Entry[]) => Promise<Result[]>,
): Promise<Result[]> {
  return (await pMap(splitIntoBatches(entries, size), call, FAN_OUT_OPTIONS)).flat();
}
