// A fleet's alarms fire at once, while AWS throttles. All of it is simulated.

import { findViolations } from '../../lib/sim/invariants/invariants.ts';
import { getRecords } from '../../lib/sim/outcome.ts';
import { scenarioSchema } from '../../lib/sim/scenario.ts';
import { Simulation } from '../../lib/sim/simulation.ts';
import { formatNumber } from '../format.ts';
import { buildFleet } from '../inputs/fleet.ts';
import type { Random } from '../inputs/random.ts';
import { createRandom } from '../inputs/random.ts';
import type { BenchmarkOptions, Row } from '../row.ts';

const THROTTLE_MINUTES = 20;
const RUN_COUNT = 3;

/** The gate's own alarms page too. Returns a function that counts those that the functions' errors and metrics would fire. */
function trackGateAlarms({ platform: { log }, scheduler }: Simulation): () => number {
  const series: Record<'UnsentNotices' | 'UnarchivedRecords', string> = { UnsentNotices: '', UnarchivedRecords: '' };
  const triageErrorTimes: number[] = [];
  log.error = (_, fields) => {
    if (Array.isArray(fields?.services) && fields.services.includes('_fleet')) triageErrorTimes.push(scheduler.now());
  };
  log.metric = (name, value) => {
    if (name === 'UnsentNotices' || name === 'UnarchivedRecords') series[name] += value > 0 ? 'x' : '.';
  };
  const hasErrorBurst = () =>
    triageErrorTimes.some((at, index) => at - (triageErrorTimes[index - 2] ?? -Infinity) < 5 * 60_000);
  return () =>
    [hasErrorBurst(), /x{5}/.test(series.UnsentNotices), /x{15}/.test(series.UnarchivedRecords)].filter(Boolean).length;
}

async function simulateOutage(count: number, throttle: number, seed: number) {
  const services = buildFleet(count);
  const names = Object.keys(services);
  // The fault ends before the throttling does, so an alarm that the gate does not process in time is lost.
  const scenario = {
    duration: '45m',
    services,
    events: names.map((service) => ({ at: '1m', service, fault: 'dependency', for: '10m' })),
    chaos: { throttle, until: `${THROTTLE_MINUTES}m` },
  };
  const simulation = new Simulation(scenarioSchema.parse(scenario), seed);
  let callCount = 0;
  const shouldInject = simulation.chaos.shouldInject.bind(simulation.chaos);
  // Chaos calls `shouldInject` once for each port call, until it ends.
  simulation.chaos.shouldInject = (faultKind) => {
    if (faultKind === 'throttle' && simulation.scheduler.now() >= simulation.start) callCount++;
    return shouldInject(faultKind);
  };
  const countGateAlarms = trackGateAlarms(simulation);
  await simulation.run();
  const records = getRecords(simulation);
  const findServicesWithRecord = (type: string) =>
    new Set(records.filter((record) => record.type === type).map(({ service }) => service));
  const [opened, closed] = [findServicesWithRecord('opened'), findServicesWithRecord('closed')];
  const lostCount = names.filter((name) => !opened.has(name) || !closed.has(name)).length;
  const pageCount = simulation.cloud.notices.filter(({ page }) => page).length + countGateAlarms();
  return { callCount, lostCount, pageCount, violationCount: findViolations(simulation).length };
}

async function measureStorm(throttle: number, { sampleInteger }: Random): Promise<Row> {
  const runs: (Awaited<ReturnType<typeof simulateOutage>> & { growth: number })[] = [];
  while (runs.length < RUN_COUNT) {
    const seed = sampleInteger(1, 1e9);
    const [small, large] = [await simulateOutage(100, throttle, seed), await simulateOutage(1000, throttle, seed)];
    runs.push({ ...large, growth: large.callCount / small.callCount });
  }
  const getMax = (key: keyof (typeof runs)[number]) => Math.max(...runs.map((run) => run[key]));
  const pageCounts = runs.map((run) => run.pageCount);
  return {
    workload: `1,000 alarms at once, ${100 * throttle}% of calls throttled for ${THROTTLE_MINUTES} minutes, simulated`,
    against: '100 alarms',
    target: 'nothing lost, one page; calls grow linearly (at most 11x)',
    figure: `${getMax('lostCount')} lost, ${getMax('violationCount')} invariant violations; pages in each run: ${pageCounts.join(', ')}; ${getMax('growth').toFixed(1)}x the calls (${formatNumber(getMax('callCount'))})`,
    isMet:
      getMax('lostCount') + getMax('violationCount') === 0 &&
      pageCounts.every((count) => count === 1) &&
      getMax('growth') <= 11,
  };
}

export async function measureRows({ seed }: BenchmarkOptions): Promise<Row[]> {
  const random = createRandom(seed);
  return [await measureStorm(0.1, random), await measureStorm(0.5, random)];
}
