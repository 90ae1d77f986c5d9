import { describe, expect, it, vi } from 'vitest';
import { createSimulation, minutesToMs, summarizeSimulation } from '../../sim/simulation-harness.ts';

const hang = [{ at: '10m', fault: 'hang' }];
const createFailingCall = (name) => async () => {
  throw Object.assign(new Error('it broke'), { name });
};

async function runWithFault(injectFault) {
  const simulation = await createSimulation(hang).run(minutesToMs(5));
  injectFault(simulation.cloud);
  await simulation.run(minutesToMs(55));
  return {
    actionSummaries: simulation.cloud.calls,
    notices: simulation.cloud.notices.map(({ lines, page }) => [page, lines[0]]),
  };
}

describe('the gate fails closed, and notifies once', () => {
  it.each([
    [
      'a corrupt policy',
      (cloud) => cloud.parameters.set('shop', '{"v":1'),
      /policy in \/healgate\/services\/shop is not JSON/,
    ],
    [
      'a policy of a later version',
      (cloud) => cloud.parameters.set('shop', cloud.parameters.get('shop').replace('"v":1', '"v":2')),
      /is invalid \(v:/,
    ],
    [
      "another service's policy",
      (cloud) => cloud.parameters.set('shop', cloud.parameters.get('shop').replace('"name":"shop"', '"name":"pay"')),
      /another service, pay/,
    ],
    ['missing settings', (cloud) => Object.assign(cloud, { settings: undefined }), /\/healgate\/settings is missing/],
    [
      'a corrupt state',
      (cloud) => cloud.store.items.set('shop', { ...cloud.store.items.get('shop'), state: '{}' }),
      /stored state of shop is invalid/,
    ],
    [
      "a corrupt fleet's state",
      (cloud) => cloud.store.items.set('_fleet', { ...cloud.store.items.get('_fleet'), state: '[' }),
      /fleet's stored state is not JSON/,
    ],
    [
      'a store that is down',
      (cloud) =>
        Object.assign(cloud.store, {
          read: createFailingCall('InternalServerError'),
          list: createFailingCall('InternalServerError'),
        }),
      /InternalServerError/,
    ],
    [
      'a store that takes no writes',
      (cloud) => Object.assign(cloud.store, { commit: createFailingCall('AccessDeniedException') }),
      /AccessDeniedException/,
    ],
    [
      'a deleted alarm',
      (cloud) => Object.assign(cloud.alarms, { describe: async () => [] }),
      /alarm shop-errors does not exist/,
    ],
    [
      'a deleted service',
      (cloud) => Object.assign(cloud.targets, { describe: async () => [null] }),
      /ECS service simulated\/shop does not exist/,
    ],
    [
      'a target that cannot be read',
      (cloud) => Object.assign(cloud.targets, { describe: createFailingCall('ServerException') }),
      /ServerException/,
    ],
  ])('with %s', async (_, injectFault, cause) => {
    expect(await runWithFault(injectFault)).toEqual({
      actionSummaries: [],
      notices: [[true, expect.stringMatching(cause)]],
    });
  });

  it('with a missing policy', async () => {
    const { actionSummaries, notices } = await runWithFault((cloud) => cloud.parameters.delete('shop'));
    expect({ actionSummaries, notices }).toEqual({
      actionSummaries: [],
      notices: [[false, expect.stringMatching(/policy is missing/)]],
    });
  });
});

describe('a message', () => {
  it.each([
    ['is not JSON', '{"service":', '_fleet', 'schema'],
    [
      'is too long',
      JSON.stringify({ service: 'shop', proposal: { source: 'x'.repeat(300_000), action: 'restart' } }),
      '_fleet',
      'schema',
    ],
    ['nests too deeply', `{"service":"shop","proposal":${'['.repeat(1e5)}${']'.repeat(1e5)}}`, '_fleet', 'schema'],
    ['has a malformed proposal', '{"service":"shop","proposal":{"action":7}}', 'shop', 'schema'],
    [
      'has an unknown key',
      '{"service":"shop","proposal":{"source":"t","action":"restart","force":true}}',
      'shop',
      'schema',
    ],
    ['asks for a shell', '{"service":"shop","proposal":{"source":"t","action":"shell"}}', 'shop', 'action_not_allowed'],
    [
      'comes when nothing is wrong',
      '{"service":"shop","proposal":{"source":"t","action":"restart","target":"v1"}}',
      'shop',
      'no_incident',
    ],
    ['names an unknown service', '{"service":"nope","proposal":{"source":"t","action":"restart"}}', '_fleet', 'scope'],
  ])('that %s is recorded and stops nothing', async (_, body, service, rule) => {
    const simulation = await createSimulation(hang).run(minutesToMs(5));
    simulation.platform.enqueue(body);
    const { decisions, actionSummaries } = summarizeSimulation(await simulation.run());
    expect(decisions[0]).toMatchObject({ service, decision: 'deny', rule });
    expect(actionSummaries).toEqual(['780 restart v1']);
  });

  it('that is stale, when the playbook would wait, runs nothing', async () => {
    const simulation = await createSimulation([{ at: '10m', alarm: 'ALARM' }], { policy: { playbook: false } }).run(
      minutesToMs(11),
    );
    simulation.platform.enqueue('{"service":"shop","proposal":{"source":"triage","action":"restart","target":"v1"}}');
    expect(summarizeSimulation(await simulation.run()).actionSummaries).toEqual([]);
  });
});

describe('an outage', () => {
  it('of S3 and SNS does not delay healing, and loses nothing', async () => {
    const simulation = await createSimulation(hang).run(minutesToMs(5));
    const { archive, notifier, store } = simulation.cloud;
    const spies = [vi.spyOn(archive, 'put'), vi.spyOn(notifier, 'send')].map((spy) =>
      spy.mockImplementation(createFailingCall('Down')),
    );
    await simulation.run(minutesToMs(40));
    for (const spy of spies) spy.mockRestore();
    const { actionSummaries, notices } = summarizeSimulation(await simulation.run());
    expect(actionSummaries).toEqual(['780 restart v1']);
    expect(notices.map(({ kind }) => kind)).toEqual(['acted', 'healed']);
    expect(archive.objects.get('shop')).toEqual(store.chains.get('shop').map(({ line }) => line));
  });

  it('of the executor is recovered by the next sweep', async () => {
    const simulation = await createSimulation([{ at: '10m30s', fault: 'hang' }]).run(minutesToMs(5));
    vi.spyOn(simulation.platform, 'startExecutor').mockImplementationOnce(() => {});
    expect(summarizeSimulation(await simulation.run()).actionSummaries).toEqual(['840 restart v1']);
  });

  it('of EventBridge is recovered by the next sweep', async () => {
    const simulation = createSimulation([{ at: '10m30s', fault: 'hang' }]);
    vi.spyOn(simulation.platform, 'emitChangeEvent').mockImplementation(() => {});
    expect(summarizeSimulation(await simulation.run()).actionSummaries).toEqual(['840 restart v1']);
  });
});

it('a sweep with no changes commits nothing and enqueues nothing', async () => {
  const simulation = await createSimulation().run(0);
  const spies = [vi.spyOn(simulation.cloud.store, 'commit'), vi.spyOn(simulation.platform, 'enqueue')];
  await simulation.run(minutesToMs(24 * 60));
  expect(spies.map((spy) => spy.mock.calls.length)).toEqual([0, 0]);
});

it('pages when the sweep keeps failing, though the gate itself can read', async () => {
  const simulation = await createSimulation().run(minutesToMs(5));
  simulation.cloud.policies.list = createFailingCall('AccessDeniedException');
  expect(summarizeSimulation(await simulation.run(minutesToMs(50))).pages).toMatchObject([
    // The first sweep fails at 360, and the error must persist for 180 seconds.
    { at: 540, text: expect.stringContaining('AccessDeniedException') },
  ]);
});

it('sends what it had committed while the service cannot be read', async () => {
  const simulation = createSimulation(hang);
  const { notifier, targets } = simulation.cloud;
  const { send } = notifier;
  notifier.send = createFailingCall('InternalError');
  await simulation.run(minutesToMs(14));
  Object.assign(notifier, { send });
  targets.describe = createFailingCall('ServerException');
  expect(summarizeSimulation(await simulation.run(minutesToMs(20))).notices.map(({ kind }) => kind)).toEqual([
    'acted',
    'failed',
  ]);
});

it('does not page for one call that timed out', async () => {
  const simulation = await createSimulation(hang).run(minutesToMs(12));
  vi.spyOn(simulation.cloud.store, 'commit').mockImplementationOnce(createFailingCall('TimeoutError'));
  expect(summarizeSimulation(await simulation.run())).toMatchObject({ actionSummaries: ['780 restart v1'], pages: [] });
});

it('records no denial for a proposal that is redelivered after its incident', async () => {
  const simulation = await createSimulation(hang).run(minutesToMs(12));
  vi.spyOn(simulation.cloud.store, 'commit').mockImplementationOnce(createFailingCall('TimeoutError'));
  expect(summarizeSimulation(await simulation.run()).decisionRules).toEqual(['allow']);
});
