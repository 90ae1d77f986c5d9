import { describe, expect, it } from 'vitest';
import { pauseService } from '../../../lib/core/reconcile/operator-commands.ts';
import { getNextStep } from '../../../lib/core/reconcile/playbook.ts';
import {
  APPROVAL_POLICY,
  createCandidate,
  createFailingCandidate,
  createFailingService,
  createPause,
  createRecentRelease,
  NO_PLAYBOOK_POLICY,
  NO_RESTART_POLICY,
  reportCrash,
  reportStops,
  resumeAsOperator,
} from './incident-fixtures.ts';
import {
  clearAlarm,
  createAlarm,
  createHarness,
  createInstanceFailure,
  createPolicy,
  deployRelease,
  EXTERNAL_CONTROLLER,
  fireAlarm,
  LAMBDA_POLICY,
  proposeAs,
  toTime,
  UNWEIGHTED,
  WEIGHTED,
} from './reconcile-harness.ts';

const getSteps = (harness) => harness.getTranscript('decision', 'escalated').map((line) => line.replace(/ \[.*/, ''));

describe('runPlaybook: a confirmed release', () => {
  it('restarts until the budget is spent', () => {
    const harness = createFailingService()
      .observe(2, deployRelease('v1', 2))
      .observe(7)
      .observe(8, deployRelease('v1', 8))
      .observe(13)
      .observe(14);
    expect(getSteps(harness)).toEqual([
      '1 decision triage allow restart v1',
      '7 decision triage allow restart v1',
      '13 decision triage deny restart v1 restart_budget',
      '13 escalated restart_budget',
    ]);
    expect(harness.getEvents('decision')[0]).toMatchObject({
      proposer: { name: 'triage', role: 'triage' },
      source: 'triage',
      note: null,
      approval: null,
    });
    expect(harness.state.incident.blockedBy).toBeNull();
  });

  it.each([
    [6.99, 'restart_budget'],
    [7, 'restarts_failed'],
  ])('with a budget that refills at minute 7, escalates at minute %d with %s', (minute, cause) => {
    const harness = createFailingService({ restartBudget: 1, budgetWindow: '6m' })
      .observe(1, deployRelease('v1', 1))
      .observe(minute);
    expect(harness.state.incident.escalationCause).toBe(cause);
  });

  it.each([
    ['the playbook is off', () => createFailingService(NO_PLAYBOOK_POLICY)],
    ['the service is healthy', () => createHarness()],
    ['the service has not been observed', () => createHarness({ isNew: true })],
    ['an action is running', () => createFailingService()],
    ['an approval request is open', () => createFailingService(APPROVAL_POLICY)],
    ['the incident is escalated', () => createFailingService(NO_RESTART_POLICY)],
    [
      'the alarm has cleared',
      () =>
        createHarness()
          .observe(1, fireAlarm(0, { suppressed: true }))
          .observe(2, clearAlarm(2)),
    ],
  ])('has no step while %s', (_, createService) => {
    expect(createService().runStep(2, getNextStep).result).toBeNull();
  });

  it.each([
    ['a Lambda alias', LAMBDA_POLICY, {}],
    ['restart: never', NO_RESTART_POLICY, {}],
    ['an external controller', {}, EXTERNAL_CONTROLLER],
  ])('escalates as unsupported for %s', (_, policy, changes) => {
    expect(getSteps(createHarness({ policy }).observe(1, { ...fireAlarm(0), ...changes }))).toEqual([
      '1 decision triage deny restart v1 unsupported',
      '1 escalated unsupported',
    ]);
  });

  it('escalates a crash loop without a restart', () => {
    expect(getSteps(createHarness().observe(1, reportCrash(0, 'v1')))).toEqual(['1 escalated crash_loop']);
  });
});

describe('runPlaybook: a recent confirmed release', () => {
  const RESTART = 'decision triage allow restart v2';
  const ROLLBACK_REQUEST = 'decision triage confirm rollback v1 confirmed_release';
  const failAfterRestart = (harness, minute) =>
    harness
      .observe(minute, fireAlarm(minute))
      .observe(minute + 1, deployRelease('v2', minute + 1))
      .observe(minute + 7);

  it.each([
    [360.5, ROLLBACK_REQUEST],
    [361, RESTART],
  ])('for a failure at minute %d, follows one restart with: %s', (minute, expected) => {
    expect(getSteps(failAfterRestart(createRecentRelease(), minute))).toEqual([
      `${minute} ${RESTART}`,
      `${minute + 7} ${expected}`,
    ]);
  });

  it.each([
    ['a Lambda alias', LAMBDA_POLICY, fireAlarm(20)],
    ['restart: never', NO_RESTART_POLICY, fireAlarm(20)],
    ['an empty budget', { restartBudget: 0 }, fireAlarm(20)],
    ['a crash loop', {}, reportCrash(20)],
  ])('requests the rollback at once for %s', (_, policy, changes) => {
    expect(getSteps(createRecentRelease(policy).observe(20, changes))).toEqual([`20 ${ROLLBACK_REQUEST}`]);
  });

  it('restarts again under rollback: never', () => {
    expect(getSteps(failAfterRestart(createRecentRelease({ rollback: 'never' }), 20)).at(-1)).toBe(`27 ${RESTART}`);
  });

  it('restarts again if the earlier release cannot be deployed', () => {
    const releases = new Map([['v1', { status: 'inactive', images: [] }]]);
    expect(getSteps(failAfterRestart(createRecentRelease().observe(12, { details: { releases } }), 20)).at(-1)).toBe(
      `27 ${RESTART}`,
    );
  });

  it('does not request a second rollback in the same failure', () => {
    const harness = createRecentRelease()
      .observe(12, deployRelease('v3', 12))
      .observe(14, fireAlarm(14))
      .observe(15, deployRelease('v2', 15))
      .observe(20);
    expect(getSteps(harness)).toEqual(['14 decision triage allow rollback v2', '20 escalated rollback_ineffective']);
  });
});

describe('runPlaybook: a candidate', () => {
  it('rolls back, and escalates without a restart if that does not cure', () => {
    expect(getSteps(createFailingCandidate().observe(4, deployRelease('v1', 4)).observe(9))).toEqual([
      '3 decision triage allow rollback v1',
      '9 escalated rollback_ineffective',
    ]);
  });

  it('does not restart a later candidate after a rollback in the same failure', () => {
    const harness = createFailingCandidate({ restartsBeforeRollback: 1, playbook: false })
      .runStep(3, proposeAs('operator', 'rollback', 'v1'))
      .observe(4, deployRelease('v1', 4));
    harness.policy = createPolicy({ restartsBeforeRollback: 1 });
    expect(harness.observe(5, deployRelease('v3', 5)).observe(10).getEvents('decision').at(-1).action).toBe('rollback');
  });

  it('tries restartsBeforeRollback first', () => {
    expect(
      getSteps(createFailingCandidate({ restartsBeforeRollback: 1 }).observe(4, deployRelease('v2', 4)).observe(9)),
    ).toEqual(['3 decision triage allow restart v2', '9 decision triage allow rollback v1']);
  });

  it.each([
    ['a task has exited', {}, {}, reportStops(createInstanceFailure('a', 2))],
    ['the rollout is unfinished', {}, { rolloutPhase: 'IN_PROGRESS' }, {}],
    ['the rollout failed', {}, {}, { rolloutPhase: 'FAILED' }],
    ['the budget is empty', { restartBudget: 0 }, {}, {}],
    ['restart is never', NO_RESTART_POLICY, {}, {}],
    ['the target is an alias', LAMBDA_POLICY, {}, {}],
  ])('skips restartsBeforeRollback if %s', (_, policy, deployment, changes) => {
    const harness = createCandidate({ restartsBeforeRollback: 1, ...policy }, deployment).observe(3, {
      ...fireAlarm(2),
      ...changes,
    });
    expect(getSteps(harness)).toEqual(['3 decision triage allow rollback v1']);
  });

  it('escalates under rollback: never', () => {
    expect(getSteps(createFailingCandidate({ rollback: 'never' })).at(-1)).toBe('3 escalated unsupported');
  });

  it.each([
    ['an alarm', fireAlarm(1), '2 decision triage allow restart v1'],
    ['a crash', reportCrash(1, 'v1'), '2 escalated nothing_confirmed'],
  ])('handles %s without a confirmed release', (_, changes, expected) => {
    expect(getSteps(createHarness({ isNew: true }).observe(0).observe(2, changes))).toEqual([expected]);
  });
});

describe('runPlaybook: external deployments', () => {
  it.each([
    [0, '6 decision triage confirm rollback v1 predates_release+target_suspect'],
    [0.01, '2 decision triage allow rollback v1'],
  ])('for a candidate of minute 0 and an onset at minute %d, records: %s', (onsetMinute, expected) => {
    expect(
      getSteps(
        createCandidate()
          .observe(2, fireAlarm(2, { onset: toTime(onsetMinute) }))
          .observe(5.99)
          .observe(6),
      ),
    ).toEqual([expected]);
  });

  it.each([
    [5, 10],
    [5.01, 7],
  ])(
    'for a revert to a candidate at minute 4 and an onset at minute %d, acts at minute %d',
    (onsetMinute, expectedMinute) => {
      const harness = createCandidate()
        .observe(2, deployRelease('v3', 2))
        .observe(5, deployRelease('v2', 4))
        .observe(7, fireAlarm(7, { onset: toTime(onsetMinute) }))
        .observe(9.99)
        .observe(10);
      expect(getSteps(harness)[0]).toBe(`${expectedMinute} decision triage allow rollback v1`);
    },
  );

  it('waits for a deployment of the confirmed release and for verify', () => {
    const harness = createHarness()
      .observe(1, deployRelease('v1', 0, 'IN_PROGRESS'))
      .observe(2, fireAlarm(2))
      .observe(10, { rolloutPhase: 'COMPLETED' });
    expect(getSteps(harness.observe(14.99).observe(15))).toEqual(['15 decision triage allow restart v1']);
  });

  it('waits for a new candidate if no release is confirmed', () => {
    const harness = createHarness({ isNew: true })
      .observe(0)
      .observe(1, deployRelease('v2', 1))
      .observe(2, fireAlarm(2))
      .observe(6);
    expect(getSteps(harness)).toEqual(['6 decision triage allow restart v2']);
  });

  it('stops waiting when the rollout fails', () => {
    const harness = createHarness()
      .observe(1, { ...deployRelease('v1', 0, 'IN_PROGRESS'), ...fireAlarm(0) })
      .observe(10)
      .observe(11, { rolloutPhase: 'FAILED' });
    expect(getSteps(harness)).toEqual(['11 decision triage allow restart v1']);
  });

  it('waits for verify after a scale-up from zero, unless the release crashes', () => {
    const warmingUp = createHarness()
      .observe(0, { desired: 0, running: 0, ...fireAlarm(0) })
      .observe(1, { desired: 2 })
      .observe(10, { running: 1 });
    expect(getSteps(warmingUp.observe(14.99).observe(15))).toEqual(['15 decision triage allow restart v1']);
    const crashing = createHarness()
      .observe(0, { desired: 0 })
      .observe(2, { ...deployRelease('v2', 1), desired: 2, ...reportCrash(1.5) });
    expect(getSteps(crashing)).toEqual(['2 decision triage allow rollback v1']);
  });
});

describe('runPlaybook: inherited alarms', () => {
  it('escalates until an operator resumes the service', () => {
    const harness = createHarness({ isNew: true }).observe(0, fireAlarm(0)).runStep(1, resumeAsOperator).observe(2);
    expect(getSteps(harness)).toEqual(['0 escalated inherited', '2 decision triage allow restart v1']);
  });

  it('acts if one alarm fired after the service was protected', () => {
    const alarms = [createAlarm('ALARM', 0), createAlarm('ALARM', 0.01, { name: 'slow' })];
    expect(getSteps(createHarness({ isNew: true }).observe(0).observe(1, { alarms }))).toEqual([
      '1 decision triage allow restart v1',
    ]);
  });
});

describe('runPlaybook: transient denials', () => {
  it('records busy once during the first rollout that it sees', () => {
    const harness = createHarness({ isNew: true })
      .observe(0, { rolloutPhase: 'IN_PROGRESS' })
      .observe(2, fireAlarm(1))
      .observe(3)
      .observe(4, { rolloutPhase: 'COMPLETED' });
    expect(getSteps(harness)).toEqual(['2 decision triage deny restart v1 busy', '4 decision triage allow restart v1']);
    expect(harness.state.incident.blockedBy).toBeNull();
  });

  it('decides again when the alias weights are gone', () => {
    const harness = createCandidate(LAMBDA_POLICY)
      .observe(3, { ...fireAlarm(2), ...WEIGHTED })
      .observe(4)
      .observe(5, UNWEIGHTED);
    expect(getSteps(harness)).toEqual([
      '3 decision triage deny rollback v1 unsupported',
      '5 decision triage allow rollback v1',
    ]);
  });

  it('records each change of the denial, and acts when a mute ends', () => {
    const harness = createHarness()
      .observe(1, { ...fireAlarm(0), details: { muted: ['5xx'] } })
      .observe(2)
      .runStep(3, (context) => pauseService(context, createPause(5)))
      .observe(3)
      .observe(4)
      .observe(5, { details: { muted: [] } });
    expect(getSteps(harness)).toEqual([
      '1 decision triage deny restart v1 suppressed',
      '3 decision triage deny restart v1 paused',
      '5 decision triage allow restart v1',
    ]);
  });

  it('does not escalate a silenced alarm on an unsupported target', () => {
    const harness = createHarness({ policy: LAMBDA_POLICY })
      .observe(1, fireAlarm(0, { actionsEnabled: false }))
      .observe(2)
      .observe(3, fireAlarm(0));
    expect(getSteps(harness)).toEqual([
      '1 decision triage deny restart v1 unsupported',
      '3 decision triage deny restart v1 unsupported',
      '3 escalated unsupported',
    ]);
  });
});
