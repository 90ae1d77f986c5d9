import { buildOutcome, getRecords, runSimulation } from '../../lib/sim/outcome.ts';
import { scenarioSchema } from '../../lib/sim/scenario.ts';
import { Simulation } from '../../lib/sim/simulation.ts';

const buildScenario = (events, service, overrides) => ({
  duration: '2h',
  services: { shop: service },
  events: events.map((event) => ({ service: 'shop', ...event })),
  ...overrides,
});

/** The outcome of `simulation`, with compact forms of its actions and decisions for assertions. */
export function summarizeSimulation(simulation) {
  const outcome = buildOutcome(simulation);
  return {
    ...outcome,
    simulation,
    records: getRecords(simulation).filter(({ at }) => Date.parse(at) >= simulation.start),
    shop: outcome.services.shop,
    actionSummaries: outcome.actions.map(({ at, action, target }) => `${at} ${action} ${target}`),
    decisionRules: outcome.decisions
      .filter(({ proposer }) => proposer !== 'advisor')
      .map(({ decision, rule }) => rule ?? decision),
    pages: outcome.notices.filter(({ page }) => page),
  };
}

/** Runs events on one service, `shop`. */
export async function runEvents(events, service = {}, overrides = {}, seed = 1) {
  return summarizeSimulation(await runSimulation(buildScenario(events, service, overrides), seed));
}

/** Like `runEvents`, but returns the simulation without running it. */
export function createSimulation(events = [], service = {}, overrides = {}) {
  return new Simulation(scenarioSchema.parse(buildScenario(events, service, overrides)), 1);
}

export const minutesToMs = (count) => count * 60_000;
