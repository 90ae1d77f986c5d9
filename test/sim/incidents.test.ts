import { describe, expect, it } from 'vitest';
import { createSimulation, minutesToMs, runEvents, summarizeSimulation } from './simulation-harness.ts';

const badDeploy = { at: '10m', deploy: 'v2', behaviour: 'errors' };
const hang = { at: '10m', fault: 'hang' };
const matchText = (text) => ({ text: expect.stringContaining(text) });

describe('an incident that makes no progress', () => {
  it.each([
    ['INSUFFICIENT_DATA', [hang, { at: '14m', alarm: 'INSUFFICIENT_DATA' }], {}],
    ['rollout of v1 has not ended', [hang], { rollout: '1d' }],
    ['rollout of v2 has not ended', [hang, { at: '14m', deploy: 'v2' }], { rollout: '1d' }],
  ])('pages once within 30 minutes, with the text "%s"', async (cause, events, service) => {
    const { actionSummaries, pages } = await runEvents(events, service);
    expect({ actionSummaries, pages }).toMatchObject({
      actionSummaries: ['780 restart v1'],
      pages: [matchText(cause)],
    });
    expect(pages[0].at).toBeLessThanOrEqual(780 + 1800);
  });
});

describe('an external rollout', () => {
  it('delays the restart, because it may fix the failure', async () => {
    const { actionSummaries, pages } = await runEvents([hang, { at: '12m', deploy: 'v1' }], { rollout: '10m' });
    expect({ actionSummaries, pages }).toEqual({ actionSummaries: [], pages: [] });
  });

  // The alarm evaluates 3 periods of 1 minute, so its onset is 2 minutes before it fires. v2 arrives at 10m.
  it.each([
    ['is rolled back midway if it began before', '13m', ['780 rollback v1']],
    ['delays the rollback if it began after', '11m', []],
  ])("%s the alarm's onset", async (_, alarmTime, expectedActions) => {
    const events = [badDeploy, { at: alarmTime, alarm: 'ALARM' }];
    expect((await runEvents(events, { rollout: '10m' }, { duration: '15m' })).actionSummaries).toEqual(expectedActions);
  });
});

describe('a silenced alarm', () => {
  it.each(['muted', 'suppressed', 'disabled'])('gets one notice while %s, and its restart after', async (silence) => {
    const { actionSummaries, decisionRules, pages, notices } = await runEvents([
      { at: '1m', silence },
      hang,
      { at: '1h', silence: 'none' },
    ]);
    expect({ actionSummaries, decisionRules, pages }).toEqual({
      actionSummaries: ['3600 restart v1'],
      decisionRules: ['suppressed', 'allow'],
      pages: [],
    });
    expect(notices.map(({ kind }) => kind)).toEqual(['held', 'acted', 'healed']);
  });

  it.each([{ kind: 'lambda' }, { controller: 'codedeploy' }, { policy: { restart: 'never' } }])(
    'pages only after it is unmuted, if no action can run: %o',
    async (service) => {
      const { notices } = await runEvents(
        [{ at: '1m', silence: 'muted' }, hang, { at: '1h', silence: 'none' }],
        service,
      );
      expect(notices).toMatchObject([
        { kind: 'held', page: false },
        { kind: 'escalated', page: true, at: 3600 },
      ]);
    },
  );
});

describe('a service scaled to zero', () => {
  it('has no incident, even if its alarm fires', async () => {
    const { records, notices } = await runEvents([
      { at: '5m', scale: 0 },
      { at: '10m', alarm: 'ALARM' },
    ]);
    expect({ records, notices }).toEqual({ records: [], notices: [] });
  });
});

describe('a flapping service', () => {
  it('pages for its first failure, and not for later ones that are shorter than the 20-minute backoff', async () => {
    const flaps = ['1h', '2h', '3h', '4h'].map((at) => ({ at, fault: 'dependency', for: '6m' }));
    const { pages, notices } = await runEvents(flaps, { policy: { restartBudget: 0 } }, { duration: '11h' });
    expect(pages.map(({ at }) => at / 60)).toEqual([63]);
    expect(notices.filter(({ kind }) => kind === 'healed').map(({ at }) => at / 60)).toEqual([74]);
  });
});

describe('shadow mode', () => {
  it.each([
    ['rollback', badDeploy],
    ['restart', hang],
  ])('records and reports a %s once, runs nothing, and pages if the failure persists', async (action, event) => {
    const { actionSummaries, decisions, notices } = await runEvents([event], { policy: { mode: 'shadow' } });
    expect({ actionSummaries, decisions }).toMatchObject({
      actionSummaries: [],
      decisions: [{ action, decision: 'allow' }],
    });
    expect(notices).toMatchObject([
      { kind: 'shadow', page: false },
      { kind: 'escalated', page: true },
    ]);
  });
});

describe('a service that is removed', () => {
  const removal = { at: '5m', protected: false };

  it('gets one notice and no action', async () => {
    expect(await runEvents([removal, hang])).toMatchObject({
      actionSummaries: [],
      notices: [{ kind: 'removed', page: false }],
    });
  });

  it('pages if it had an incident', async () => {
    expect((await runEvents([hang, { ...removal, at: '14m' }])).pages).toMatchObject([{ kind: 'removed' }]);
  });

  it('keeps its release history if its policy returns within 7 days', async () => {
    const outcome = await runEvents([removal, badDeploy, { at: '30m', protected: true }]);
    expect(outcome).toMatchObject({ actionSummaries: ['1800 rollback v1'], pages: [], shop: { confirmed: 'v1' } });
  });

  it('only escalates if its policy returns after 7 days with its alarm firing', async () => {
    const outcome = await runEvents([removal, badDeploy, { at: '7d30m', protected: true }], {}, { duration: '7d2h' });
    expect(outcome).toMatchObject({
      actionSummaries: [],
      pages: [matchText('already firing')],
      shop: { confirmed: null },
    });
  });

  it('keeps its used restart budget when its policy returns', async () => {
    const events = [hang, { ...removal, at: '30m' }, { at: '40m', protected: true }, { ...hang, at: '1h' }];
    expect((await runEvents(events, { policy: { restartBudget: 1 } })).decisionRules).toEqual([
      'allow',
      'restart_budget',
    ]);
  });

  it('and recreated with the same name is not rolled back to a release of the old service', async () => {
    const simulation = await createSimulation([{ ...badDeploy, behaviour: 'crashes' }]).run(minutesToMs(9.5));
    const service = simulation.cloud.service('shop');
    const getSnapshot = service.getSnapshot.bind(service);
    service.getSnapshot = () => ({ ...getSnapshot(), createdAt: simulation.start + minutesToMs(10) });
    expect(summarizeSimulation(await simulation.run())).toMatchObject({
      actionSummaries: [],
      pages: [matchText('no confirmed release')],
    });
  });
});
