import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { runSimulation } from '../../lib/sim/outcome.ts';
import { summarizeSimulation } from './simulation-harness.ts';

const buildOutage = (service) => ({ at: '10m', service, fault: 'dependency', for: '3h' });

async function runFleet(serviceCount, buildEvents, duration = '3h30m') {
  const names = Array.from({ length: serviceCount }, (_, index) => `s${index}`);
  const services = Object.fromEntries(names.map((name) => [name, {}]));
  return summarizeSimulation(await runSimulation({ duration, services, events: names.flatMap(buildEvents) }));
}

/** The alarms fire at 13m, so every page is due by 28m. */
function expectOneStorm({ actions, pages, notices, services, simulation }) {
  expect(actions.map(({ action }) => action)).toEqual(['restart', 'restart', 'restart']);
  expect(pages).toMatchObject([{ kind: 'storm' }, { kind: 'storm' }]);
  expect(pages[1].at).toBeLessThanOrEqual(28 * 60);
  // The restarted services are named only after their restarts have failed verification.
  const restarted = actions.map(({ service }) => service).sort();
  const held = Object.keys(services).filter((name) => !restarted.includes(name));
  const pagedServices = simulation.cloud.notices.filter(({ page }) => page).map((page) => page.services.toSorted());
  expect(pagedServices).toEqual([held.sort(), restarted]);
  expect(notices.filter(({ service }) => service === pages[0].service)).toMatchObject([
    { kind: 'storm' },
    { kind: 'storm' },
    { kind: 'healed' },
  ]);
}

describe('a storm', () => {
  it.each([20, 1000])(
    'causes 3 restarts and 2 pages in a 3-hour outage of %i services',
    async (serviceCount) => expectOneStorm(await runFleet(serviceCount, buildOutage)),
    120_000,
  );

  it('occurs in examples/outage.yaml', async () => {
    expectOneStorm(summarizeSimulation(await runSimulation(parse(readFileSync('examples/outage.yaml', 'utf8')))));
  });

  it('does not hold a service that fails after it has stopped admitting', async () => {
    const buildLateHang = (service) => ({ at: '2h', service, fault: 'hang', for: '10m' });
    const buildHangAfterStorm = (service) => ({ at: '4h', service, fault: 'hang' });
    const { actions, pages } = await runFleet(
      5,
      (name, index) => (index < 4 ? buildOutage(name) : [buildLateHang(name), buildHangAfterStorm(name)]),
      '5h',
    );
    expect(actions.slice(3)).toMatchObject([
      { service: 's4', at: 7380 },
      { service: 's4', at: 14_580 },
    ]);
    expect(pages).toMatchObject([{ kind: 'storm' }, { kind: 'storm' }]);
  });

  it('of restarts does not hold a rollback', async () => {
    const buildBadDeploy = (service) => ({ at: '30m', service, deploy: 'v2', behaviour: 'errors' });
    const { actionSummaries } = await runFleet(
      5,
      (name, index) => (index < 4 ? buildOutage(name) : buildBadDeploy(name)),
      '1h',
    );
    expect(actionSummaries.slice(3)).toEqual(['2100 rollback v1']);
  });

  it('is not started by failures that are further apart than storm.window', async () => {
    const { actionSummaries, pages } = await runFleet(
      6,
      (service, index) => ({ at: `${10 + 6 * index}m`, service, fault: 'hang' }),
      '1h',
    );
    expect([actionSummaries.length, pages]).toEqual([6, []]);
  });
});
