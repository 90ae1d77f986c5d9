// The commands whose calls to AWS grow with the fleet, in a simulated account of 20 and of 200 services.

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { MemoryArchive } from '../../lib/sim/archive.ts';
import type { ScenarioInput } from '../../lib/sim/scenario.ts';
import { createAccountHandlers } from '../aws/account.ts';
import { startAwsServer } from '../aws/server.ts';
import { buildCliCommand } from '../cli-command.ts';
import { formatNumber } from '../format.ts';
import { buildFleet, startSimulation } from '../inputs/fleet.ts';
import { createRandom } from '../inputs/random.ts';
import { runCommand } from '../measure.ts';
import { buildDelayedRow, measureWithDelay } from '../round-trips.ts';
import type { BenchmarkOptions, Row } from '../row.ts';
import { startConsole } from '../servers.ts';

const [SMALL_SERVICE_COUNT, LARGE_SERVICE_COUNT] = [20, 200];
const BUSY_SERVICE = 's0';

/** Of every ten services, the last is a Lambda alias and one hangs, which causes a storm. `BUSY_SERVICE` has a long chain. */
function buildScenario(serviceCount: number, seed: number): ScenarioInput {
  const { sampleInteger } = createRandom(seed);
  const hangs = Array.from({ length: serviceCount / 10 }, (_, index) => ({
    at: `${sampleInteger(1, 59)}s`,
    service: `s${10 * index + sampleInteger(1, 8)}`,
    fault: 'hang' as const,
  }));
  const operatorCommands = Array.from({ length: serviceCount }, (_, index) => ({
    at: `${Math.floor((300 * index) / serviceCount)}s`,
    service: BUSY_SERVICE,
    operator: index % 2 ? ('resume' as const) : ('pause' as const),
  }));
  const services = buildFleet(serviceCount, (index) => index % 10 === 9);
  return { duration: '6m', storm: { services: 1 }, services, events: [...hangs, ...operatorCommands] };
}

/** Returns the tasks in execution order, each with a substring of its output that proves it completed. */
function buildTasks(
  serviceCount: number,
  { objects }: MemoryArchive,
  runCli: (...args: string[]) => Promise<string>,
  fetchPage: (path: string) => Promise<string>,
): Record<string, [task: () => Promise<string>, expectedOutput: string]> {
  const lines = [...objects.values()].flat();
  const recordCount = formatNumber(lines.length);
  const decisionCount = lines.filter((line) => JSON.parse(line).type === 'decision').length;
  return {
    '`init`': [() => runCli('init'), `with ${serviceCount} services`],
    '`deploy --diff`': [() => runCli('deploy', '--diff'), `Protect-s${serviceCount - 1}`],
    '`doctor`': [() => runCli('doctor', '--json'), `"services":${serviceCount},`],
    '`ledger export`': [() => runCli('ledger', 'export', 'audit'), `Exported ${recordCount} records`],
    '`ledger verify` from S3': [() => runCli('ledger', 'verify'), `S3 holds ${recordCount} records`],
    '`ledger verify --against-s3`': [
      () => runCli('ledger', 'verify', 'audit', '--against-s3'),
      `${recordCount} records`,
    ],
    '`ledger replay` from S3': [() => runCli('ledger', 'replay'), `Replayed ${decisionCount} decisions`],
    "The console's verification of a chain": [
      () => fetchPage(`ledger?service=${BUSY_SERVICE}`),
      `The ${objects.get(BUSY_SERVICE)?.length} records`,
    ],
    '`approve --all`': [() => runCli('approve', '--all', '--yes', '--json'), '"decision":"allow"'],
  };
}

async function measureFigures(serviceCount: number, seed: number, cwd: string): Promise<Map<string, string>> {
  mkdirSync(cwd);
  const simulation = await startSimulation(buildScenario(serviceCount, seed), seed);
  await using resources = new AsyncDisposableStack();
  const aws = resources.use(await startAwsServer(createAccountHandlers(await simulation.run()), cwd));
  const runCli = (...args: string[]) =>
    runCommand(buildCliCommand(...args), { env: aws.env, cwd }).then(({ stdout, stderr }) => stdout + stderr);
  const tasks = buildTasks(serviceCount, simulation.cloud.archive, runCli, await startConsole(aws.env, resources));
  aws.takeCalls();
  const figures = new Map<string, string>();
  for (const [name, [task, expectedOutput]] of Object.entries(tasks)) {
    const figure = await measureWithDelay(aws, async () => {
      const output = await task();
      if (!output.includes(expectedOutput))
        throw new Error(`The output of ${name} lacks "${expectedOutput}": ${output.slice(-600)}`);
    });
    figures.set(name, figure);
  }
  return figures;
}

export async function measureRows({ seed, directory }: BenchmarkOptions): Promise<Row[]> {
  const smallFigures = await measureFigures(SMALL_SERVICE_COUNT, seed, join(directory, 'small'));
  const largeFigures = await measureFigures(LARGE_SERVICE_COUNT, seed, join(directory, 'large'));
  return [...largeFigures].map(([name, figure]) =>
    buildDelayedRow(
      `${name}, ${LARGE_SERVICE_COUNT} services`,
      figure,
      `${SMALL_SERVICE_COUNT} services: ${smallFigures.get(name)}`,
    ),
  );
}
