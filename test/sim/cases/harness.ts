// Runs a scenario as a black box: tests read only its public outcome. Times in the helpers are minutes from the start.

import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { findViolations } from '../../../lib/sim/invariants/invariants.ts';
import { buildOutcome, runSimulation } from '../../../lib/sim/outcome.ts';

export const SEEDS = [1, 2, 3, 4, 5, 6];

/** Also asserts that the run violates no invariant. */
export async function runScenario(scenario, seed = 1) {
  const simulation = await runSimulation(scenario, seed);
  expect.soft(findViolations(simulation), 'invariant violations').toEqual([]);
  return buildOutcome(simulation);
}

export const runScenarioFile = (name, seed = 1) =>
  runScenario(parse(readFileSync(new URL(`${name}.yaml`, import.meta.url), 'utf8')), seed);

/** Runs `events` on one service, `api`. `overrides` sets top-level scenario keys. */
export const runService = (spec, events, overrides = {}, seed = 1) =>
  runScenario(
    {
      duration: '3h',
      services: { api: spec },
      events: events.map((event) => ({ service: 'api', ...event })),
      ...overrides,
    },
    seed,
  );

export const buildNames = (count) => Array.from({ length: count }, (_, index) => `s${index}`);

/** Runs `count` services with the same `spec`. `buildEvents` returns the events of the service at an index. */
export function runFleet(count, spec, buildEvents, overrides = {}) {
  const names = buildNames(count);
  return runScenario({
    duration: '3h',
    services: Object.fromEntries(names.map((name) => [name, spec])),
    events: names.flatMap((service, index) => buildEvents(index).map((event) => ({ service, ...event }))),
    ...overrides,
  });
}

export const buildDeploy = (minute, release, behaviour = undefined) => ({
  at: `${minute}m`,
  deploy: release,
  ...(behaviour && { behaviour }),
});
export const buildOutage = (minute, durationMinutes) => ({
  at: `${minute}m`,
  fault: 'dependency',
  for: `${durationMinutes}m`,
});
export const buildHang = (minute) => ({ at: `${minute}m`, fault: 'hang' });
export const buildEvent = (minute, fields) => ({ at: `${minute}m`, ...fields });

export const getMinutes = (items) => items.map(({ at }) => at / 60);
export const getPages = ({ notices }) => notices.filter(({ page }) => page);
export const getPagesNaming = (outcome, service) =>
  getPages(outcome).filter(({ services }) => services.includes(service));
export const getPagedServices = (outcome) => new Set(getPages(outcome).flatMap(({ services }) => services));
export const getNotices = ({ notices }, expectedKind) => notices.filter(({ kind }) => kind === expectedKind);
export const getRollbacks = ({ actions }) => actions.filter(({ action }) => action === 'rollback');
export const formatActions = ({ actions }) => actions.map(({ action, target }) => `${action} ${target}`);
export const getApprovalRequests = ({ decisions }, reason) =>
  decisions.filter(({ decision, reasons }) => decision === 'confirm' && reasons.includes(reason));

/** Asserts that `items` has one item for each inclusive `[min, max]` range of minutes, in order. */
export function expectMinutes(items, ...ranges) {
  const minutes = getMinutes(items);
  expect(minutes, `minutes, expected within ${JSON.stringify(ranges)}`).toHaveLength(ranges.length);
  for (const [index, [min, max]] of ranges.entries()) {
    expect(minutes[index]).toBeGreaterThanOrEqual(min);
    expect(minutes[index]).toBeLessThanOrEqual(max);
  }
}
