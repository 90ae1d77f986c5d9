import { describe, expect, it, vi } from 'vitest';
import { markTransient } from '../../lib/common/retry.ts';
import { runSimulation } from '../../lib/sim/outcome.ts';
import { createSimulation, minutesToMs, summarizeSimulation } from '../sim/simulation-harness.ts';

const hang = [{ at: '10m', fault: 'hang' }];
const rejectWithThrottling = () =>
  Promise.reject(
    markTransient(Object.assign(new Error('Rate exceeded'), { name: 'ThrottlingException' }), 'throttling'),
  );
/** The simulator models the SDK's retries only under chaos, so this adds a chance of it that never occurs. */
const createChaosSimulation = (events) => createSimulation(events, {}, { chaos: { slow: Number.MIN_VALUE } });

/** Throttles the executor's first `count` calls to the target, and calls `onThrottle` after each. */
function throttleSends(simulation, count, onThrottle = () => {}) {
  const createActuator = simulation.cloud.actuator.bind(simulation.cloud);
  let sendCount = 0;
  vi.spyOn(simulation.cloud, 'actuator').mockImplementation((order) => ({
    ...createActuator(order),
    send: () => (++sendCount > count ? createActuator(order).send() : rejectWithThrottling().finally(onThrottle)),
  }));
}

describe('transient throttling', () => {
  it.each([1, 2, 3])('loses no alarm of 300 and pages only for the storm, with seed %i', async (seed) => {
    const names = Array.from({ length: 300 }, (_, index) => `s${index}`);
    const scenario = {
      duration: '30m',
      services: Object.fromEntries(names.map((name) => [name, {}])),
      events: names.map((service) => ({ at: '1m', service, fault: 'dependency', for: '10m' })),
      chaos: { throttle: 0.3, until: '20m' },
    };
    const { records, pages, actions } = summarizeSimulation(await runSimulation(scenario, seed));
    expect(records.filter(({ type }) => type === 'closed')).toHaveLength(300);
    expect(actions).toHaveLength(3);
    expect(pages).toMatchObject([{ kind: 'storm' }]);
  });

  it('delays healing by its duration, and not until the next sweep', async () => {
    const simulation = await createChaosSimulation([{ at: '10m30s', fault: 'hang' }]).run(minutesToMs(13.2));
    const commit = vi.spyOn(simulation.cloud.store, 'commit');
    for (let count = 0; count < 5; count++) commit.mockImplementationOnce(rejectWithThrottling);
    expect(summarizeSimulation(await simulation.run())).toMatchObject({
      actionSummaries: [expect.stringMatching(/^81[0-3] restart v1$/)],
      pages: [],
    });
  });

  it('does not duplicate a notice', async () => {
    const simulation = await createChaosSimulation(hang).run(minutesToMs(12));
    vi.spyOn(simulation.cloud.store, 'markSent').mockImplementationOnce(rejectWithThrottling);
    expect(summarizeSimulation(await simulation.run()).notices.map(({ kind }) => kind)).toEqual(['acted', 'healed']);
  });

  it("does not fail an operator's command", async () => {
    const simulation = await createChaosSimulation([{ at: '1m', operator: 'pause' }]).run(0);
    vi.spyOn(simulation.cloud.store, 'commit').mockImplementationOnce(rejectWithThrottling);
    expect(summarizeSimulation(await simulation.run(minutesToMs(2))).records).toMatchObject([{ operation: 'pause' }]);
  });

  it('does not consume a second restart from the budget', async () => {
    const simulation = createChaosSimulation(hang);
    throttleSends(simulation, 5);
    expect(summarizeSimulation(await simulation.run())).toMatchObject({
      actionSummaries: ['783 restart v1'],
      decisionRules: ['allow'],
    });
  });

  it('does not lose an action request whose claim was applied before it was throttled', async () => {
    const simulation = createChaosSimulation(hang);
    const { store } = simulation.cloud;
    const claim = store.claim.bind(store);
    vi.spyOn(store, 'claim').mockImplementationOnce((...args) => claim(...args).then(rejectWithThrottling));
    expect(summarizeSimulation(await simulation.run())).toMatchObject({
      actionSummaries: ['780 restart v1'],
      decisionRules: ['allow'],
    });
  });

  it('does not let the executor act on a deployment that arrived while it waited', async () => {
    const simulation = createChaosSimulation(hang);
    throttleSends(simulation, 1, () => simulation.cloud.service('shop').deploy('v2'));
    expect(summarizeSimulation(await simulation.run()).actionSummaries).toEqual([]);
  });
});

describe('persistent throttling', () => {
  // The first call fails at 300. The page follows 180 seconds, and 20 of retries for each request that is throttled.
  it.each([
    ['targets', 'describe', 500],
    ['policies', 'getSettings', 540],
    ['store', 'commit', 1560],
  ])('of %s.%s runs nothing, and pages', async (port, method, latestPageSeconds) => {
    const simulation = await createChaosSimulation(hang).run(minutesToMs(4.5));
    vi.spyOn(simulation.cloud[port], method).mockImplementation(rejectWithThrottling);
    const { actions, pages } = summarizeSimulation(await simulation.run(minutesToMs(30)));
    expect(actions).toEqual([]);
    expect(pages[0]).toMatchObject({ kind: 'failed', text: expect.stringContaining('ThrottlingException') });
    expect(pages[0].at).toBeGreaterThanOrEqual(480);
    expect(pages[0].at).toBeLessThanOrEqual(latestPageSeconds);
  });

  it("of the executor's call defers the action, within the function's 30 seconds", async () => {
    const simulation = createChaosSimulation(hang);
    throttleSends(simulation, Number.POSITIVE_INFINITY);
    await simulation.run(minutesToMs(13.5));
    const [{ report }] = simulation.cloud.store.actionRequests.values();
    expect(report).toEqual({ result: 'deferred', detail: 'ThrottlingException: Rate exceeded' });
    const { pages } = summarizeSimulation(await simulation.run());
    expect(pages).toMatchObject([{ kind: 'failing' }]);
    expect(pages[0].at).toBeLessThanOrEqual(780 + 15 * 60);
  });
});
