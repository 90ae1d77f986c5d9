import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { runSimulation } from '../../lib/sim/outcome.ts';
import { createSimulation, minutesToMs, runEvents, summarizeSimulation } from './simulation-harness.ts';

const badDeploy = { at: '10m', deploy: 'v2', behaviour: 'errors' };
const crashingDeploy = { ...badDeploy, behaviour: 'crashes' };
const lambda = { kind: 'lambda' };
const filterByType = (records, type) => records.filter((record) => record.type === type);
const matchText = (text) => ({ text: expect.stringContaining(text) });
const buildStops = (stop, count) => Array.from({ length: count }, (_, index) => ({ at: `${13 + index}m`, stop }));

describe('a release that crashes', () => {
  it.each([
    ['with its alarm OK', [{ at: '0s', alarm: 'OK' }], {}],
    ['with its alarm muted', [{ at: '0s', silence: 'muted' }], { alarmLag: '10s' }],
    ['with no alarm and a 30-second soak', [], { alarm: false, policy: { soak: '30s' } }],
    ['despite restartsBeforeRollback: 2', [], { policy: { restartsBeforeRollback: 2 } }],
  ])('is rolled back at its third exit and never confirmed, %s', async (_, events, service) => {
    const { actionSummaries, records, shop, pages } = await runEvents([...events, crashingDeploy], service);
    expect({ actionSummaries, pages }).toEqual({ actionSummaries: ['660 rollback v1'], pages: [] });
    expect(filterByType(records, 'exits').map(({ total }) => total)).toEqual([1, 2, 3]);
    expect(filterByType(records, 'confirmed')).toEqual([]);
    expect(shop).toMatchObject({ release: 'v1', confirmed: 'v1', healthy: true });
  });

  it('is rolled back in examples/crash-loop.yaml', async () => {
    const { actionSummaries, pages } = summarizeSimulation(
      await runSimulation(parse(readFileSync('examples/crash-loop.yaml', 'utf8'))),
    );
    expect({ actionSummaries, pages }).toEqual({ actionSummaries: ['660 rollback v1'], pages: [] });
  });

  it('is rolled back after exits of half the desired count, if that exceeds three', async () => {
    expect((await runEvents([crashingDeploy], { tasks: 10 })).actionSummaries).toEqual(['700 rollback v1']);
  });

  it.each(['exit-1', 'health-check'])('is rolled back at the third %s after its rollout', async (stop) => {
    expect((await runEvents([{ at: '10m', deploy: 'v2' }, ...buildStops(stop, 3)])).actionSummaries).toEqual([
      '900 rollback v1',
    ]);
  });

  it("gets no action if ECS's circuit breaker rolls it back first", async () => {
    const { actionSummaries, pages, shop } = await runEvents([crashingDeploy], { circuitBreaker: true });
    expect({ actionSummaries, pages, release: shop.release }).toEqual({
      actionSummaries: [],
      pages: [],
      release: 'v1',
    });
  });
});

describe('the soak', () => {
  const getConfirmationMinutes = ({ records, simulation }) =>
    filterByType(records, 'confirmed').map(({ at }) => (Date.parse(at) - simulation.start) / minutesToMs(1));

  it.each([
    ['ends 10 minutes after the rollout', [], [22]],
    ['starts again at an exit', buildStops('exit-1', 2), [24]],
    ['continues through exit 0', buildStops('exit-0', 4), [22]],
    ['continues through scale-in', buildStops('scale-in', 4), [22]],
    ['continues through Spot', buildStops('spot', 4), [22]],
    ['continues through scaling', [{ at: '15m', scale: 9 }], [22]],
    ['does not run at zero tasks', [{ at: '15m', scale: 0 }], []],
    ['does not run in INSUFFICIENT_DATA', [{ at: '15m', alarm: 'INSUFFICIENT_DATA' }], []],
  ])('%s, with no action or page', async (_, events, expected) => {
    const outcome = await runEvents([{ at: '10m', deploy: 'v2' }, ...events]);
    expect(getConfirmationMinutes(outcome)).toEqual(expected);
    expect([outcome.actionSummaries, outcome.pages, filterByType(outcome.records, 'opened')]).toEqual([[], [], []]);
  });

  it("lasts at least the alarm's window, even if policy.soak is shorter", async () => {
    expect((await runEvents([badDeploy], { policy: { soak: '30s' } })).actionSummaries).toEqual(['900 rollback v1']);
  });

  it('confirms a hotfix that was deployed while the alarm was firing, 10 minutes after it clears', async () => {
    const outcome = await runEvents([
      { at: '1m', operator: 'pause' },
      badDeploy,
      { at: '16m', deploy: 'v3' },
      { at: '17m', operator: 'resume' },
    ]);
    expect([outcome.actionSummaries, outcome.pages, getConfirmationMinutes(outcome)]).toEqual([[], [], [31]]);
  });

  it.each(['ecs', 'lambda'])('confirms a hotfix that follows a rollback before the alarm clears: %s', async (kind) => {
    const { actionSummaries, shop, pages } = await runEvents([badDeploy, { at: '15m30s', deploy: 'v3' }], { kind });
    expect([actionSummaries.length, shop.release, shop.confirmed, pages]).toEqual([1, 'v3', 'v3', []]);
  });

  it('does not confirm a Lambda version without invocations', async () => {
    const { shop, notices } = await runEvents([{ at: '10m', deploy: 'v2' }], { ...lambda, traffic: false });
    expect(shop.confirmed).toBe('v1');
    expect(notices).toContainEqual(expect.objectContaining(matchText('nobody has invoked it')));
  });

  it('does not confirm an idle Lambda version at its first invocation, before the alarm has evaluated it', async () => {
    const simulation = createSimulation(
      [
        { at: '10m', deploy: 'v2' },
        { at: '63m', alarm: 'ALARM' },
        { at: '66m', alarm: 'OK' },
      ],
      { ...lambda, traffic: false },
    );
    await simulation.run(minutesToMs(60));
    simulation.cloud.service('shop').spec.traffic = true;
    expect(summarizeSimulation(await simulation.run()).actionSummaries).toEqual(['3780 rollback v1']);
  });
});

describe('a rollback', () => {
  it('moves a Lambda alias back as soon as its alarm fires', async () => {
    const { actionSummaries, shop } = await runEvents([badDeploy], lambda);
    expect([actionSummaries, shop.unhealthySeconds]).toEqual([['780 rollback v1'], 180]);
  });

  it.each([
    ['ecs', 'INACTIVE'],
    ['lambda', 'deleted'],
  ])('to a retired %s release pages once, names the cause and then records nothing', async (kind, cause) => {
    const { actionSummaries, decisionRules, pages, records, simulation } = await runEvents(
      [badDeploy, { at: '11m', retire: 'v1' }],
      { kind },
    );
    expect({ actionSummaries, decisionRules, pages }).toMatchObject({
      actionSummaries: [],
      decisionRules: ['target_unavailable'],
      pages: [matchText(cause)],
    });
    expect(records.filter(({ at }) => Date.parse(at) > simulation.start + minutesToMs(15))).toEqual([]);
  });

  it.each(['ecs', 'lambda'])('is made again, with a page, when the bad %s release is shipped again', async (kind) => {
    const { actions, pages } = await runEvents([badDeploy, { ...badDeploy, at: '1h' }], { kind });
    expect(actions.map(({ action, target }) => `${action} ${target}`)).toEqual(['rollback v1', 'rollback v1']);
    expect(pages).toMatchObject([{ at: actions[1].at, ...matchText('deployed again') }]);
  });

  it.each([
    ['CodeDeploy', [badDeploy], { controller: 'codedeploy' }],
    ['weighted', [{ at: '9m', weighted: true }, badDeploy], lambda],
  ])('is refused with one page that says "%s"', async (cause, events, service) => {
    expect(await runEvents(events, service)).toMatchObject({
      actionSummaries: [],
      decisionRules: ['unsupported'],
      pages: [matchText(cause)],
    });
  });

  it.each([
    ['image_moved', [badDeploy, { at: '11m', retag: 'v1' }], {}, '30m'],
    ['rollback_held', [{ at: '9m', operator: 'hold-rollback' }, badDeploy], {}, '30m'],
    [
      'stale_rollback',
      [{ at: '5m', alarm: 'INSUFFICIENT_DATA' }, badDeploy, { at: '25h', alarm: 'auto' }],
      {},
      '25h10m',
    ],
  ])('requests an approval when %s applies', async (rule, events, service, duration) => {
    const { actionSummaries, decisions, pages } = await runEvents(events, service, { duration });
    expect(actionSummaries).toEqual([]);
    expect(decisions.at(-1)).toMatchObject({ action: 'rollback', decision: 'confirm', rule });
    expect(pages.filter(({ kind }) => kind === 'confirm')).toHaveLength(1);
  });

  it('requests an approval by notice when predates_release applies to a failure that has paged', async () => {
    const events = [
      { at: '1m', fault: 'dependency' },
      { at: '10m', deploy: 'v2' },
    ];
    const { actionSummaries, decisions, pages, notices } = await runEvents(
      events,
      { policy: { restartBudget: 0 } },
      { duration: '30m' },
    );
    expect({ actionSummaries, pages }).toMatchObject({ actionSummaries: [], pages: [{ kind: 'escalated', at: 240 }] });
    expect(decisions.at(-1)).toMatchObject({ action: 'rollback', decision: 'confirm', rule: 'predates_release' });
    expect(notices.filter(({ kind }) => kind === 'confirm')).toMatchObject([{ page: false }]);
  });

  it('skips a failed hotfix too, if the failure began with the preceding candidate', async () => {
    const events = [badDeploy, { at: '11m', operator: 'pause' }, { ...badDeploy, at: '16m', deploy: 'v3' }];
    expect((await runEvents([...events, { at: '17m', operator: 'resume' }])).actionSummaries).toEqual([
      '1380 rollback v1',
    ]);
  });
});
