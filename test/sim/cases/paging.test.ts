import { describe, expect, it } from 'vitest';
import {
  buildDeploy,
  buildEvent,
  buildHang,
  buildNames,
  buildOutage,
  expectMinutes,
  formatActions,
  getMinutes,
  getNotices,
  getPages,
  getPagesNaming,
  getRollbacks,
  runFleet,
  runService,
  SEEDS,
} from './harness.ts';

const LAMBDA = { kind: 'lambda' };
const DAY_MINUTES = 24 * 60;

/** A redeployment at 0:12 may be the fix, so it holds the playbook's restart for `rollout` and `verify`, until 0:36. */
const SLOW_SERVICE = { rollout: '14m', policy: { verify: '10m' } };
const REDEPLOYMENT = buildDeploy(12, 'v1');

describe('one page for each failure', () => {
  it.each([
    ['an ECS service', {}],
    ['an alias', LAMBDA],
    ['a service whose restart needs an approval', { policy: { restart: 'confirm' } }],
  ])('pages once and reminds daily for %s', async (_name, spec) => {
    const pages = getPagesNaming(await runService(spec, [buildOutage(10, 3000)], { duration: '52h' }), 'api');
    const [first] = getMinutes(pages);
    expectMinutes(
      pages,
      [13, 35],
      [first + DAY_MINUTES - 1, first + DAY_MINUTES + 2],
      [first + 2 * DAY_MINUTES - 2, first + 2 * DAY_MINUTES + 4],
    );
  });

  it.each([
    ['a hang', {}, buildHang(10), 'restart v1'],
    ['a release with errors', {}, buildDeploy(10, 'v2', 'errors'), 'rollback v1'],
    ['a release that crashes', {}, buildDeploy(10, 'v2', 'crashes'), 'rollback v1'],
    ['an alias version with errors', LAMBDA, buildDeploy(10, 'v2', 'errors'), 'rollback v1'],
  ])('does not page when it cures %s', async (_name, spec, event, expectedAction) => {
    const outcome = await runService(spec, [event]);
    expect(formatActions(outcome)).toEqual([expectedAction]);
    expect(getPages(outcome)).toEqual([]);
  });

  it.each([3, 4, 7])('ends a cured failure although a deploy follows every %i minutes', async (intervalMinutes) => {
    const deploys = Array.from({ length: 12 }, (_, index) =>
      buildDeploy(21 + index * intervalMinutes, `v${index + 2}`),
    );
    const outcome = await runService({}, [buildHang(10), ...deploys]);
    expect(getPages(outcome)).toEqual([]);
    expectMinutes(getNotices(outcome, 'healed'), [20, 25]);
  });
});

describe('the page deadline', () => {
  it.each([
    ['an alias with alarmLag 1m', { ...LAMBDA, alarmLag: '1m' }, 11],
    ['an alias with alarmLag 5m', { ...LAMBDA, alarmLag: '5m' }, 15],
    ['restart: never', { policy: { restart: 'never' } }, 13],
    ['restartBudget: 0', { policy: { restartBudget: 0 } }, 13],
    ['restart: confirm', { policy: { restart: 'confirm' } }, 13],
  ])('pages at the alarm when no unattended action exists: %s', async (_name, spec, alarmMinute) => {
    expectMinutes(getPagesNaming(await runService(spec, [buildOutage(10, 120)]), 'api'), [
      alarmMinute,
      alarmMinute + 1,
    ]);
  });

  it('pages within 15 minutes of the alarm with playbook: false', async () => {
    expectMinutes(getPages(await runService({ policy: { playbook: false } }, [buildHang(10)])), [13, 28]);
  });

  it("pages while another's rollout holds the restart, and restarts when the hold ends", async () => {
    const outcome = await runService(SLOW_SERVICE, [buildOutage(10, 120), REDEPLOYMENT]);
    expectMinutes(getPages(outcome), [13, 28]);
    expectMinutes(outcome.actions.slice(0, 1), [36, 38]);
  });

  it('pages while alias weights hold the rollback, and rolls back when they clear', async () => {
    const outcome = await runService(LAMBDA, [
      buildDeploy(10, 'v2', 'errors'),
      buildEvent(10, { weighted: true }),
      buildEvent(60, { weighted: false }),
    ]);
    expectMinutes(getPages(outcome), [13, 28]);
    expectMinutes(getRollbacks(outcome), [60, 62]);
  });
});

describe('a running action', () => {
  it.each([
    ['rollout 14m', { rollout: '14m' }],
    ['alarmLag 20m', { alarmLag: '20m' }],
    ['alarmLag 1h', { alarmLag: '1h' }],
  ])('postpones the page until it has cured the failure: %s', async (_name, spec) => {
    const outcome = await runService(spec, [buildHang(10)], { duration: '4h' });
    expect(formatActions(outcome)).toEqual(['restart v1']);
    expect(getPages(outcome)).toEqual([]);
  });

  it.each([
    ['rollout 14m', { rollout: '14m', policy: { restartBudget: 1 } }, 32],
    ['verify 30m', { policy: { restartBudget: 1, verify: '30m' } }, 45],
  ])('postpones the page only until its timeout: %s', async (_name, spec, timeoutMinute) => {
    expectMinutes(getPages(await runService(spec, [buildOutage(10, 120)])), [timeoutMinute, timeoutMinute + 2]);
  });

  it('does not let a large restartBudget postpone the page indefinitely', async () => {
    expectMinutes(getPages(await runService({ policy: { restartBudget: 12 } }, [buildOutage(10, 150)])), [13, 37]);
  });

  it('pages at its start if the previous rollout took over 15 minutes', async () => {
    const outcome = await runService({ rollout: '25m' }, [buildDeploy(10, 'v2'), buildHang(480)], { duration: '10h' });
    expectMinutes(outcome.actions, [483, 483]);
    expectMinutes(getPages(outcome), [483, 484]);
  });
});

describe('backoff after a page', () => {
  it.each([
    ['a 10-minute failure does not page', [buildOutage(60, 10)], []],
    ['a lasting failure pages after 20 minutes', [buildOutage(60, 120)], [[80, 84]]],
    ['a lasting failure 20 hours later pages after 20 minutes', [buildOutage(1200, 120)], [[1220, 1224]]],
    [
      'each lasting failure pages',
      [buildOutage(60, 46), buildOutage(200, 46), buildOutage(340, 46)],
      [
        [80, 84],
        [220, 224],
        [360, 364],
      ],
    ],
    ['a new release ends it', [buildDeploy(40, 'v2'), buildOutage(600, 10)], [[603, 604]]],
    ['24 hours end it', [buildOutage(1500, 10)], [[1503, 1504]]],
  ])('%s', async (_name, events, expectedRanges) => {
    const outcome = await runService(LAMBDA, [buildOutage(10, 10), ...events], { duration: '26h' });
    expectMinutes(getPages(outcome), [13, 14], ...expectedRanges);
  });

  const runIntermittentFailures = (outageMinutes, periodMinutes) =>
    runService(
      LAMBDA,
      Array.from({ length: 600 / periodMinutes }, (_, index) => buildOutage(10 + index * periodMinutes, outageMinutes)),
      { duration: '11h' },
    );

  it.each([
    [12, 20],
    [16, 24],
  ])('pages at most once in 3 hours for failures of %i minutes in every %i', async (outageMinutes, periodMinutes) => {
    const minutes = getMinutes(getPages(await runIntermittentFailures(outageMinutes, periodMinutes)));
    expect(minutes.length).toBeGreaterThanOrEqual(3);
    expect(minutes[1]).toBeLessThanOrEqual(13 + 180 + periodMinutes);
    for (let index = 2; index < minutes.length; index++)
      expect(minutes[index] - minutes[index - 1]).toBeGreaterThanOrEqual(180);
  });

  it.each([
    [5, 30],
    [8, 20],
  ])('pages only once for failures of %i minutes in every %i', async (outageMinutes, periodMinutes) => {
    expectMinutes(getPages(await runIntermittentFailures(outageMinutes, periodMinutes)), [13, 14]);
  });
});

describe('merged pages', () => {
  it.each([
    ['40 aliases at once', 40, 0, {}, 5],
    ['20 aliases, 15 seconds apart', 20, 15, {}, 8],
    ['10 aliases with storm.services 1', 10, 0, { storm: { services: 1 } }, 3],
  ])(
    'name each service once, within its deadline: %s',
    async (_name, count, intervalSeconds, overrides, maxPageCount) => {
      const getStartSeconds = (index) => 600 + index * intervalSeconds;
      const outcome = await runFleet(
        count,
        LAMBDA,
        (index) => [{ at: `${getStartSeconds(index)}s`, fault: 'dependency', for: '1h' }],
        { duration: '90m', ...overrides },
      );
      expect(getPages(outcome).length).toBeLessThanOrEqual(maxPageCount);
      for (const [index, name] of buildNames(count).entries()) {
        const alarmMinute = getStartSeconds(index) / 60 + 3;
        expectMinutes(getPagesNaming(outcome, name), [alarmMinute, alarmMinute + 15]);
      }
    },
  );

  it('do not delay failures that are further apart than storm.window', async () => {
    const outcome = await runFleet(5, LAMBDA, (index) => [buildOutage(10 + 12 * index, 60)]);
    expectMinutes(getPages(outcome), [13, 14], [25, 26], [37, 38], [49, 50], [61, 62]);
  });
});

describe('later events in a failure', () => {
  it.each([
    ['deploys to an alias', LAMBDA, [buildDeploy(40, 'v2'), buildDeploy(100, 'v3')]],
    ['an expired approval request', { policy: { restart: 'confirm' } }, []],
    ['a new approval request', { policy: { restart: 'confirm' } }, [buildDeploy(60, 'v2')]],
    [
      'an approved restart that does not cure',
      { policy: { restart: 'confirm' } },
      [buildEvent(20, { operator: 'approve' })],
    ],
    [
      'an alarm that fires again for 35 minutes',
      LAMBDA,
      [buildEvent(116, { alarm: 'OK' }), buildEvent(118, { alarm: 'auto' })],
    ],
  ])("are notices under the page's key: %s", async (_name, spec, events) => {
    const outcome = await runService(spec, [buildOutage(10, 140), ...events]);
    expectMinutes(getPages(outcome), [13, 14]);
    const keys = outcome.notices.filter(({ kind }) => kind !== 'warning').map(({ key }) => key);
    expect(keys.length).toBeGreaterThan(1);
    expect(new Set(keys).size).toBe(1);
  });

  it.each(['1m', '3m', '10m'])(
    'page again before an outage after a brief recovery lasts 45 minutes, with alarmLag %s',
    async (alarmLag) => {
      const outcome = await runService({ ...LAMBDA, alarmLag }, [buildOutage(10, 20), buildOutage(33, 100)]);
      expectMinutes(getPages(outcome), [11, 21], [75, 78]);
    },
  );
});

describe('a page that is due while the service is healthy', () => {
  it.each([
    ['is not sent if the failure ends', [], []],
    ['is sent when the failure resumes', [buildOutage(30, 60)], [[33, 34]]],
  ])('%s', async (_name, events, expectedRanges) => {
    const outcome = await runService(SLOW_SERVICE, [buildOutage(10, 13), REDEPLOYMENT, ...events]);
    expectMinutes(getPages(outcome), ...expectedRanges);
  });
});

describe('an AWS error', () => {
  const runDependencyOutage = (dependency, duration) =>
    runService({}, [buildDeploy(10, 'v2')], {
      duration: '2h',
      chaos: { outages: [{ of: dependency, at: '10m', for: duration }] },
    });

  it.each([
    ['dynamodb', '1m'],
    ['dynamodb', '2m'],
    ['s3', '2m'],
  ])('does not page when %s is down for %s', async (dependency, duration) => {
    expect(getPages(await runDependencyOutage(dependency, duration))).toEqual([]);
  });

  it.each(['10m', '90m'])('pages once, after 3 minutes, when dynamodb is down for %s', async (duration) => {
    const pages = getPages(await runDependencyOutage('dynamodb', duration));
    expectMinutes(pages, [13, 16]);
    expect(pages[0].kind).toBe('failed');
  });

  it.each(SEEDS)('does not page for occasional throttling and lost replies, with seed %i', async (seed) => {
    const outcome = await runService(
      {},
      [buildDeploy(10, 'v2')],
      { duration: '90m', chaos: { throttle: 0.05, lose: 0.03, until: '1h' } },
      seed,
    );
    expect(getPages(outcome)).toEqual([]);
  });
});

describe('silenced alarms and pauses', () => {
  it.each([
    ['muted', {}],
    ['suppressed', {}],
    ['disabled', LAMBDA],
  ])('sends a daily held notice and no page for a %s alarm', async (silence, spec) => {
    const outcome = await runService(spec, [buildEvent(5, { silence }), buildOutage(10, 3000)], { duration: '50h' });
    expect(outcome.actions).toEqual([]);
    expect(getPages(outcome)).toEqual([]);
    expectMinutes(getNotices(outcome, 'held'), [13, 14], [1452, 1456], [2891, 2898]);
  });

  it('pages once the alarm is no longer muted', async () => {
    const outcome = await runService(LAMBDA, [
      buildEvent(5, { silence: 'muted' }),
      buildOutage(10, 160),
      buildEvent(60, { silence: 'none' }),
    ]);
    expectMinutes(getPages(outcome), [60, 75]);
  });

  it('pages 30 minutes after the alarm during a pause', async () => {
    const outcome = await runService({}, [buildEvent(5, { operator: 'pause' }), buildHang(10)]);
    expect(outcome.actions).toEqual([]);
    expectMinutes(getPages(outcome), [42, 44]);
  });
});

describe('a crash loop on a confirmed release', () => {
  it.each([
    ['exit-1 every minute', { alarm: false }, 'exit-1', 60, [[12, 27]]],
    ['a failed health check every 2 minutes', { alarm: false }, 'health-check', 120, [[14, 29]]],
    ['exit-1 every minute, with an alarm in OK', {}, 'exit-1', 60, [[12, 27]]],
    ['exit-1 every 30 seconds, with 20 tasks', { tasks: 20 }, 'exit-1', 30, [[14.5, 30]]],
    ['exit-1 every 2 minutes, with 20 tasks', { tasks: 20 }, 'exit-1', 120, []],
    ['exit-1 every 6 minutes', { alarm: false }, 'exit-1', 360, []],
    ['exit-0 every minute', { alarm: false }, 'exit-0', 60, []],
    ['a Spot interruption every minute', { alarm: false }, 'spot', 60, []],
  ])(
    'is never restarted, and pages only at the exit threshold: %s',
    async (_name, spec, stop, intervalSeconds, expectedRanges) => {
      const events = Array.from({ length: 3600 / intervalSeconds }, (_, index) => ({
        at: `${600 + index * intervalSeconds}s`,
        stop,
      }));
      const outcome = await runService(spec, events, { duration: '2h' });
      expect(outcome.actions).toEqual([]);
      expectMinutes(getPages(outcome), ...expectedRanges);
    },
  );
});

it('a second rollback from one release pages once, although it starts after the deadline', async () => {
  const events = [buildDeploy(10, 'v2', 'errors'), buildDeploy(28, 'v2')];
  const outcome = await runService({ policy: { verify: '15m' } }, events);
  expect([outcome.actions.length, getPages(outcome).map(({ kind }) => kind)]).toEqual([2, ['acted']]);
});
