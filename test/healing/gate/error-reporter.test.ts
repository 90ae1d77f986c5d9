import { describe, expect, it, vi } from 'vitest';
import { createSimulatedClient } from '../../../lib/client/in-process.ts';
import { InvalidStoredDataError } from '../../../lib/core/model/deserialize.ts';
import { getRoleArn } from '../../../lib/sim/identities.ts';
import { createSimulation, minutesToMs, summarizeSimulation } from '../../sim/simulation-harness.ts';
import { installContainers } from '../containers.ts';

const services = { shop: {}, pay: {}, cart: {} };
const createError = (name) => Object.assign(new Error('injected fault'), { name });
const createFailingCall = (name) => () => Promise.reject(createError(name));
const createHang = (service) => ({ at: '10m', service, fault: 'hang' });

/** A simulation at 4m30s, so that the sweep at minute 5 is the first to meet an injected fault. */
const createTestSimulation = (events = [], containers = {}) =>
  installContainers(createSimulation(events, {}, { services }), containers).run(minutesToMs(4.5));

function getPages({ cloud, start }) {
  return cloud.notices
    .filter(({ page }) => page)
    .map(({ at, kind, services, lines }) => ({
      minute: (at - start) / minutesToMs(1),
      kind,
      services,
      text: lines[0],
    }));
}

/** Returns a mutable set. `targets.describe` returns an error for each service in it. */
function injectDescribeErrors({ cloud: { targets } }, ...names) {
  const failingNames = new Set(names);
  const describeTargets = targets.describe;
  targets.describe = async (requested) =>
    (await describeTargets(requested)).map((snapshot, index) =>
      failingNames.has(requested[index].service) ? createError('AccessDeniedException') : snapshot,
    );
  return failingNames;
}

/** The error persists for 3 minutes from `firstErrorMinute`, and the page takes at most one more sweep. */
function expectPageTime({ minute }, firstErrorMinute) {
  expect(minute).toBeGreaterThanOrEqual(firstErrorMinute + 3);
  expect(minute).toBeLessThanOrEqual(firstErrorMinute + 4);
}

describe.each([
  { gateCount: 1, triageCount: 1 },
  { gateCount: 3, triageCount: 4 },
  { gateCount: Infinity, triageCount: Infinity },
])('an AWS error, with $gateCount gate and $triageCount triage containers,', (containers) => {
  it("pages once, after 3 minutes, if it affects one service's target", async () => {
    const simulation = await createTestSimulation([], containers);
    injectDescribeErrors(simulation, 'shop');
    const pages = getPages(await simulation.run(minutesToMs(180)));
    expect(pages).toMatchObject([{ kind: 'failed', services: ['shop'], text: expect.stringMatching(/AccessDenied/) }]);
    expectPageTime(pages[0], 5);
  });

  it('pages once, after 3 minutes, if it fails every sweep', async () => {
    const simulation = await createTestSimulation([], containers);
    simulation.cloud.policies.list = createFailingCall('AccessDeniedException');
    expect(getPages(await simulation.run(minutesToMs(180)))).toMatchObject([{ kind: 'failed', minute: 8 }]);
  });

  it('pages once for all services if it affects every alarm', async () => {
    const simulation = await createTestSimulation([], containers);
    simulation.cloud.alarms.describe = createFailingCall('AccessDeniedException');
    const pages = getPages(await simulation.run(minutesToMs(180)));
    expect(pages).toMatchObject([{ kind: 'failed', services: ['cart', 'pay', 'shop'] }]);
    expectPageTime(pages[0], 5);
  });

  it.each([
    ['targets', 'describe'],
    ['policies', 'list'],
    ['store', 'list'],
  ])('does not page if %s.%s fails repeatedly for under 3 minutes', async (port, method) => {
    const simulation = await createTestSimulation([], containers);
    for (const startMinute of [4.5, 9.5, 14.5, 19.5]) {
      await simulation.run(minutesToMs(startMinute));
      const spy = vi
        .spyOn(simulation.cloud[port], method)
        .mockImplementation(createFailingCall('AccessDeniedException'));
      await simulation.run(minutesToMs(startMinute + 2.9));
      spy.mockRestore();
    }
    expect(getPages(await simulation.run(minutesToMs(60)))).toEqual([]);
  });
});

it("pages for a second service's error of the same name", async () => {
  const simulation = await createTestSimulation();
  const failingNames = injectDescribeErrors(simulation, 'shop');
  await simulation.run(minutesToMs(19.5));
  failingNames.add('pay');
  const pages = getPages(await simulation.run(minutesToMs(60)));
  expect(pages.map(({ services }) => services)).toEqual([['shop'], ['pay']]);
  expectPageTime(pages[1], 20);
});

it("heals the other services of a batch while one target's describe call fails", async () => {
  const simulation = await createTestSimulation(Object.keys(services).map(createHang));
  // Without events, only the sweep's batch can find the failures.
  simulation.platform.emitChangeEvent = () => {};
  injectDescribeErrors(simulation, 'pay');
  const outcome = summarizeSimulation(await simulation.run(minutesToMs(60)));
  expect(outcome.actions.map(({ at, service }) => `${at} ${service}`).sort()).toEqual(['780 cart', '780 shop']);
  expect(outcome.services).toMatchObject({ shop: { healthy: true }, cart: { healthy: true } });
  expect(getPages(simulation)).toMatchObject([{ services: ['pay'] }]);
});

it('pages once, across containers, when only the gate cannot read a policy', async () => {
  const simulation = await createTestSimulation([createHang('shop')], { gateCount: 3 });
  simulation.cloud.policies.get = createFailingCall('AccessDeniedException');
  expect(getPages(await simulation.run(minutesToMs(60)))).toMatchObject([{ kind: 'failed', services: ['shop'] }]);
});

describe('a DynamoDB outage', () => {
  const injectOutage = ({ cloud }) =>
    ['read', 'list', 'commit'].map((method) =>
      vi.spyOn(cloud.store, method).mockImplementation(createFailingCall('InternalServerError')),
    );

  it.each([1, 3])('pages once for each of %i gate containers, after 3 minutes', async (gateCount) => {
    const simulation = await createTestSimulation([], { gateCount, triageCount: 2 });
    injectOutage(simulation);
    const pages = getPages(await simulation.run(minutesToMs(180)));
    const expected = { kind: 'failed', text: expect.stringContaining('InternalServerError') };
    expect(pages).toMatchObject(Array(gateCount).fill(expected));
    expectPageTime(pages[0], 5);
  });

  it('does not page if it lasts under 3 minutes', async () => {
    const simulation = await createTestSimulation();
    const spies = injectOutage(simulation);
    await simulation.run(minutesToMs(7.4));
    for (const spy of spies) spy.mockRestore();
    expect(getPages(await simulation.run(minutesToMs(60)))).toEqual([]);
  });

  it('pages again when a second one starts', async () => {
    const simulation = await createTestSimulation();
    const spies = injectOutage(simulation);
    await simulation.run(minutesToMs(20));
    for (const spy of spies) spy.mockRestore();
    await simulation.run(minutesToMs(119.5));
    injectOutage(simulation);
    const pages = getPages(await simulation.run(minutesToMs(150)));
    expect(pages).toHaveLength(2);
    expectPageTime(pages[1], 120);
  });

  it('that affects only writes pages while requests for another service need no write', async () => {
    const simulation = await createTestSimulation([{ ...createHang('shop'), at: '20m' }]);
    injectDescribeErrors(simulation, 'pay');
    await simulation.run(minutesToMs(15));
    simulation.cloud.store.commit = createFailingCall('AccessDeniedException');
    expect(getPages(await simulation.run(minutesToMs(120))).filter(({ minute }) => minute > 15)).toHaveLength(1);
  });
});

describe.each([
  ['state is not JSON', /stored state of pay is not JSON/, (cloud) => cloud.corrupt('pay', 'state')],
  [
    'attributes are invalid',
    /STATE pay is invalid/,
    ({ store }) => {
      const error = new InvalidStoredDataError('the item STATE pay is invalid');
      const [listItems, readItem] = [store.list.bind(store), store.read.bind(store)];
      store.list = async () => (await listItems()).map((item) => (item.name === 'pay' ? { name: 'pay', error } : item));
      store.read = (name) => (name === 'pay' ? Promise.reject(error) : readItem(name));
    },
  ],
])('an item whose %s', (_, expectedProblem, corruptItem) => {
  it('is listed by status with its problem', async () => {
    const simulation = await createTestSimulation();
    corruptItem(simulation.cloud);
    const client = createSimulatedClient(simulation, getRoleArn('viewer'));
    const expected = { name: 'pay', problem: expect.stringMatching(expectedProblem) };
    expect((await client('status', {})).services).toMatchObject([
      { name: 'cart', problem: null },
      expected,
      { name: 'shop', problem: null },
    ]);
    expect((await client('status', { service: 'pay' })).services).toMatchObject([expected]);
  });

  it('pages once across containers, and does not stop the healing of other services', async () => {
    const simulation = await createTestSimulation([createHang('pay'), createHang('shop')], {
      gateCount: 3,
      triageCount: 2,
    });
    corruptItem(simulation.cloud);
    const { actions } = summarizeSimulation(await simulation.run(minutesToMs(180)));
    expect(getPages(simulation)).toMatchObject([{ services: ['pay'], text: expect.stringMatching(expectedProblem) }]);
    expect(actions).toMatchObject([{ at: 780, service: 'shop', action: 'restart' }]);
  });
});
