import { isDeepStrictEqual } from 'node:util';
import { describe, expect, it } from 'vitest';
import { createSimulation, minutesToMs, summarizeSimulation } from '../../sim/simulation-harness.ts';
import { installContainers } from '../containers.ts';

it.each(['ecs', 'lambda'])('a new %s release causes no write that changes only key order', async (kind) => {
  const events = [
    { at: '5m', deploy: 'v2' },
    { at: '30m', deploy: 'v3' },
    { at: '37m', deploy: 'v4' },
  ];
  const simulation = await createSimulation(events, { kind }).run(0);
  const { store } = simulation.cloud;
  const commit = store.commit.bind(store);
  const parseState = (text) => ({ ...JSON.parse(text), observedAt: 0 });
  const redundantWrites = [];
  store.commit = (transaction) => {
    for (const write of transaction.writes) {
      const isUnchanged = isDeepStrictEqual(parseState(write.state), parseState(store.items.get(write.name).state));
      if (isUnchanged && write.records.length === 0) redundantWrites.push(write.expectedVersion);
    }
    return commit(transaction);
  };
  expect(summarizeSimulation(await simulation.run()).shop.confirmed).toBe('v4');
  expect(redundantWrites).toEqual([]);
});

describe("a Lambda alias's arrival time", () => {
  // The alarm's onset is 61m, and it fires at 63m. The gate first sees v2 at 63m.
  const events = [
    { at: '60m', fault: 'dependency', for: '3m' },
    { at: '62m30s', deploy: 'v2' },
  ];
  const createTestSimulation = () => createSimulation(events, { kind: 'lambda' });

  it('is the sweep at 62m, after the onset, so the release is not rolled back', async () => {
    expect(summarizeSimulation(await createTestSimulation().run())).toMatchObject({
      actionSummaries: [],
      pages: [],
      shop: { confirmed: 'v2' },
    });
  });

  it('is the sweep at 59m if the next three were missed, so the release is rolled back', async () => {
    const simulation = await createTestSimulation().run(minutesToMs(59.5));
    const { sweep } = simulation.platform;
    simulation.platform.sweep = () => {};
    await simulation.run(minutesToMs(62.5));
    simulation.platform.sweep = sweep;
    expect(summarizeSimulation(await simulation.run()).actionSummaries).toEqual(['3780 rollback v1']);
  });

  it.each([
    [0, 9],
    [4, 5],
  ])('after %i missed sweeps is minute %i', async (missedCount, expectedMinute) => {
    const simulation = await createSimulation([{ at: '9m30s', deploy: 'v2' }], { kind: 'lambda' }).run(
      minutesToMs(9.5 - missedCount),
    );
    const { sweep } = simulation.platform;
    simulation.platform.sweep = () => {};
    await simulation.run(minutesToMs(9.5));
    simulation.platform.sweep = sweep;
    await simulation.run(minutesToMs(10.5));
    const { live } = JSON.parse(simulation.cloud.store.items.get('shop').state);
    expect(live).toMatchObject({ release: 'v2', earliestDeployedAt: simulation.start + minutesToMs(expectedMinute) });
  });

  it('is the sweep at 62m after a cold start of triage too', async () => {
    const simulation = await createTestSimulation().run(minutesToMs(62.5));
    expect(summarizeSimulation(await installContainers(simulation, {}).run()).actionSummaries).toEqual([]);
  });
});
