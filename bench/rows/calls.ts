// The rows that count the functions' calls to AWS.

import { getRecords } from '../../lib/sim/outcome.ts';
import type { ScenarioInput } from '../../lib/sim/scenario.ts';
import { getItemAt, sumBy } from '../collections.ts';
import { formatNumber } from '../format.ts';
import { type MinuteUsage, type RunMinute, runWithFunctions } from '../functions.ts';
import { buildFleet, startSimulation } from '../inputs/fleet.ts';
import { estimateCost, estimateMonthlyCost, synthesizeGateResources, type TemplateResource } from '../prices.ts';
import type { BenchmarkOptions, Row } from '../row.ts';

const CALL_DELAY_MS = 400;
const WRITE_OPERATIONS = [
  'TransactWriteItems',
  'UpdateItem',
  'PutObject',
  'Invoke',
  'Publish',
  'SendMessageBatch',
  'UpdateService',
];
/** AWS's default sustained rates, in calls a second. */
const RATE_QUOTAS = { DescribeServices: 20, GetParametersByPath: 40, DescribeAlarms: 9 };

const listCalls = (minutes: readonly MinuteUsage[]) => minutes.flatMap(({ calls }) => calls);
const buildBadDeploy = (at: string, service: string) => ({
  at,
  service,
  deploy: `${service}:2`,
  behaviour: 'errors' as const,
});

const startEcsFleet = (count: number, seed: number, events?: ScenarioInput['events']) =>
  startSimulation({ services: buildFleet(count), events }, seed);

async function runMinutes(runMinute: RunMinute, minuteCount: number, delayMs = 0): Promise<MinuteUsage[]> {
  const minutes = [];
  while (minutes.length < minuteCount) minutes.push(await runMinute({ delayMs }));
  return minutes;
}

/** The first service's rollback warms every function. The second's is measured. */
async function measureRoundTrips(seed: number, directory: string): Promise<Row> {
  const events = [buildBadDeploy('1m', 's0'), buildBadDeploy('3m', 's1')];
  const minutes = await runWithFunctions(await startEcsFleet(2, seed, events), directory, async (runMinute) => {
    await runMinutes(runMinute, 7);
    return runMinutes(runMinute, 1, CALL_DELAY_MS);
  });
  const calls = listCalls(minutes);
  const updateCall = calls.find(({ operation }) => operation === 'UpdateService');
  if (!updateCall) throw new Error('The alarm caused no UpdateService call.');
  // Each round trip takes at least CALL_DELAY_MS, so a slow machine can only increase this count.
  const roundTripCount = (updateCall.startedAt - getItemAt(minutes, 0).startedAt) / CALL_DELAY_MS;
  return {
    workload: `Alarm to a rollback's \`UpdateService\` call, warm, ${CALL_DELAY_MS} ms added to each SDK call`,
    against: 'sequential round trips',
    target: 'at most 10',
    figure: `${Math.floor(roundTripCount)} before that call is sent (${roundTripCount.toFixed(1)}x the delay)`,
    isMet: Math.floor(roundTripCount) <= 10,
  };
}

/** The usage of idle minutes, by service count. */
type IdleUsage = Record<10 | 20 | 100 | 1000, MinuteUsage[]>;

function buildIdleSweepRows(idleUsage: IdleUsage): Row[] {
  const getMaxCallCount = (count: keyof IdleUsage) => Math.max(...idleUsage[count].map(({ calls }) => calls.length));
  const writeCount = listCalls(Object.values(idleUsage).flat()).filter(({ operation }) =>
    WRITE_OPERATIONS.includes(operation),
  ).length;
  const tightestQuota = Object.entries(RATE_QUOTAS)
    .map(([name, rate]) => {
      const callCount = getItemAt(idleUsage[1000], 0).calls.filter(({ operation }) => operation === name).length;
      return { name, rate, maxServiceCount: (1000 * rate * 60) / callCount };
    })
    .reduce((tightest, quota) => (quota.maxServiceCount < tightest.maxServiceCount ? quota : tightest));
  return [
    {
      workload: 'A quiet sweep at 10, 100 and 1,000 ECS services',
      against: 'SDK calls',
      target: 'no writes; at most 250 calls at 1,000',
      figure: `${writeCount} writes; ${getMaxCallCount(10)}, ${getMaxCallCount(100)} and ${getMaxCallCount(1000)} calls`,
      isMet: writeCount === 0 && getMaxCallCount(1000) <= 250,
    },
    {
      workload: 'The ECS fleet whose sweeps would use up a default rate quota, extrapolated',
      against: `\`${tightestQuota.name}\`, ${tightestQuota.rate} a second`,
      target: '',
      figure: `${formatNumber(tightestQuota.maxServiceCount)} services`,
      isMet: null,
    },
  ];
}

async function measureIncidentCost(seed: number, directory: string): Promise<Row> {
  const minuteCount = 30;
  const idleMinutes = await runWithFunctions(await startEcsFleet(1, seed), directory, (runMinute) =>
    runMinutes(runMinute, minuteCount),
  );
  const simulation = await startEcsFleet(1, seed, [buildBadDeploy('1m', 's0')]);
  const incidentMinutes = await runWithFunctions(simulation, directory, (runMinute) =>
    runMinutes(runMinute, minuteCount),
  );
  if (!getRecords(simulation).some(({ type }) => type === 'closed'))
    throw new Error(`The incident did not close within ${minuteCount} minutes.`);
  const cents = 100 * (estimateCost(incidentMinutes) - estimateCost(idleMinutes));
  return {
    workload: 'Cost of a bad deploy, diagnosed by patterns and rolled back, from SDK calls',
    against: 'a five-step Systems Manager runbook, 1 cent',
    target: 'under 0.1 cent',
    figure: `${cents.toFixed(3)} cent (${listCalls(incidentMinutes).length - listCalls(idleMinutes).length} calls)`,
    isMet: cents < 0.1,
  };
}

function buildIdleMonthRow(count: number, minutes: MinuteUsage[], resources: TemplateResource[]): Row {
  const costs = Object.entries(estimateMonthlyCost(minutes, resources));
  const breakdown = costs.map(([name, dollars]) => `${name} ${dollars.toFixed(2)}`).join(', ');
  return {
    workload: `Cost of an idle month, ${formatNumber(count)} ECS services`,
    against: 'list prices, no free tier',
    target: '',
    figure: `$${sumBy(costs, ([, dollars]) => dollars).toFixed(2)} (${breakdown})`,
    isMet: null,
  };
}

export async function measureRows({ seed, directory }: BenchmarkOptions): Promise<Row[]> {
  const measureIdleUsage = async (count: number) =>
    runWithFunctions(await startEcsFleet(count, seed), directory, (runMinute) => runMinutes(runMinute, 5));
  const idleUsage: IdleUsage = {
    10: await measureIdleUsage(10),
    20: await measureIdleUsage(20),
    100: await measureIdleUsage(100),
    1000: await measureIdleUsage(1000),
  };
  const resources = synthesizeGateResources(directory);
  return [
    await measureRoundTrips(seed, directory),
    ...buildIdleSweepRows(idleUsage),
    await measureIncidentCost(seed, directory),
    ...([20, 1000] as const).map((count) => buildIdleMonthRow(count, idleUsage[count], resources)),
  ];
}
