import { describe, expect, it } from 'vitest';
import { getNextPage, recordUnhealthyPeriod } from '../../../lib/core/reconcile/page-timing.ts';
import { updatePaging } from '../../../lib/core/reconcile/paging.ts';
import {
  APPROVAL_POLICY,
  approveLatest,
  createCandidate,
  createFailingCandidate,
  createFailingService,
  createServiceInBackoff,
  NO_PLAYBOOK_POLICY,
  NO_RESTART_POLICY,
  pauseIndefinitely,
  rejectLatest,
  reportCrash,
} from './incident-fixtures.ts';
import {
  clearAlarm,
  createAlarm,
  createHarness,
  createPolicy,
  deployRelease,
  fireAlarm,
  LAMBDA_POLICY,
  proposeAs,
  toTime,
  UNWEIGHTED,
  WEIGHTED,
} from './reconcile-harness.ts';

const getPages = (harness) => harness.getTranscript('paged');
const MINUTE_MS = 60_000;

describe('getNextPage: the deadline', () => {
  it.each([
    ['the playbook is off', NO_PLAYBOOK_POLICY, {}],
    ['an external rollout is unfinished', {}, deployRelease('v2', 0.5, 'IN_PROGRESS')],
    ['the alias is weighted', LAMBDA_POLICY, WEIGHTED],
  ])('pages one sweep before 15 minutes while %s, and does not escalate', (_, policy, changes) => {
    const harness = createHarness({ policy })
      .observe(1, { ...fireAlarm(0), ...changes })
      .observe(13.99)
      .observe(14)
      .observe(15);
    expect(harness.getTranscript('paged', 'escalated')).toEqual(['14 paged deadline [PAGE failing]']);
  });

  it('runs a held action after the page', () => {
    const harness = createCandidate()
      .observe(3, { ...fireAlarm(2), ...WEIGHTED })
      .observe(16)
      .clearTranscript();
    expect(harness.observe(20, UNWEIGHTED).transcript).toEqual(['20 decision triage allow rollback v1 [acted]']);
  });

  it.each([
    [NO_RESTART_POLICY, '1 paged escalated [PAGE escalated]'],
    [APPROVAL_POLICY, '1 paged approval [PAGE confirm]'],
  ])('pages at once under policy %j', (policy, expected) => {
    expect(getPages(createFailingService(policy))).toEqual([expected]);
  });

  it('does not page early for a tainted approval request', () => {
    const harness = createFailingService(NO_PLAYBOOK_POLICY)
      .runStep(2, proposeAs('agent', 'restart', 'v1'))
      .observe(3)
      .observe(14);
    expect(getPages(harness)).toEqual(['14 paged deadline [PAGE failing]']);
  });

  it('pages at once for an escalation during a pause', () => {
    const harness = createHarness().runStep(0, pauseIndefinitely).observe(1, reportCrash(0, 'v1'));
    expect(getPages(harness)).toEqual(['1 paged escalated [PAGE escalated]']);
  });
});

describe('getNextPage: running actions', () => {
  it('postpones the page until an unfinished rollout is 15 minutes old', () => {
    const harness = createFailingService()
      .observe(2, deployRelease('v1', 2, 'IN_PROGRESS'))
      .observe(15.99)
      .observe(16);
    expect(getPages(harness)).toEqual(['16 paged deadline [PAGE failing]']);
  });

  it.each([
    ['enforce', deployRelease('v1', 1)],
    ['shadow', {}],
  ])('postpones the page until verification ends in %s mode', (mode, changes) => {
    const harness = createFailingService({ mode, verify: '30m', restartBudget: 1 })
      .observe(1, changes)
      .observe(30.99)
      .observe(31);
    expect(getPages(harness)).toEqual(['31 paged escalated [PAGE escalated]']);
  });

  it('postpones the page for a first action that starts after the deadline', () => {
    expect(getPages(createHarness().observe(20, fireAlarm(0)).observe(22))).toEqual([]);
  });

  it.each([
    [14, []],
    [14.01, ['14.01 paged deadline [PAGE failing]']],
  ])('for a second action at minute %d, sends %j', (minute, expected) => {
    const harness = createFailingService().observe(2, deployRelease('v1', 2)).observe(minute);
    expect(harness.actionRequests).toHaveLength(2);
    expect(getPages(harness)).toEqual(expected);
  });

  it('limits the postponement for an action in flight to 15 minutes', () => {
    const harness = createFailingService().runStep(2, (context) => getNextPage(context, context.state.incident));
    expect(harness.result).toEqual({ reason: 'deadline', dueAt: toTime(16), deadline: toTime(16) });
  });

  it.each([
    [15, {}, ['31 decision triage allow restart v1 [acted]']],
    [15.01, {}, ['31 decision triage allow restart v1', '31 paged slow_rollout [PAGE acted]']],
    [15.01, { mode: 'shadow' }, ['31 decision triage allow restart v1 shadow [shadow]']],
    [15.01, NO_PLAYBOOK_POLICY, []],
  ])('after a rollout of %d minutes under policy %j, records %j', (rolloutMinutes, policy, expected) => {
    const harness = createHarness({ policy })
      .observe(0, deployRelease('v1', 0, 'IN_PROGRESS'))
      .observe(rolloutMinutes, { rolloutPhase: 'COMPLETED' })
      .observe(31, fireAlarm(30));
    expect(harness.getTranscript('decision', 'paged')).toEqual(expected);
  });
});

describe('getNextPage: backoff', () => {
  it.each([
    [NO_RESTART_POLICY, '120 paged escalated [PAGE escalated]'],
    [APPROVAL_POLICY, '120 paged approval [PAGE confirm]'],
  ])('delays the next failure for 20 minutes under policy %j', (policy, expected) => {
    expect(getPages(createServiceInBackoff(policy).observe(100, fireAlarm(100)).observe(119.99).observe(120))).toEqual([
      expected,
    ]);
  });

  it('delays the deadline too', () => {
    const harness = createFailingService(NO_PLAYBOOK_POLICY)
      .observe(14)
      .observe(15, clearAlarm(15))
      .observe(20)
      .clearTranscript();
    expect(getPages(harness.observe(100, fireAlarm(100)).observe(119.99).observe(120))).toEqual([
      '120 paged deadline [PAGE failing]',
    ]);
  });

  it('restarts the 20 minutes after a break', () => {
    const harness = createServiceInBackoff()
      .observe(100, fireAlarm(100))
      .observe(110, clearAlarm(110))
      .observe(112, fireAlarm(112));
    expect(getPages(harness.observe(131.99).observe(132))).toEqual(['132 paged escalated [PAGE escalated]']);
  });

  it('ends 24 hours after the page', () => {
    const harness = createServiceInBackoff().observe(1440.99, fireAlarm(1440)).observe(1441);
    expect(getPages(harness)).toEqual(['1441 paged escalated [PAGE escalated]']);
  });

  it('ends when a new release arrives', () => {
    const harness = createServiceInBackoff(APPROVAL_POLICY)
      .observe(50, deployRelease('v2', 50))
      .observe(52, fireAlarm(52));
    expect(getPages(harness)).toEqual(['52 paged approval [PAGE confirm]']);
  });

  it('keeps the 20 minutes for an approval request during a pause', () => {
    const harness = createServiceInBackoff(APPROVAL_POLICY)
      .observe(100, fireAlarm(100))
      .runStep(101, pauseIndefinitely);
    harness.runStep(102, (context) => getNextPage(context, context.state.incident));
    expect(harness.result).toEqual({ reason: 'approval', dueAt: toTime(120), deadline: toTime(120) });
  });

  it('pages at the deadline, and not at once, after a rejection', () => {
    const harness = createServiceInBackoff(APPROVAL_POLICY).observe(100, fireAlarm(100)).runStep(101, rejectLatest);
    expect(getPages(harness.observe(119.99).observe(120))).toEqual(['120 paged deadline [PAGE escalated]']);
  });

  // `escalateIncident` keeps the cause `rejected`, which does not page, and the pause removes the deadline.
  it('pages after 29 minutes of a pause that follows a rejection', () => {
    const harness = createServiceInBackoff(APPROVAL_POLICY)
      .observe(100, fireAlarm(100))
      .runStep(101, rejectLatest)
      .runStep(102, pauseIndefinitely);
    expect(getPages(harness.observe(129))).toHaveLength(1);
  });
});

describe('getNextPage: intermittent failures', () => {
  /** From `firstMinute`, the alarm fires for 15 minutes in every 25. */
  function flapAlarm(harness, firstMinute, cycleCount) {
    for (let minute = firstMinute; minute < firstMinute + 25 * cycleCount; minute += 25)
      harness
        .observe(minute, fireAlarm(minute))
        .observe(minute + 15, clearAlarm(minute + 15))
        .observe(minute + 20);
    return harness;
  }

  it('pages at 90 minutes of ill health in 3 hours', () => {
    const harness = flapAlarm(createServiceInBackoff(), 200, 5)
      .observe(325, fireAlarm(325))
      .observe(339.99)
      .observe(340);
    expect(getPages(harness)).toEqual(['340 paged intermittent [PAGE escalated]']);
  });

  it('pages at most once in 3 hours', () => {
    const harness = flapAlarm(createServiceInBackoff(), 25, 6)
      .observe(175, fireAlarm(175))
      .observe(180.99)
      .observe(181);
    expect(getPages(harness)).toEqual(['181 paged intermittent [PAGE escalated]']);
  });

  it.each([
    ['inside the window', [[190, 80]], 'intermittent'],
    ['too short', [[190, 79.99]], 'deadline'],
    ['partly outside the window', [[110, 100]], 'intermittent'],
    ['mostly outside the window', [[109.99, 100]], 'deadline'],
    [
      'preceded by an expired period',
      [
        [10, 5],
        [190, 80],
      ],
      'intermittent',
    ],
  ])('adds 10 current minutes to a period that is %s', (_, periods, expected) => {
    const harness = createHarness({ policy: NO_PLAYBOOK_POLICY }).observe(200, fireAlarm(200));
    harness.state.unhealthyPeriods = periods.map(([endMinute, minutes]) => ({
      endedAt: toTime(endMinute),
      durationMs: minutes * MINUTE_MS,
    }));
    expect(harness.runStep(210, (context) => getNextPage(context, context.state.incident)).result.reason).toBe(
      expected,
    );
  });

  it('does not report one long failure as intermittent', () => {
    expect(getPages(createHarness({ policy: NO_PLAYBOOK_POLICY }).observe(100, fireAlarm(0)))).toEqual([
      '100 paged deadline [PAGE failing]',
    ]);
  });
});

describe('recordUnhealthyPeriod', () => {
  const getPeriods = ({ state }) =>
    state.unhealthyPeriods.map(({ endedAt, durationMs }) => [
      (endedAt - toTime(0)) / MINUTE_MS,
      durationMs / MINUTE_MS,
    ]);

  it.each([
    ['a short period that paged', NO_RESTART_POLICY, {}, 19.5, [[19.5, 19.5]]],
    ['a long period that paged', NO_RESTART_POLICY, {}, 20, []],
    ['a long period that did not page', NO_PLAYBOOK_POLICY, {}, 20, [[20, 20]]],
    ['a silenced period', NO_PLAYBOOK_POLICY, { suppressed: true }, 5, []],
  ])('handles %s', (_, policy, alarm, endMinute, expected) => {
    const harness = createHarness({ policy })
      .observe(1, fireAlarm(0, alarm))
      .observe(endMinute, clearAlarm(endMinute))
      .observe(endMinute + 1);
    expect(getPeriods(harness)).toEqual(expected);
  });

  it.each([
    [
      5.5,
      [
        [1, 1],
        [5.5, 2],
      ],
    ],
    [
      6,
      [
        [1, 1],
        [4, 1],
        [6, 1],
      ],
    ],
    [
      180.5,
      [
        [1, 1],
        [4, 1],
        [180.5, 1],
      ],
    ],
    [
      181,
      [
        [4, 1],
        [181, 1],
      ],
    ],
  ])('merges and expires entries for a period that ends at minute %d', (lastMinute, expected) => {
    const { state } = createHarness();
    for (const minute of [1, 4, lastMinute])
      recordUnhealthyPeriod(
        state,
        { unhealthySince: toTime(minute - 1), heldNoticeAt: null, page: null },
        toTime(minute),
      );
    expect(getPeriods({ state })).toEqual(expected);
  });
});

describe('getNextPage: after the first page', () => {
  const createPagedService = () => createFailingService(NO_RESTART_POLICY).clearTranscript();
  const fireSecondAlarm = (minute, overrides = {}) => ({
    alarms: [createAlarm('ALARM', 0), createAlarm('ALARM', minute, { name: 'slow', ...overrides })],
  });

  it('reminds every 24 hours', () => {
    expect(getPages(createPagedService().observe(1440.99).observe(1441).observe(2880.99).observe(2881))).toEqual([
      '1441 paged reminder [PAGE escalated]',
      '2881 paged reminder [PAGE escalated]',
    ]);
  });

  it.each([
    [60.99, {}, []],
    [61, {}, ['62 paged new_alarm [PAGE escalated]']],
    [61, { actionsEnabled: false }, []],
  ])('for another alarm at minute %d with %j, sends %j', (minute, overrides, expected) => {
    expect(getPages(createPagedService().observe(62, fireSecondAlarm(minute, overrides)).observe(63))).toEqual(
      expected,
    );
  });

  it.each([
    [1, 53],
    [30, 31],
  ])(
    'for ill health that resumes at minute 11, with an alarm window of %d minutes, pages at minute %d',
    (window, minute) => {
      const harness = createPagedService()
        .observe(10, clearAlarm(10))
        .observe(11, fireAlarm(11, { window: window * 60_000 }))
        .observe(minute - 0.01)
        .observe(minute)
        .observe(200);
      expect(getPages(harness)).toEqual([`${minute} paged resumed [PAGE escalated]`]);
    },
  );

  it.each([
    [1398.99, 'resumed'],
    [1399, 'reminder'],
  ])('for ill health that resumes at minute %d, sends the earlier page: %s', (minute, reason) => {
    const harness = createPagedService().observe(1397, clearAlarm(1397)).observe(1399, fireAlarm(minute)).observe(1441);
    expect(getPages(harness)).toEqual([`1441 paged ${reason} [PAGE escalated]`]);
  });

  it('sends a notice and no page for a deployment that does not cure', () => {
    const harness = createPagedService().observe(10, deployRelease('v2', 10)).observe(15);
    expect(harness.getTranscript('decision', 'paged')).toEqual([
      '15 decision triage confirm rollback v1 predates_release+target_suspect [confirm]',
    ]);
  });
});

describe('getNextPage: a release that is deployed again after its rollback', () => {
  function redeployRelease(release, policyChanges = {}) {
    const harness = createFailingCandidate()
      .observe(4, { ...deployRelease('v1', 4), ...clearAlarm(4) })
      .observe(9);
    harness.policy = createPolicy(policyChanges);
    return harness.observe(20, deployRelease(release, 20)).clearTranscript().observe(22, fireAlarm(22));
  }

  it('pages instead of sending the notice, and again if the rollback is ineffective', () => {
    const harness = redeployRelease('v2').observe(23, deployRelease('v1', 23)).observe(27.99).observe(28);
    expect(harness.getTranscript('decision', 'paged')).toEqual([
      '22 decision triage allow rollback v1',
      '22 paged redeployed [PAGE acted]',
      '28 paged escalated [PAGE escalated]',
    ]);
  });

  it.each([
    ['another release', 'v3', {}],
    ['shadow mode', 'v2', { mode: 'shadow' }],
    ['a restart', 'v2', { restartsBeforeRollback: 1 }],
  ])('does not page for %s', (_, release, policy) => {
    const harness = redeployRelease(release, policy);
    expect([harness.getEvents('decision')[0].decision, getPages(harness)]).toEqual(['allow', []]);
  });

  it('pages with the escalation if the rollback is denied', () => {
    expect(getPages(redeployRelease('v2', { rollback: 'never' }))).toEqual(['22 paged escalated [PAGE escalated]']);
  });

  it('does not page for a rollback that an operator approved', () => {
    const harness = redeployRelease('v2', NO_PLAYBOOK_POLICY)
      .runStep(23, proposeAs('agent', 'rollback', 'v1'))
      .runStep(24, (context) => {
        approveLatest(context);
        updatePaging(context);
      });
    expect([harness.actionRequests.length, getPages(harness)]).toEqual([1, []]);
  });

  it('keeps a queued page due after the reconciliation that rolled back', () => {
    const harness = createFailingCandidate();
    harness.state.incident.queuedPage = { at: toTime(3), reason: 'redeployed', deadline: toTime(3) };
    expect(harness.runStep(4, (context) => getNextPage(context, context.state.incident)).result).toEqual({
      reason: 'redeployed',
      dueAt: toTime(4),
      deadline: toTime(4),
    });
  });
});
