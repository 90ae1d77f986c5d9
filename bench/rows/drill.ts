// `drill` breaks one service, so it has no input size. On AWS, most of its time is spent waiting for an alarm.

import { SANDBOX } from '../../lib/core/model/resource-names.ts';
import { createAccountHandlers } from '../aws/account.ts';
import { startAwsServer } from '../aws/server.ts';
import { buildCliCommand } from '../cli-command.ts';
import { startSimulation } from '../inputs/fleet.ts';
import { runCommand } from '../measure.ts';
import { buildDelayedRow, measureWithDelay } from '../round-trips.ts';
import type { BenchmarkOptions, Row } from '../row.ts';

const FAILING_VERSION = '2';
/** Long enough for the alarm and the rollback. */
const HEALING_DURATION_MS = 10 * 60_000;

export async function measureRows({ seed, directory }: BenchmarkOptions): Promise<Row[]> {
  const simulation = await startSimulation({ services: { [SANDBOX.service]: { kind: 'lambda', release: '1' } } }, seed);
  simulation.cloud.service(SANDBOX.service).release(FAILING_VERSION).behaviour = 'errors';
  const handlers = {
    ...createAccountHandlers(simulation),
    DescribeStackResource: () => ({ StackResourceDetail: { PhysicalResourceId: SANDBOX.service } }),
    UpdateFunctionConfiguration: () => ({}),
    PublishVersion: () => ({ Version: FAILING_VERSION }),
    Invoke: () => simulation.scheduler.runUntil(simulation.scheduler.now() + HEALING_DURATION_MS),
  };
  using aws = await startAwsServer(handlers, directory);
  const figure = await measureWithDelay(aws, () =>
    runCommand(buildCliCommand('drill', '--interval', '1s'), { env: aws.env }),
  );
  return [buildDelayedRow('`drill`, healed within its first wait of 1 s', figure)];
}
