import { describe, expect, it } from 'vitest';
import {
  buildDeploy,
  buildEvent,
  buildHang,
  buildOutage,
  expectMinutes,
  formatActions,
  getApprovalRequests,
  getMinutes,
  getNotices,
  getPages,
  getRollbacks,
  runService,
  SEEDS,
} from './harness.ts';

const LAMBDA = { kind: 'lambda' };
const KINDS = [
  ['ecs', {}],
  ['lambda', LAMBDA],
];
const DAY_MINUTES = 24 * 60;

describe("an alarm's onset", () => {
  it.each([
    ['ECS, alarmLag 5m, hotfix at 0:14', { alarmLag: '5m' }, 14],
    ['ECS, alarmLag 5m, hotfix at 0:16', { alarmLag: '5m' }, 16],
    ['ECS, alarmLag 10m, hotfix at 0:15', { alarmLag: '10m' }, 15],
    ['an alias, alarmLag 5m, hotfix at 0:13', { ...LAMBDA, alarmLag: '5m' }, 13],
  ])('protects a hotfix that arrived after it: %s', async (_name, spec, hotfixMinute) => {
    const outcome = await runService(spec, [buildDeploy(10, 'v2', 'errors'), buildDeploy(hotfixMinute, 'v3')]);
    expect(outcome.actions).toEqual([]);
    expect(outcome.services.api).toMatchObject({ release: 'v3', confirmed: 'v3' });
  });

  it('delays the rollback of a defective hotfix only for its rollout and verify', async () => {
    const outcome = await runService({}, [buildDeploy(10, 'v2', 'errors'), buildDeploy(14, 'v3', 'errors')]);
    expect(formatActions(outcome)).toEqual(['rollback v1']);
    expectMinutes(outcome.actions, [21, 22]);
  });

  it.each([
    ['ECS', { rollout: '0s', alarmLag: '1m' }, '630s', 11.5],
    ['an alias deployed just after a sweep', { ...LAMBDA, alarmLag: '1m' }, '601s', 11],
    ['an alias deployed just before a sweep', { ...LAMBDA, alarmLag: '1m' }, '659s', 11.9],
    ['an alias with alarmLag 5m', { ...LAMBDA, alarmLag: '5m' }, '630s', 15.5],
  ])('blames a candidate that arrived before it: %s', async (_name, spec, at, alarmMinute) => {
    const outcome = await runService(spec, [{ at, deploy: 'v2', behaviour: 'errors' }]);
    expect(formatActions(outcome)).toEqual(['rollback v1']);
    expectMinutes(outcome.actions, [alarmMinute, alarmMinute + 1]);
  });

  it('blames an alias version that arrived while sweeps were missed', async () => {
    const outcome = await runService(LAMBDA, [buildDeploy(10, 'v2', 'errors')], {
      chaos: { outages: [{ of: 'dynamodb', at: '9m', for: '8m' }] },
    });
    expect(formatActions(outcome)).toEqual(['rollback v1']);
    expectMinutes(outcome.actions, [17, 19]);
  });
});

describe('a replaced candidate', () => {
  it.each([
    ['is confirmed on ECS, with a deploy every 8 minutes', {}, 8, /^rollback v[67]$/],
    ['is confirmed on an alias, with a deploy every 7 minutes', LAMBDA, 7, /^rollback v[67]$/],
    ['is confirmed with soak 30m, with a deploy every 20 minutes', { policy: { soak: '30m' } }, 20, /^rollback v6$/],
    ['is not confirmed if it served for under half of its soak', {}, 5, /^rollback v1$/],
    [
      "is not confirmed if it served for under the alarm's window plus a minute",
      { alarmLag: '8m' },
      9,
      /^rollback v1$/,
    ],
  ])('%s', async (_name, spec, intervalMinutes, expectedAction) => {
    const deploys = Array.from({ length: 7 }, (_, index) =>
      buildDeploy(10 + index * intervalMinutes, `v${index + 2}`, index === 6 ? 'errors' : 'healthy'),
    );
    expect(formatActions(await runService(spec, deploys))).toEqual([expect.stringMatching(expectedAction)]);
  });

  it('is not confirmed if the service fails before its soak ends', async () => {
    const outcome = await runService({ alarmLag: '1m' }, [buildDeploy(10, 'v2'), buildDeploy(18, 'v3', 'errors')]);
    expect(formatActions(outcome)).toEqual(['rollback v1']);
  });
});

describe('a failure of a confirmed release', () => {
  it.each([
    ['ECS, 50 minutes after its arrival', {}, 60, ['restart v2']],
    ['ECS, 5 hours after its arrival', {}, 310, ['restart v2']],
    ['an alias', LAMBDA, 60, []],
    ['8 hours after its arrival, with rollbackWindow 12h', { policy: { rollbackWindow: '12h' } }, 490, ['restart v2']],
  ])('gets at most one restart, then an approval request: %s', async (_name, spec, minute, expectedActions) => {
    const outcome = await runService(spec, [buildDeploy(10, 'v2'), buildOutage(minute, 60)], { duration: '10h' });
    expect(formatActions(outcome)).toEqual(expectedActions);
    expect(getApprovalRequests(outcome, 'confirmed_release')[0]).toMatchObject({ action: 'rollback', target: 'v1' });
    expectMinutes(getPages(outcome), [minute + 3, minute + 12]);
  });

  it.each([
    ['after rollbackWindow', {}, []],
    ['after a rollback to it', {}, [buildDeploy(420, 'v3', 'errors')]],
    ['after a revert to it', {}, [buildDeploy(400, 'v3'), buildDeploy(430, 'v2')]],
    ['after rollbackWindow 1h', { policy: { rollbackWindow: '1h' } }, [buildDeploy(360, 'v3')]],
  ])('is not attributed to the release %s', async (_name, spec, events) => {
    const outcome = await runService(spec, [buildDeploy(10, 'v2'), ...events, buildOutage(480, 60)], {
      duration: '10h',
    });
    expect(outcome.actions.filter(({ at }) => at > 480 * 60)).toMatchObject([
      { action: 'restart' },
      { action: 'restart' },
    ]);
    expect(getApprovalRequests(outcome, 'confirmed_release')).toEqual([]);
  });

  it('needs no approval request if the restart cures it', async () => {
    const outcome = await runService({}, [buildDeploy(10, 'v2'), buildHang(60)]);
    expect(formatActions(outcome)).toEqual(['restart v2']);
    expect(getPages(outcome)).toEqual([]);
  });

  it.each(KINDS)('revokes the release when the rollback is approved: %s', async (_name, spec) => {
    const outcome = await runService(spec, [
      buildDeploy(10, 'v2'),
      buildOutage(60, 16),
      buildEvent(75, { operator: 'approve' }),
      buildDeploy(120, 'v3', 'errors'),
    ]);
    expect(getRollbacks(outcome)).toMatchObject([{ at: 75 * 60, target: 'v1' }, { target: 'v1' }]);
  });
});

describe('a revert by someone else', () => {
  it.each([
    ['a confirmed ECS release', {}, 40, 43],
    ['a confirmed alias version', LAMBDA, 40, 43],
    ['a candidate that served for over half of its soak', {}, 19, 24],
  ])('sends a notice and revokes %s', async (_name, spec, revertMinute, deployMinute) => {
    const outcome = await runService(spec, [
      buildDeploy(10, 'v2'),
      buildDeploy(revertMinute, 'v1'),
      buildDeploy(deployMinute, 'v3', 'errors'),
    ]);
    expectMinutes(getNotices(outcome, 'reverted'), [revertMinute, revertMinute + 1]);
    expect(formatActions(outcome)).toEqual(['rollback v1']);
    expect(getPages(outcome)).toEqual([]);
  });

  it.each(KINDS)('is not undone by a failure that follows it: %s', async (_name, spec) => {
    const outcome = await runService(spec, [buildDeploy(10, 'v2'), buildDeploy(40, 'v1'), buildOutage(45, 30)]);
    expect(getRollbacks(outcome)).toEqual([]);
  });

  it("is reported when ECS's circuit breaker returns to a later release than the first", async () => {
    const outcome = await runService({ circuitBreaker: true }, [
      buildDeploy(10, 'v2'),
      buildDeploy(40, 'v3', 'crashes'),
    ]);
    expectMinutes(getNotices(outcome, 'reverted'), [41, 42]);
    expect(outcome.actions).toEqual([]);
    expect(outcome.services.api).toMatchObject({ release: 'v2', confirmed: 'v2' });
  });

  it('does not exclude a release that is shipped again and soaks', async () => {
    const outcome = await runService({}, [
      buildDeploy(10, 'v2'),
      buildDeploy(40, 'v1'),
      buildDeploy(70, 'v2'),
      buildDeploy(100, 'v3', 'errors'),
    ]);
    expect(formatActions(outcome)).toEqual(['rollback v2']);
    expectMinutes(getNotices(outcome, 'reverted'), [40, 41]);
  });
});

describe('a confirmed release that was replaced during its own failure', () => {
  it.each([
    ['crashes', []],
    ['errors', []],
    ['crashes', [buildEvent(55, { operator: 'approve' })]],
  ])(
    'is a rollback target only with an approval, for a successor with behaviour %s (%#)',
    async (behaviour, approvals) => {
      const outcome = await runService({ policy: { restart: 'never' } }, [
        buildOutage(10, 120),
        buildDeploy(40, 'v2', behaviour),
        ...approvals,
      ]);
      expect(getApprovalRequests(outcome, 'target_suspect')[0]).toMatchObject({ action: 'rollback', target: 'v1' });
      expect(getMinutes(getRollbacks(outcome))).toEqual(approvals.map(() => 55));
    },
  );
});

describe('a rollback that does not cure', () => {
  it.each([...KINDS, ['restartBudget 5', { policy: { restartBudget: 5 } }]])(
    'is followed by a page and no restart: %s',
    async (_name, spec) => {
      const outcome = await runService(spec, [buildDeploy(10, 'v2'), buildOutage(14, 120)]);
      expect(formatActions(outcome)).toEqual(['rollback v1']);
      expectMinutes(getPages(outcome), [22, 26]);
    },
  );

  it('does not prevent a restart in a later failure', async () => {
    const outcome = await runService({}, [buildDeploy(10, 'v2'), buildOutage(14, 30), buildHang(100)]);
    expect(formatActions(outcome)).toEqual(['rollback v1', 'restart v1']);
  });
});

describe('a migration hold', () => {
  const HOLD = buildEvent(9, { operator: 'hold-rollback' });

  it.each([
    ['an ECS candidate', {}, [buildDeploy(10, 'v2', 'errors')]],
    ['an alias candidate', LAMBDA, [buildDeploy(10, 'v2', 'errors')]],
    ['a candidate two days later', {}, [buildDeploy(2 * DAY_MINUTES, 'v2', 'errors')]],
    ['the second of two candidates', {}, [buildDeploy(10, 'v2'), buildDeploy(13, 'v3', 'errors')]],
    ['a recently confirmed release', {}, [buildDeploy(10, 'v2'), buildOutage(60, 60)]],
    [
      'a revoked release',
      {},
      [buildDeploy(10, 'v2'), buildEvent(60, { operator: 'revoke' }), buildEvent(61, { operator: 'rollback' })],
    ],
  ])('makes the rollback of %s need an approval', async (_name, spec, events) => {
    const outcome = await runService(spec, [HOLD, ...events], { duration: '50h' });
    expect(getRollbacks(outcome)).toEqual([]);
    expect(getApprovalRequests(outcome, 'rollback_held')[0]).toMatchObject({ action: 'rollback', target: 'v1' });
  });

  it('permits the rollback once it is approved', async () => {
    const outcome = await runService({}, [
      HOLD,
      buildDeploy(10, 'v2', 'errors'),
      buildEvent(25, { operator: 'approve' }),
    ]);
    expect(outcome.actions).toMatchObject([{ at: 25 * 60, action: 'rollback', target: 'v1' }]);
  });

  it('does not affect a rollback between two later releases', async () => {
    expect(formatActions(await runService({}, [HOLD, buildDeploy(10, 'v2'), buildDeploy(60, 'v3', 'errors')]))).toEqual(
      ['rollback v2'],
    );
  });
});

describe('a transient cause', () => {
  const THROTTLING = { duration: '2h', chaos: { throttle: 0.8, until: '40m' } };

  it.each(SEEDS)('throttling does not prevent the rollback of an alias, with seed %i', async (seed) => {
    const outcome = await runService(LAMBDA, [buildDeploy(10, 'v2', 'errors')], THROTTLING, seed);
    expect(formatActions(outcome)).toEqual(['rollback v1']);
    expectMinutes(outcome.actions, [13, 46]);
  });

  it.each(SEEDS)('a throttled restart does not spend restartBudget 1, with seed %i', async (seed) => {
    const outcome = await runService({ policy: { restartBudget: 1 } }, [buildHang(10)], THROTTLING, seed);
    expect(formatActions(outcome)).toEqual(['restart v1']);
    expectMinutes(outcome.actions, [13, 46]);
  });

  it.each([14, 20, 90])('alias weights delay the rollback until they clear at minute %i', async (minute) => {
    const outcome = await runService(LAMBDA, [
      buildDeploy(10, 'v2', 'errors'),
      buildEvent(11, { weighted: true }),
      buildEvent(minute, { weighted: false }),
    ]);
    expect(formatActions(outcome)).toEqual(['rollback v1']);
    expectMinutes(outcome.actions, [minute, minute + 2]);
  });
});

describe('release history without a policy', () => {
  it.each([
    ['is kept for an hour on an alias', LAMBDA, 60, ['v2']],
    ['is kept for 6 days', {}, 6 * DAY_MINUTES, ['v2']],
    ['is discarded after 7 days', {}, 8 * DAY_MINUTES, []],
  ])('%s', async (_name, spec, absenceMinutes, expectedTargets) => {
    const restoreMinute = 40 + absenceMinutes;
    const events = [
      buildDeploy(10, 'v2'),
      buildEvent(40, { protected: false }),
      buildEvent(restoreMinute, { protected: true }),
      buildDeploy(restoreMinute + 2, 'v3', 'errors'),
    ];
    const outcome = await runService(spec, events, { duration: `${restoreMinute + 60}m` });
    expect(getRollbacks(outcome).map(({ target }) => target)).toEqual(expectedTargets);
  });

  it('gives the failures before and after the absence different keys', async () => {
    const outcome = await runService({}, [
      buildHang(10),
      buildEvent(30, { protected: false }),
      buildEvent(35, { protected: true }),
      buildHang(60),
    ]);
    const keys = getNotices(outcome, 'acted').map(({ key }) => key);
    expect(keys).toHaveLength(2);
    expect(keys[1]).not.toBe(keys[0]);
  });
});

describe('a bad release soon after a recovery', () => {
  it.each([
    ['an alias', LAMBDA, [buildOutage(10, 2), buildDeploy(16, 'v2', 'errors')], ['rollback v1']],
    ['ECS', {}, [buildHang(10), buildDeploy(21, 'v2', 'crashes')], ['restart v1', 'rollback v1']],
  ])('is rolled back without an approval on %s', async (_name, spec, events, expected) => {
    expect(formatActions(await runService(spec, events))).toEqual(expected);
  });
});

describe('a bad release that is deployed again', () => {
  it('is rolled back to the last confirmed release, although its version number is lower', async () => {
    const events = [buildDeploy(10, '2', 'errors'), buildDeploy(30, '3'), buildDeploy(90, '2')];
    expect(formatActions(await runService({ ...LAMBDA, release: '1' }, events))).toEqual(['rollback 1', 'rollback 3']);
  });

  it('is no revert after a rollback past it', async () => {
    const events = [buildDeploy(10, 'v2', 'errors'), buildDeploy(13, 'v3', 'errors'), buildDeploy(60, 'v2')];
    expect(formatActions(await runService({}, events))).toEqual(['rollback v1', 'rollback v1']);
  });
});

it('a hotfix for a crashing release is not rolled back when the alarm fires late', async () => {
  const outcome = await runService({}, [buildDeploy(10, 'v2', 'crashes'), { at: '650s', deploy: 'v3' }]);
  expect([outcome.actions, outcome.services.api.confirmed]).toEqual([[], 'v3']);
});
