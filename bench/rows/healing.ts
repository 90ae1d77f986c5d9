// Time to heal, restarts and pages, measured on the simulator.

import { buildBacktestPlan, runBacktest } from '../../lib/sim/backtest.ts';
import { buildOutcome, runSimulation } from '../../lib/sim/outcome.ts';
import type { ReleaseBehavior, ScenarioInput, ServiceSpec } from '../../lib/sim/scenario.ts';
import { sumBy } from '../collections.ts';
import { generateFlappingHistory } from '../inputs/history.ts';
import type { Random } from '../inputs/random.ts';
import { createRandom } from '../inputs/random.ts';
import type { BenchmarkOptions, Row } from '../row.ts';

type ServiceInput = ScenarioInput['services'][string];
type BadDeploy = ServiceInput & { at: string; behaviour: ReleaseBehavior };

const formatRatio = (ratio: number) => `${ratio.toFixed(2)}x`;

async function measureUnhealthySeconds({ at, behaviour, ...service }: BadDeploy, policy = {}): Promise<number> {
  const events = [{ at, service: 'shop', deploy: 'v2', behaviour }];
  const { shop } = buildOutcome(
    await runSimulation({ duration: '90m', services: { shop: { ...service, policy } }, events }),
  ).services;
  if (!shop?.healthy) throw new Error(`A bad deploy was not healed on service ${JSON.stringify(service)}`);
  return shop.unhealthySeconds;
}

async function measureTimeToHeal(
  { sampleInteger }: Random,
  kind: ServiceSpec['kind'],
  behaviour: ReleaseBehavior,
): Promise<Row> {
  const totals = { subject: 0, restartFirst: 0, floor: 0 };
  for (let index = 0; index < 25; index++) {
    const [lag, rollout] = [sampleInteger(60, 300), kind === 'ecs' ? sampleInteger(60, 300) : 0];
    const deploy = { kind, behaviour, at: `${sampleInteger(60, 600)}s`, alarmLag: `${lag}s`, rollout: `${rollout}s` };
    totals.subject += await measureUnhealthySeconds(deploy);
    totals.restartFirst += await measureUnhealthySeconds(deploy, { restartsBeforeRollback: 2 });
    // A crashing task exits every 20 seconds, and the third exit is the earliest signal.
    totals.floor += (kind === 'ecs' && behaviour === 'crashes' ? Math.min(60, lag) : lag) + rollout;
  }
  const [restartFirstRatio, floorRatio] = [totals.subject / totals.restartFirst, totals.subject / totals.floor];
  // An alias can't be restarted, and the playbook never restarts a crashing release, so `restartsBeforeRollback` has no effect on them.
  const canRestart = kind === 'ecs' && behaviour === 'errors';
  return {
    workload: `Time to heal, ${kind === 'ecs' ? 'ECS' : 'Lambda'}, a deploy that ${behaviour} (simulated)`,
    against: canRestart ? 'restart twice first; the floor' : 'the floor',
    target: canRestart ? '0.5x; 1.05x' : '1.05x',
    figure: canRestart ? `${formatRatio(restartFirstRatio)}; ${formatRatio(floorRatio)}` : formatRatio(floorRatio),
    isMet: (!canRestart || restartFirstRatio <= 0.5) && floorRatio <= 1.05,
  };
}

function buildReductionRow(workload: string, gate: { restarts: number; pages: number }, alarmCount: number): Row {
  const ratios = [alarmCount / gate.restarts, alarmCount / gate.pages] as const;
  const figure = `${ratios[0].toFixed(1)}x fewer restarts, ${ratios[1].toFixed(1)}x fewer pages`;
  return {
    workload,
    against: 'restart and page on every alarm',
    target: '5x fewer',
    figure,
    isMet: Math.min(...ratios) >= 5,
  };
}

async function measureOutage({ sampleInteger }: Random): Promise<Row> {
  const names = Array.from({ length: 50 }, (_, index) => `s${index}`);
  const services = Object.fromEntries(names.map((name) => [name, { alarmLag: `${sampleInteger(60, 300)}s` }]));
  const events = names.map((service) => ({ at: '5m', service, fault: 'dependency' as const, for: '3h' }));
  const { actions, notices } = buildOutcome(await runSimulation({ duration: '4h', services, events }));
  const gate = { restarts: actions.length, pages: notices.filter(({ page }) => page).length };
  return buildReductionRow('A 3-hour outage of 50 services (simulated)', gate, names.length);
}

export async function measureRows({ seed }: BenchmarkOptions): Promise<Row[]> {
  const random = createRandom(seed);
  const rows = [];
  for (const [kind, behaviour] of [
    ['ecs', 'errors'],
    ['ecs', 'crashes'],
    ['lambda', 'errors'],
  ] as const)
    rows.push(await measureTimeToHeal(random, kind, behaviour));
  const runs = [];
  for (let index = 0; index < 5; index++)
    runs.push(await runBacktest(buildBacktestPlan(generateFlappingHistory(random, 'cpu'))));
  const gate = { restarts: sumBy(runs, (run) => run.gate.restarts), pages: sumBy(runs, (run) => run.gate.pages) };
  const alarmCount = sumBy(runs, (run) => run.restartOnEveryAlarm.restarts);
  return [
    ...rows,
    buildReductionRow('Five alarms that flap for 14 days (simulated)', gate, alarmCount),
    await measureOutage(random),
  ];
}
