import { describe, expect, it } from 'vitest';
import {
  buildDeploy,
  buildHang,
  buildNames,
  buildOutage,
  expectMinutes,
  formatActions,
  getPages,
  getPagesNaming,
  runFleet,
  runScenario,
} from './harness.ts';

const getActions = ({ actions }, name) => actions.filter(({ service }) => service === name);

/** The sizes of the groups of actions that are under 3 minutes apart. */
function getBatchSizes({ actions }) {
  const sizes = [];
  for (const [index, { at }] of actions.entries()) {
    if (index === 0 || at - actions[index - 1].at >= 180) sizes.push(0);
    sizes[sizes.length - 1] += 1;
  }
  return sizes;
}

describe('a storm', () => {
  it.each([
    [8, 3],
    [20, 3],
    [8, 1],
  ])('holds every further restart of %i services after the first %i, and names each service', async (count, limit) => {
    const outcome = await runFleet(count, {}, () => [buildOutage(10, 120)], { storm: { services: limit } });
    expect(formatActions(outcome)).toEqual(Array(limit).fill('restart v1'));
    expect(getPages(outcome).length).toBeLessThanOrEqual(5);
    for (const name of buildNames(count)) expectMinutes(getPagesNaming(outcome, name), [13, 28]);
  });

  it('of restarts does not hold a rollback', async () => {
    const outcome = await runFleet(5, {}, (index) => [
      index < 4 ? buildOutage(10, 120) : buildDeploy(12, 'v2', 'errors'),
    ]);
    expect(getActions(outcome, 's4')).toMatchObject([{ at: 17 * 60, action: 'rollback', target: 'v1' }]);
  });

  it.each([
    ['failures that have no action', { kind: 'lambda' }],
    ['approval requests', { policy: { restart: 'confirm' } }],
  ])('is not started by %s', async (_name, spec) => {
    const names = buildNames(5);
    const outcome = await runScenario({
      duration: '1h',
      services: { ...Object.fromEntries(names.map((name) => [name, spec])), api: {} },
      events: [...names.map((service) => ({ service, ...buildOutage(10, 40) })), { service: 'api', ...buildHang(12) }],
    });
    expect(outcome.actions).toMatchObject([{ at: 15 * 60, service: 'api', action: 'restart' }]);
  });
});

describe("a storm's admission", () => {
  const runLateHangs = (hangMinutes, overrides) =>
    runFleet(
      4 + hangMinutes.length,
      {},
      (index) => [index < 4 ? buildOutage(10, 160) : buildHang(hangMinutes[index - 4])],
      overrides,
    );

  it.each([
    ['within storm.window', [17], {}],
    ['within storm.window of the previous admission', [17, 24, 31], {}],
    ['within storm.window 1h', [50], { storm: { window: '1h' } }],
  ])('holds and pages a failure that opens %s', async (_name, hangMinutes, overrides) => {
    const outcome = await runLateHangs(hangMinutes, overrides);
    expect(outcome.actions).toHaveLength(3);
    for (const [index, minute] of hangMinutes.entries())
      expectMinutes(getPagesNaming(outcome, `s${4 + index}`), [minute + 3, minute + 18]);
  });

  it.each([35, 120])('has ended for a failure at minute %i, which is judged alone', async (minute) => {
    const outcome = await runLateHangs([minute]);
    expect(getActions(outcome, 's4')).toMatchObject([{ at: (minute + 3) * 60, action: 'restart' }]);
    expect(getPagesNaming(outcome, 's4')).toEqual([]);
  });
});

describe("a storm's held actions", () => {
  it.each([
    ['restarts', {}, buildHang(10), 21, [3, 6, 12]],
    ['ECS rollbacks', {}, buildDeploy(10, 'v2', 'crashes'), 12, [3, 6, 3]],
    ['alias rollbacks', { kind: 'lambda' }, buildDeploy(10, 'v2', 'errors'), 10, [3, 6, 1]],
  ])('run in batches that double while every action cures: %s', async (_name, spec, event, count, expectedSizes) => {
    const outcome = await runFleet(count, spec, () => [event], { duration: '90m' });
    expect(getBatchSizes(outcome)).toEqual(expectedSizes);
    expect(Object.values(outcome.services).filter(({ healthy }) => !healthy)).toEqual([]);
  });

  it('stay held when one of the first actions does not cure', async () => {
    const outcome = await runFleet(8, {}, (index) => [
      index === 0 ? buildOutage(10, 160) : buildHang(index < 3 ? 10 : 11),
    ]);
    expect(outcome.actions.map(({ service }) => service).sort()).toEqual(buildNames(3));
  });

  it('stay held when the second batch does not cure', async () => {
    const outcome = await runFleet(12, {}, (index) => [index < 3 ? buildHang(10) : buildOutage(11, 160)]);
    expect(getBatchSizes(outcome)).toEqual([3, 6]);
  });
});

describe('the waves of a storm', () => {
  const getActedServices = ({ actions }) => actions.map(({ service }) => service);

  it('do not release the actions that an earlier storm stopped', async () => {
    const outcome = await runFleet(10, {}, (index) => [index < 6 ? buildOutage(10, 170) : buildHang(120)]);
    expect(getActedServices(outcome)).toEqual(['s0', 's1', 's2', 's6', 's7', 's8', 's9']);
  });

  it('hold the next action of a released service whose first one did not cure', async () => {
    const outcome = await runFleet(5, {}, (index) => [index < 3 ? buildHang(10) : buildOutage(11, 160)]);
    expect(getActedServices(outcome)).toEqual(['s0', 's1', 's2', 's3', 's4']);
  });

  it('start with one action if deployments overtook all of the first ones', async () => {
    const outcome = await runFleet(5, { kind: 'lambda' }, (index) => [
      buildDeploy(10, 'v2', 'errors'),
      ...(index < 3 ? [buildDeploy(14, 'v3')] : []),
    ]);
    expect(getActedServices(outcome)).toEqual(['s0', 's1', 's2', 's3', 's4']);
  });
});
