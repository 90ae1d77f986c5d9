import { describe, expect, it } from 'vitest';
import { closeIncident, escalateIncident } from '../../../lib/core/reconcile/incident.ts';
import { pauseService } from '../../../lib/core/reconcile/operator-commands.ts';
import {
  createCandidate,
  createFailingCandidate,
  createFailingService,
  createPause,
  NO_PLAYBOOK_POLICY,
  NO_RESTART_POLICY,
  pauseIndefinitely,
  reportCrash,
  reportStops,
} from './incident-fixtures.ts';
import {
  clearAlarm,
  createAlarm,
  createHarness,
  createInstanceFailure,
  deployRelease,
  fireAlarm,
  proposeAs,
  toTime,
} from './reconcile-harness.ts';

const toIso = (minute) => new Date(toTime(minute)).toISOString();
const createUnmanagedFailure = () => createFailingService(NO_PLAYBOOK_POLICY);

describe('updateIncident: opening', () => {
  it('opens at the earliest firing alarm, and lists only the firing alarms', () => {
    const alarms = [
      createAlarm('ALARM', 2),
      createAlarm('ALARM', 1, { name: 'slow' }),
      createAlarm('OK', -5, { name: 'cpu' }),
    ];
    const harness = createHarness({ policy: NO_PLAYBOOK_POLICY }).observe(3, { alarms });
    expect(harness.getEvents('opened')).toEqual([
      { type: 'opened', since: toIso(1), alarms: ['5xx', 'slow'], crashing: false },
    ]);
    expect(harness.state.incident).toMatchObject({
      id: 'shop-20270101T000100Z',
      since: toTime(1),
      unhealthySince: toTime(1),
      openedAt: toTime(3),
      lastFailureAt: toTime(3),
      recoveredAt: null,
      rolledBack: false,
      notified: false,
      closedApprovalKeys: [],
    });
  });

  it.each(['OK', 'INSUFFICIENT_DATA'])('does not open for an alarm in %s', (value) => {
    expect(createHarness().observe(1, { alarms: [createAlarm(value, 0)] }).state.incident).toBeNull();
  });

  it('dates a crash from its last exit, or from a failed rollout without exits', () => {
    const crashed = createCandidate(NO_PLAYBOOK_POLICY).observe(3, reportCrash(2));
    const failed = createCandidate(NO_PLAYBOOK_POLICY, { rolloutPhase: 'IN_PROGRESS' }).observe(3, {
      rolloutPhase: 'FAILED',
    });
    expect([...crashed.getEvents('opened'), ...failed.getEvents('opened')]).toEqual([
      { type: 'opened', since: toIso(2), alarms: [], crashing: true },
      { type: 'opened', since: toIso(3), alarms: [], crashing: true },
    ]);
  });

  it('does not date an alarm from exits that are not a crash', () => {
    const harness = createCandidate(NO_PLAYBOOK_POLICY)
      .observe(2, reportStops(createInstanceFailure('a', 1)))
      .observe(4, fireAlarm(3));
    expect(harness.state.incident.since).toBe(toTime(3));
  });

  it('excludes the time in which the service was scaled to zero', () => {
    const harness = createHarness()
      .observe(1, { desired: 0, ...fireAlarm(0) })
      .observe(50, { desired: 2 });
    expect(harness.transcript).toEqual(['50 opened 5xx']);
    expect(harness.state.incident.since).toBe(toTime(50));
  });

  it('does not date an id before the service was protected', () => {
    expect(createHarness({ isNew: true }).observe(5, fireAlarm(0)).state.incident.id).toBe('shop-20270101T000500Z');
  });

  it('does not reuse an id for the same alarm state', () => {
    const harness = createUnmanagedFailure().runStep(2, (context) =>
      closeIncident(context, context.state.incident, null),
    );
    expect(harness.observe(3).state.incident.id).toBe('shop-20270101T000001Z');
  });

  it.each([
    [-0.01, null, true],
    [0, null, true],
    [0.01, null, false],
    [2, null, false],
    [2.01, 'v3', false],
  ])(
    'for an onset at minute %d, with v2 deployed at 0 and v3 at 2, has onsetRelease %s and v1 suspect %s',
    (onsetMinute, ...expected) => {
      const harness = createCandidate(NO_PLAYBOOK_POLICY).observe(2, deployRelease('v3', 2));
      const alarms = [
        createAlarm('ALARM', 3, { onset: toTime(onsetMinute) }),
        createAlarm('ALARM', 3, { name: 'slow' }),
      ];
      const { incident, confirmed } = harness.observe(3, { alarms }).state;
      expect([incident.onsetRelease, confirmed[0].suspect]).toEqual(expected);
    },
  );

  it.each([true, false])('attributes an onset before every known release to none (isNew: %s)', (isNew) => {
    const harness = createHarness({ policy: NO_PLAYBOOK_POLICY, isNew }).observe(
      1,
      fireAlarm(0, { onset: toTime(-100) }),
    );
    expect(harness.state.incident.onsetRelease).toBeNull();
  });
});

describe('updateIncident: closing', () => {
  it('closes after verify of health', () => {
    const harness = createUnmanagedFailure().observe(3, clearAlarm(2)).observe(6.99).observe(7);
    expect(harness.transcript).toEqual(['1 opened 5xx', '3 alarm 5xx OK', '7 closed']);
    expect(harness.getEvents('closed')).toStrictEqual([{ type: 'closed', since: toIso(0), healthyAt: toIso(2) }]);
    expect(harness.state.incident).toBeNull();
  });

  it('does not restart the timer for a deployment', () => {
    const harness = createUnmanagedFailure()
      .observe(2, clearAlarm(2))
      .observe(5, deployRelease('v2', 5, 'IN_PROGRESS'))
      .observe(7);
    expect(harness.getTranscript('closed')).toEqual(['7 closed']);
  });

  it('counts from the alarm even if a rollout is unfinished', () => {
    const harness = createUnmanagedFailure().observe(2, { ...deployRelease('v2', 1, 'IN_PROGRESS'), ...clearAlarm(2) });
    expect(harness.state.incident.recoveredAt).toBe(toTime(2));
  });

  it('restarts the timer for an alarm that fired and cleared between observations', () => {
    const harness = createUnmanagedFailure()
      .observe(2, clearAlarm(2))
      .observe(5, clearAlarm(4))
      .observe(8.99)
      .observe(9);
    expect(harness.getTranscript('closed')).toEqual(['9 closed']);
  });

  it('counts from the last alarm to clear, or from a later exit', () => {
    const alarms = [createAlarm('OK', 3), createAlarm('OK', 4, { name: 'slow' })];
    const getRecoveredAt = (changes) =>
      createFailingCandidate(NO_PLAYBOOK_POLICY).observe(5, { alarms, ...changes }).state.incident.recoveredAt;
    expect([{}, reportStops(createInstanceFailure('a', 4.5))].map(getRecoveredAt)).toEqual([toTime(4), toTime(4.5)]);
  });

  it.each([
    ['an alarm has no data', { alarms: [createAlarm('INSUFFICIENT_DATA', 2)] }],
    ['another alarm fires', { alarms: [createAlarm('OK', 2), createAlarm('ALARM', 2, { name: 'slow' })] }],
    ['no task runs', { ...clearAlarm(2), running: 0 }],
  ])('stays open while %s', (_, changes) => {
    expect(createUnmanagedFailure().observe(2, changes).observe(10).state.incident.recoveredAt).toBeNull();
  });

  it.each([
    ['the alarm fires again', fireAlarm(3), 3],
    ['the alarm loses its data', { alarms: [createAlarm('INSUFFICIENT_DATA', 3.5)] }, 3.5],
    ['the last task stops', { running: 0 }, 4],
    ['an alarm is reported late', { alarms: [createAlarm('OK', 2), createAlarm('ALARM', 1, { name: 'slow' })] }, 2],
  ])('starts a new period of ill health in the same incident when %s', (_, changes, expectedMinute) => {
    const harness = createUnmanagedFailure().observe(2, clearAlarm(2)).observe(4, changes).observe(5);
    expect(harness.state.incident).toMatchObject({
      since: toTime(0),
      unhealthySince: toTime(expectedMinute),
      recoveredAt: null,
    });
  });

  it.each([
    ['an unfinished rollout', { rolloutPhase: 'IN_PROGRESS' }],
    ['no task of its own', { rolloutPhase: 'COMPLETED' }],
  ])('does not end a crash with a replacement that has %s', (_, changes) => {
    const harness = createCandidate(NO_PLAYBOOK_POLICY).observe(3, reportCrash(2));
    const hasRolledOut = changes.rolloutPhase === 'COMPLETED';
    harness.observe(4, { ...deployRelease('v3', 4), ...changes, running: hasRolledOut ? 0 : 1 });
    harness.observe(5, { runningOld: 1 });
    expect(harness.state.incident.recoveredAt).toBeNull();
    harness.observe(6, { rolloutPhase: 'COMPLETED', running: 2, runningOld: 0 });
    expect(harness.state.incident.recoveredAt).toBe(toTime(6));
  });

  it('stays open while an action is in flight', () => {
    const harness = createFailingService({ verify: '2m' }).observe(1.5, clearAlarm(1.5)).observe(3.99).observe(4);
    expect(harness.getTranscript('outcome', 'closed')).toEqual([
      '4 outcome restart v1 lost [failed]',
      '4 closed [healed]',
    ]);
  });

  it.each([{}, clearAlarm(2)])('closes without a recovery when the service is scaled to zero (%#)', (changes) => {
    const harness = createUnmanagedFailure().observe(2, { ...changes, desired: 0 });
    expect(harness.getEvents('closed')).toEqual([{ type: 'closed', since: toIso(0), healthyAt: null }]);
  });

  it('closeIncident records its reason', () => {
    const harness = createUnmanagedFailure().runStep(2, (context) =>
      closeIncident(context, context.state.incident, null, 'target_replaced'),
    );
    expect(harness.getTranscript('closed')).toEqual(['2 closed target_replaced']);
  });
});

describe('updateIncident: suspect releases', () => {
  const isSuspect = (harness) => harness.state.confirmed.find(({ release }) => release === 'v1').suspect;

  it('does not mark a release that is still live', () => {
    expect(isSuspect(createUnmanagedFailure())).toBe(false);
  });

  it('does not mark the predecessor of the release that failed', () => {
    expect(isSuspect(createFailingCandidate(NO_PLAYBOOK_POLICY))).toBe(false);
  });

  it.each([
    [2.99, true],
    [3, false],
    [4, false],
  ])('after a replacement at minute %d and a recovery at 3, leaves suspect %s', (minute, expected) => {
    const harness = createUnmanagedFailure().observe(4, { ...clearAlarm(3), ...deployRelease('v2', minute) });
    expect(isSuspect(harness)).toBe(expected);
    expect(isSuspect(harness.observe(6, fireAlarm(6)))).toBe(expected);
  });

  it('keeps the mark if the incident closes without a recovery', () => {
    expect(isSuspect(createUnmanagedFailure().observe(2, deployRelease('v2', 2)).observe(3, { desired: 0 }))).toBe(
      true,
    );
  });
});

describe('escalateIncident', () => {
  it('records only the first cause, with its detail', () => {
    const harness = createUnmanagedFailure().runStep(2, (context) => {
      escalateIncident(context, 'action_failed', 'AccessDenied');
      escalateIncident(context, 'shadow');
    });
    expect(harness.getEvents('escalated')).toEqual([
      { type: 'escalated', cause: 'action_failed', detail: 'AccessDenied' },
    ]);
    expect(harness.state.incident.escalationCause).toBe('action_failed');
  });

  it('does nothing without an incident', () => {
    expect(createHarness().runStep(0, (context) => escalateIncident(context, 'shadow')).transcript).toEqual([]);
  });

  it('stops the alarm records until a new release arrives', () => {
    const harness = createFailingService(NO_RESTART_POLICY)
      .clearTranscript()
      .observe(2, clearAlarm(2))
      .observe(3, fireAlarm(3));
    expect(harness.transcript).toEqual([]);
    expect(harness.observe(4, deployRelease('v2', 4)).state.incident.escalationCause).toBeNull();
  });

  it("persists through an operator's rollback", () => {
    const harness = createFailingCandidate(NO_PLAYBOOK_POLICY)
      .runStep(4, (context) => escalateIncident(context, 'inherited'))
      .runStep(5, proposeAs('triage', 'rollback', 'v1'))
      .runStep(5, proposeAs('operator', 'rollback', 'v1'))
      .observe(6, deployRelease('v1', 6))
      .observe(11)
      .runStep(12, proposeAs('triage', 'restart', 'v1'));
    expect(harness.getTranscript('decision')).toEqual([
      '5 decision triage deny rollback v1 escalated',
      '5 decision operator allow rollback v1 [acted]',
      '12 decision triage deny restart v1 escalated',
    ]);
  });
});

describe('updateIncident: pauses and silenced alarms', () => {
  const createPausedService = () => createHarness().runStep(0, pauseIndefinitely).clearTranscript();

  it('escalates after 29 minutes of a pause, and acts when the pause expires', () => {
    const harness = createHarness()
      .runStep(0, (context) => pauseService(context, createPause(60)))
      .clearTranscript();
    harness.observe(1, fireAlarm(0)).observe(28.99).observe(29).observe(59.99).observe(60);
    expect(harness.transcript).toEqual([
      '1 opened 5xx',
      '1 decision triage deny restart v1 paused [held]',
      '29 escalated paused',
      '29 paged escalated [PAGE escalated]',
      '60 decision triage allow restart v1 [acted]',
    ]);
  });

  it('does not escalate a paused incident that has recovered', () => {
    expect(createPausedService().observe(1, fireAlarm(0)).observe(29, clearAlarm(28)).getEvents('escalated')).toEqual(
      [],
    );
  });

  it('does not escalate a paused incident whose alarm is silenced', () => {
    const harness = createPausedService()
      .observe(1, fireAlarm(0, { suppressed: true }))
      .observe(60);
    expect(harness.transcript).toEqual(['1 opened 5xx', '1 decision triage deny restart v1 paused', '1 held [held]']);
  });

  it('does not escalate without a pause', () => {
    expect(createUnmanagedFailure().observe(60).getEvents('escalated')).toEqual([]);
  });

  it('clears blockedBy when the alarm is no longer silenced', () => {
    const harness = createHarness()
      .observe(1, fireAlarm(0, { suppressed: true }))
      .observe(2);
    expect(harness.state.incident.blockedBy).toBe('suppressed');
    expect(harness.observe(3, clearAlarm(3)).state.incident.blockedBy).toBeNull();
  });
});
