import { describe, expect, it } from 'vitest';
import { runEvents } from './simulation-harness.ts';

const badDeploy = { at: '10m', deploy: 'v2', behaviour: 'errors' };
const hang = { at: '10m', fault: 'hang' };

describe('a bad deploy', () => {
  it('is rolled back with no restart, within the alarm lag plus the rollout time', async () => {
    const { actionSummaries, shop, notices } = await runEvents([badDeploy]);
    expect(actionSummaries).toEqual(['900 rollback v1']);
    expect(shop).toEqual({ release: 'v1', confirmed: 'v1', healthy: true, unhealthySeconds: 300 });
    expect(notices).toMatchObject([
      { kind: 'acted', page: false, text: expect.stringContaining('still believes in the bad release') },
      { kind: 'healed', page: false },
    ]);
  });

  it('is restarted twice first with restartsBeforeRollback: 2', async () => {
    const { actionSummaries } = await runEvents([badDeploy], { policy: { restartsBeforeRollback: 2 } });
    expect(actionSummaries).toEqual(['900 restart v2', '1320 restart v2', '1740 rollback v1']);
  });

  it.each([{ restartBudget: 0 }, { restart: 'never' }])(
    'is rolled back at once when no restart can run: %o',
    async (policy) => {
      expect(
        (await runEvents([badDeploy], { policy: { restartsBeforeRollback: 2, ...policy } })).actionSummaries,
      ).toEqual(['900 rollback v1']);
    },
  );

  it('is rolled back to the confirmed release, not to the previous one', async () => {
    const { actionSummaries } = await runEvents([
      { at: '5m', deploy: 'v2' },
      { ...badDeploy, deploy: 'v3' },
    ]);
    expect(actionSummaries).toEqual(['900 rollback v1']);
  });

  it('is rolled back to the previous release once that has been confirmed', async () => {
    const { actionSummaries } = await runEvents([
      { at: '5m', deploy: 'v2' },
      { ...badDeploy, at: '17m1s', deploy: 'v3' },
    ]);
    expect(actionSummaries).toEqual(['1321 rollback v2']);
  });
});

describe('a hang', () => {
  it.each([
    ['by default', {}, {}],
    ['with a 4-minute alarm lag', { alarmLag: '4m' }, {}],
    ['with an alarm that lags longer than `verify`', { alarmLag: '15m' }, {}],
    ['with every message duplicated', {}, { chaos: { duplicate: 1 } }],
  ])('gets exactly one restart %s', async (_, service, overrides) => {
    const { actions, shop, pages } = await runEvents([hang], service, overrides);
    expect(actions).toMatchObject([{ action: 'restart', target: 'v1' }]);
    expect({ healthy: shop.healthy, pages }).toEqual({ healthy: true, pages: [] });
  });
});

describe('the restart budget', () => {
  it('escalates once when it is exhausted', async () => {
    const { decisionRules, pages } = await runEvents([{ at: '10m', fault: 'dependency' }]);
    expect(decisionRules).toEqual(['allow', 'allow', 'restart_budget']);
    expect(pages).toMatchObject([{ kind: 'escalated', text: expect.stringContaining('2 of 2 in 24h') }]);
  });

  it('is refilled by time, and not by health', async () => {
    const hangs = ['1h', '2h', '3h'].map((at) => ({ ...hang, at }));
    expect((await runEvents(hangs, {}, { duration: '4h' })).decisionRules).toEqual([
      'allow',
      'allow',
      'restart_budget',
    ]);
    expect((await runEvents(hangs, { policy: { budgetWindow: '2h' } }, { duration: '4h' })).decisionRules).toEqual([
      'allow',
      'allow',
      'allow',
    ]);
  });

  it('is not consumed by a rollback', async () => {
    const { actionSummaries } = await runEvents([badDeploy, { ...hang, at: '1h' }], { policy: { restartBudget: 1 } });
    expect(actionSummaries).toEqual(['900 rollback v1', '3780 restart v1']);
  });
});

describe('the playbook', () => {
  it('takes no action while a service scales up from zero tasks with its alarm still firing', async () => {
    const { actionSummaries, pages } = await runEvents([
      { at: '5m', deploy: 'v2' },
      { at: '10m', scale: 0 },
      { at: '12m', alarm: 'ALARM' },
      { at: '1h', scale: 2 },
      { at: '63m', alarm: 'OK' },
    ]);
    expect({ actionSummaries, pages }).toEqual({ actionSummaries: [], pages: [] });
  });

  it('takes no action if a person reverted to an earlier confirmed release before the alarm fired', async () => {
    const { actionSummaries } = await runEvents([
      { at: '5m', deploy: 'v2' },
      { ...hang, at: '30m' },
      { at: '31m', deploy: 'v1' },
    ]);
    expect(actionSummaries).toEqual([]);
  });

  it('pages once for a flapping alarm whose restarts need approval', async () => {
    const flaps = Array.from({ length: 18 }, (_, index) => ({
      at: `${5 + 20 * index}m`,
      fault: 'dependency',
      for: '6m',
    }));
    const { pages } = await runEvents(flaps, { policy: { restart: 'confirm' } }, { duration: '7h' });
    expect(pages.map(({ kind }) => kind)).toEqual(['confirm']);
  });
});

it('a budget that refills as fast as it is consumed still results in a page', async () => {
  const policy = { restartBudget: 10, budgetWindow: '1h' };
  const { actionSummaries, pages, notices } = await runEvents(
    [{ at: '1m', fault: 'dependency' }],
    { policy },
    { duration: '6h' },
  );
  // The deadline is 19m. The third restart, which starts at 18m, postpones the page until its verification ends.
  expect([actionSummaries.length, pages.map(({ at }) => at / 60)]).toEqual([10, [25]]);
  expect(notices.at(-1)).toMatchObject({
    kind: 'escalated',
    page: false,
    text: expect.stringMatching(/still unhealthy after as many restarts/),
  });
});

it('a failure during the backoff pages 20 minutes after its alarm fires', async () => {
  const events = [
    { at: '1m', fault: 'dependency', for: '45m' },
    { at: '2h', fault: 'dependency', for: '10m' },
    { ...hang, at: '7h' },
  ];
  const { pages } = await runEvents(events, { policy: { restart: 'confirm' } }, { duration: '12h' });
  expect(pages.map(({ at }) => at / 60).filter((minute) => minute > 420)).toEqual([423 + 20]);
});

it('duplicated messages leave no denial in the ledger', async () => {
  expect((await runEvents([hang], {}, { chaos: { duplicate: 1 } })).decisionRules).toEqual(['allow']);
});
