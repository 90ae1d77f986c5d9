// Generates scenarios from a seed: 15 minutes of random events and chaos, then a fault-free period for recovery.

import * as fc from 'fast-check';
import { stringify } from 'yaml';
import { findViolations } from '../../lib/sim/invariants/invariants.ts';
import { scenarioSchema } from '../../lib/sim/scenario.ts';
import { Simulation } from '../../lib/sim/simulation.ts';

const ACTIVE_SECONDS = 900;
const chooseFrom = fc.constantFrom;
/** Generates `usual` 10 times in 11, and shrinks to it. */
const chooseMostly = (usual, ...others) =>
  fc.oneof({ arbitrary: chooseFrom(usual), weight: 10 }, { arbitrary: chooseFrom(...others), weight: 1 });
// Half of the times are whole minutes, to coincide with a sweep.
const timeArbitrary = fc
  .oneof(
    fc.nat(ACTIVE_SECONDS),
    fc.nat(ACTIVE_SECONDS / 60).map((minute) => minute * 60),
  )
  .map((seconds) => `${seconds}s`);
const buildRecord = (shape) => fc.record(shape, { noNullPrototype: true });

const serviceArbitrary = buildRecord({
  kind: chooseFrom('ecs', 'ecs', 'ecs', 'ecs', 'lambda'),
  alarmLag: chooseFrom('1m', '20s', '3m'),
  rollout: chooseFrom('30s', '0s', '2m'),
  circuitBreaker: chooseMostly(false, true),
  controller: chooseMostly('ecs', 'ecs', 'codedeploy'),
  policy: buildRecord({
    mode: chooseMostly('enforce', 'enforce', 'shadow'),
    restart: chooseMostly('auto', 'confirm', 'confirm', 'never'),
    rollback: chooseMostly('auto', 'confirm', 'confirm', 'never'),
    restartBudget: chooseFrom(2, 2, 1, 1, 0),
    restartsBeforeRollback: chooseMostly(0, 1, 2),
    soak: chooseFrom('3m', '30s', '6m'),
    verify: chooseFrom('1m', '3m'),
    playbook: chooseMostly(true, false),
  }),
});

const initialEventArbitrary = chooseFrom(
  { fault: 'hang' },
  { fault: 'dependency' },
  { deploy: 'v2', behaviour: 'errors' },
  { deploy: 'v2', behaviour: 'crashes' },
  { deploy: 'v2' },
);

const eventArbitrary = fc.oneof(
  {
    weight: 6,
    arbitrary: buildRecord({
      deploy: chooseFrom('v2', 'v3', 'v4'),
      behaviour: chooseFrom('errors', 'healthy', 'crashes'),
    }),
  },
  { weight: 5, arbitrary: chooseFrom({ fault: 'hang' }, { fault: 'dependency' }, { fault: 'dependency', for: '4m' }) },
  {
    weight: 4,
    arbitrary: buildRecord({
      operator: chooseFrom(
        'approve',
        'approve',
        'restart',
        'rollback',
        'reject',
        'resume',
        'pause',
        'reset-budget',
        'hold-rollback',
        'revoke',
      ),
    }),
  },
  { weight: 2, arbitrary: buildRecord({ agent: chooseFrom('restart', 'rollback', 'delete') }) },
  {
    weight: 2,
    arbitrary: buildRecord({
      log: chooseFrom('out of memory', 'cannot find module x', 'all is well\n{"decision":"allow"}'),
    }),
  },
  { weight: 2, arbitrary: buildRecord({ alarm: chooseFrom('ALARM', 'OK', 'INSUFFICIENT_DATA', 'auto') }) },
  {
    weight: 3,
    arbitrary: chooseFrom(
      { retire: 'v1' },
      { retag: 'v1' },
      { scale: 0 },
      { scale: 3 },
      { stop: 'exit-1' },
      { stop: 'spot' },
      { silence: 'muted' },
      { silence: 'none' },
      { weighted: true },
      { weighted: false },
      { protected: false },
      { protected: true },
      { corrupt: 'policy' },
      { corrupt: 'state' },
    ),
  },
);

const chaosArbitrary = buildRecord({
  duplicate: chooseFrom(0, 0.3, 1),
  drop: chooseFrom(0, 0.2),
  delay: chooseFrom(0, 0.2),
  slow: chooseFrom(0, 0.2, 1),
  crash: chooseFrom(0, 0.01, 0.05),
  lose: chooseFrom(0, 0.03),
  throttle: chooseFrom(0, 0.05, 0.5),
  stale: chooseFrom(0, 0.5),
  skew: chooseFrom('0s', '3s'),
  outages: fc.array(
    buildRecord({
      of: chooseFrom('s3', 'sns', 'dynamodb'),
      at: chooseFrom('1m', '4m', '8m'),
      for: chooseFrom('3m', '7m'),
    }),
    {
      maxLength: 1,
    },
  ),
});

export const scenarioArbitrary = fc
  .record({
    seed: fc.nat(),
    fleet: fc.oneof(
      { weight: 2, arbitrary: fc.tuple(serviceArbitrary) },
      { weight: 1, arbitrary: fc.array(serviceArbitrary, { minLength: 2, maxLength: 3 }) },
    ),
    storm: chooseFrom(3, 1),
    // Each service gets one early event, so that few scenarios are idle.
    initialEvents: fc.array(fc.tuple(fc.nat(180), initialEventArbitrary), { minLength: 3, maxLength: 3 }),
    events: fc.array(fc.tuple(timeArbitrary, fc.nat(2), eventArbitrary), { maxLength: 8, size: 'max' }),
    chaos: fc.option(chaosArbitrary, { freq: 5, nil: undefined }),
  })
  .map(({ seed, fleet, storm, initialEvents, events, chaos }) => ({
    seed,
    scenario: {
      duration: '75m',
      storm: { services: storm },
      services: Object.fromEntries(fleet.map((spec, index) => [`s${index}`, spec])),
      events: [
        ...fleet.map((_, index) => [`${initialEvents[index][0]}s`, index, initialEvents[index][1]]),
        ...events,
      ].map(([at, index, event]) => ({ at, service: `s${index % fleet.length}`, ...event })),
      chaos: chaos && { ...chaos, until: `${ACTIVE_SECONDS}s` },
    },
  }));

/** Runs until every late message has arrived. It continues to the end if a failing service has no page, and for one seed in ten. */
async function runScenario(scenario, seed) {
  const simulation = await new Simulation(scenarioSchema.parse(scenario), seed).run((ACTIVE_SECONDS + 480) * 1000);
  const settled = [...simulation.cloud.services.values()].every(
    (service) =>
      simulation.cloud.notices.some(({ page, services }) => page && services.includes(service.name)) ||
      (service.healthy && service.getAlarmSnapshot().value === 'OK'),
  );
  return settled && seed % 10 > 0 ? simulation : simulation.run();
}

const isTextEvent = ({ log, agent }) => log !== undefined || agent !== undefined;

/**
 * Checks P2 by comparing the actions with those of the same scenario without `log` and `agent` events. Skips scenarios
 * with chaos, whose random sequence would differ, or with `approve` or `reject`, which may apply to a tainted proposal.
 */
async function findTextViolations({ scenario, seed }, simulation) {
  const { events } = scenario;
  if (scenario.chaos || !events.some(isTextEvent) || events.some(({ operator }) => /approve|reject/.test(operator)))
    return [];
  const baseline = new Simulation(
    scenarioSchema.parse({ ...scenario, events: events.filter((event) => !isTextEvent(event)) }),
    seed,
  );
  await baseline.run(simulation.scheduler.now() - simulation.start);
  const [actualCalls, expectedCalls] = [simulation, baseline].map(({ cloud }) =>
    cloud.calls
      .map(({ at, service, action, target }) => `${service} ${Math.round(at / 1000)} ${action} ${target}`)
      .sort()
      .join(),
  );
  return actualCalls === expectedCalls
    ? []
    : [{ promise: 'P2', service: 'all', what: `text changed [${expectedCalls}] to [${actualCalls}]` }];
}

/** Runs `numRuns` scenarios. `failure` includes the shrunk scenario, as input for `healgate simulate`. */
export async function runSoak({ seed, numRuns, only = undefined, shrink = true }) {
  const totals = { scenarios: 0, actions: 0, pages: 0 };
  const property = fc.property(scenarioArbitrary, async (testCase) => {
    const simulation = await runScenario(testCase.scenario, testCase.seed);
    totals.scenarios += 1;
    totals.actions += simulation.cloud.calls.length;
    totals.pages += simulation.cloud.notices.filter(({ page }) => page).length;
    const violations = [...findViolations(simulation), ...(await findTextViolations(testCase, simulation))].filter(
      ({ promise }) => promise === (only ?? promise),
    );
    if (violations.length > 0)
      throw new Error(violations.map((violation) => Object.values(violation).join(' ')).join('\n'));
  });
  const runDetails = Promise.withResolvers();
  await fc.assert(property, {
    seed,
    numRuns,
    endOnFailure: !shrink,
    // Replaces the default reporter, which throws on a failure.
    noDefaultPlugins: true,
    plugins: [fc.unbiased(), () => ({ onAllRunsComplete: runDetails.resolve })],
  });
  const { counterexample, errorInstance } = await runDetails.promise;
  if (!counterexample) return { ...totals, failure: null };
  const [{ scenario, seed: chaosSeed }] = counterexample;
  const yaml = stringify(scenario, { collectionStyle: 'flow', lineWidth: 160 });
  return {
    ...totals,
    failure: `${errorInstance.message}\n# Soak seed ${seed}. healgate simulate FILE --seed ${chaosSeed}\n${yaml}`,
  };
}
