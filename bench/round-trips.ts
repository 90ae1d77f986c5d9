// Measures a command's sequential AWS calls, a count that does not depend on network latency.
import type { AwsCall, AwsServer } from './aws/server.ts';
import { formatNumber } from './format.ts';
import { createTimedRun } from './measure.ts';
import type { Row } from './row.ts';

const CALL_DELAY_MS = 25;

/** Returns the length of the longest sequence of non-overlapping calls. A slow machine can only increase it. */
function countRoundTrips(calls: readonly AwsCall[]): number {
  let [count, lastEndedAt] = [0, 0];
  for (const { startedAt, endedAt } of calls.toSorted((first, second) => first.endedAt - second.endedAt))
    if (startedAt >= lastEndedAt) [count, lastEndedAt] = [count + 1, endedAt];
  return count;
}

/** Runs `task` once with `CALL_DELAY_MS` added to each call, and formats its round trips, calls and wall time. */
export async function measureWithDelay(aws: AwsServer, task: () => unknown): Promise<string> {
  aws.delayMs = CALL_DELAY_MS;
  const seconds = await createTimedRun(task)();
  const calls = aws.takeCalls();
  return `${formatNumber(countRoundTrips(calls))} round trips, ${formatNumber(calls.length)} calls, ${seconds.toFixed(1)} s`;
}

export function buildDelayedRow(workload: string, figure: string, against = ''): Row {
  return {
    workload: `${workload}, ${CALL_DELAY_MS} ms added to each call`,
    against,
    target: 'none',
    figure,
    isMet: null,
  };
}
