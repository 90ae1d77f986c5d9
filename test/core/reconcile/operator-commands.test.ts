import { describe, expect, it } from 'vitest';
import {
  approveRequest,
  holdRollbacks,
  pauseFleet,
  pauseService,
  rejectRequest,
  resetBudget,
  resumeFleet,
} from '../../../lib/core/reconcile/operator-commands.ts';
import { startStorm } from '../../../lib/core/reconcile/storm.ts';
import {
  APPROVAL_POLICY,
  approveLatest,
  countOtherActions,
  createFailingCandidate,
  createFailingService,
  createPause,
  createRecentRelease,
  createServiceInStorm,
  NO_PLAYBOOK_POLICY,
  NO_RESTART_POLICY,
  pauseIndefinitely,
  rejectLatest,
  resumeAsOperator,
} from './incident-fixtures.ts';
import { clearAlarm, createHarness, deployRelease, fireAlarm, proposeAs, toTime } from './reconcile-harness.ts';

const restartAsAgent = proposeAs('agent', 'restart', 'v1');
const holdForMigration = (context) => holdRollbacks(context, 'ci', 'migration');
const resumeFleetAsOperator = (context) => resumeFleet(context, 'ops');
const resetBudgetAsOperator = (context) => resetBudget(context, 'ops');
const createOperatorEvent = (operation, detail = null) => ({ type: 'operator', operation, by: 'ops', detail });

describe('approveRequest', () => {
  it('runs the action, and records the approval', () => {
    const harness = createFailingService(APPROVAL_POLICY).clearTranscript().runStep(3, approveLatest);
    expect(harness.transcript).toEqual(['3 decision triage allow restart v1 high_impact [acted]']);
    expect(harness.result).toMatchObject({
      pendingApprovalId: null,
      decision: { source: null, approval: { of: 'shop.5', by: 'ops', reasons: ['high_impact'] } },
    });
    expect([harness.actionRequests.length, harness.state.approvalRequests]).toEqual([1, []]);
  });

  it('revokes a recent confirmed release before the rollback', () => {
    const harness = createRecentRelease(NO_RESTART_POLICY)
      .observe(20, fireAlarm(20))
      .clearTranscript()
      .runStep(21, approveLatest);
    expect(harness.transcript).toEqual([
      '21 operator revoke',
      '21 decision triage allow rollback v1 confirmed_release [acted]',
    ]);
  });

  it.each([
    ['approveRequest', approveRequest],
    ['rejectRequest', rejectRequest],
  ])('%s refuses an id that is not open', (_, answerRequest) => {
    expect(() =>
      createFailingService(APPROVAL_POLICY).runStep(2, (context) => answerRequest(context, 'shop.1', 'ops', null)),
    ).toThrow(expect.objectContaining({ kind: 'refused', message: expect.stringContaining('shop.1') }));
  });

  it('keeps the request after a transient denial', () => {
    const harness = createFailingService(APPROVAL_POLICY).runStep(2, pauseIndefinitely).runStep(3, approveLatest);
    expect(harness.result).toMatchObject({ pendingApprovalId: 'shop.5', decision: { rule: 'paused' } });
    expect(harness.runStep(4, resumeAsOperator).runStep(5, approveLatest).actionRequests).toHaveLength(1);
  });

  it.each([
    ['triage', () => createFailingService(APPROVAL_POLICY), []],
    ['agent', () => createFailingService(NO_PLAYBOOK_POLICY).runStep(1, restartAsAgent), ['agent restart v1 v1']],
  ])('removes a request of %s after a final denial', (_, createService, closedKeys) => {
    const { result, state } = createService().observe(2, clearAlarm(2)).runStep(3, approveLatest);
    expect([result.decision.rule, state.approvalRequests, state.incident.closedApprovalKeys]).toEqual([
      'no_incident',
      [],
      closedKeys,
    ]);
  });

  it('needs a new approval for a new reason, and keeps the closed keys of other requests', () => {
    const harness = createFailingCandidate(APPROVAL_POLICY)
      .runStep(3, proposeAs('agent', 'rollback', 'v1'))
      .runStep(3, rejectLatest)
      .runStep(4, holdForMigration)
      .clearTranscript()
      .runStep(5, approveLatest)
      .runStep(6, approveLatest);
    expect(harness.transcript).toEqual([
      '5 decision triage confirm rollback v1 high_impact+rollback_held [confirm]',
      '6 decision triage allow rollback v1 high_impact+rollback_held [acted]',
    ]);
    expect(harness.state.incident.closedApprovalKeys).toEqual(['agent rollback v1 v2']);
  });

  it('reopens a tainted request for a new reason', () => {
    const harness = createFailingCandidate(NO_PLAYBOOK_POLICY)
      .runStep(4, proposeAs('agent', 'rollback', 'v1'))
      .runStep(5, holdForMigration)
      .clearTranscript()
      .runStep(6, approveLatest)
      .runStep(7, approveLatest);
    expect(harness.transcript).toEqual([
      '6 decision agent confirm rollback v1 tainted+rollback_held [confirm]',
      '7 decision agent allow rollback v1 tainted+rollback_held [acted]',
    ]);
    expect(harness.state.incident.closedApprovalKeys).toEqual(['agent rollback v1 v2']);
  });
});

describe('rejectRequest', () => {
  it("escalates the playbook's request with a notice, and reminds a day after the page", () => {
    const harness = createFailingService(APPROVAL_POLICY)
      .clearTranscript()
      .runStep(2, (context) => rejectRequest(context, 'shop.5', 'ops', 'not now'))
      .observe(1440.99)
      .observe(1441);
    expect(harness.transcript).toEqual([
      '2 operator reject',
      '2 escalated rejected [escalated]',
      '1441 paged reminder [PAGE escalated]',
    ]);
    expect(harness.getEvents('operator')).toEqual([createOperatorEvent('reject', 'shop.5: not now')]);
  });

  it('does not escalate a tainted request', () => {
    const harness = createFailingService(NO_PLAYBOOK_POLICY)
      .runStep(2, restartAsAgent)
      .clearTranscript()
      .runStep(3, rejectLatest);
    expect(harness.pendingEvents.map(({ event }) => event)).toEqual([createOperatorEvent('reject', 'shop.5')]);
    expect(harness.state.approvalRequests).toEqual([]);
  });
});

describe.each([
  ['pauseService', pauseService, resumeAsOperator, 'state', 'events'],
  ['pauseFleet', pauseFleet, resumeFleetAsOperator, 'fleet', 'fleetEvents'],
])('%s', (_, applyPause, resumeStep, stateField, eventsField) => {
  it.each([
    [null, 'maintenance'],
    [60, expect.stringMatching(/^maintenance.*2027-01-01T01:00:00\.000Z/)],
  ])('stores and records a pause until minute %s', (untilMinute, detail) => {
    const harness = createHarness().runStep(0, (context) => applyPause(context, createPause(untilMinute)));
    expect(harness[stateField].pause).toEqual(createPause(untilMinute));
    expect(harness.context[eventsField].map(({ event }) => event)).toEqual([createOperatorEvent('pause', detail)]);
  });

  it('is ended by a resume without an incident', () => {
    const harness = createHarness()
      .runStep(0, (context) => applyPause(context, createPause()))
      .runStep(1, resumeStep);
    expect(harness[stateField].pause).toBeNull();
    expect(harness.context[eventsField].map(({ event }) => event)).toEqual([createOperatorEvent('resume')]);
  });

  it('holds the action until the resume', () => {
    const harness = createHarness()
      .runStep(0, (context) => applyPause(context, createPause()))
      .observe(1, fireAlarm(0))
      .observe(30)
      .runStep(33, resumeStep)
      .observe(34);
    expect(harness.getTranscript('decision', 'paged')).toEqual([
      '1 decision triage deny restart v1 paused [held]',
      '30 paged escalated [PAGE escalated]',
      '34 decision triage allow restart v1 [acted]',
    ]);
  });
});

describe('resumeService', () => {
  it('resets the playbook and the page', () => {
    const harness = createFailingService(NO_RESTART_POLICY);
    const queuedPage = { at: 1, reason: 'reminder', deadline: 1 };
    Object.assign(harness.state.incident, {
      failedActionCount: 2,
      retryAt: 1,
      restartCount: 2,
      rolledBack: true,
      actionCount: 3,
      backoffUntil: 1,
      queuedPage,
    });
    expect(harness.runStep(5, resumeAsOperator).state.incident).toMatchObject({
      escalationCause: null,
      failedActionCount: 0,
      retryAt: null,
      restartCount: 0,
      rolledBack: false,
      resumedAt: toTime(5),
      actionCount: 0,
      backoffUntil: 0,
      page: null,
      queuedPage: null,
    });
  });

  it('pages again if the playbook escalates again', () => {
    expect(
      createFailingService(NO_RESTART_POLICY)
        .clearTranscript()
        .runStep(5, resumeAsOperator)
        .observe(6)
        .getTranscript('paged'),
    ).toEqual(['6 paged escalated [PAGE escalated]']);
  });

  it('counts the deadline from the resume', () => {
    const harness = createFailingService(NO_PLAYBOOK_POLICY)
      .observe(14)
      .clearTranscript()
      .runStep(20, resumeAsOperator)
      .observe(33.99)
      .observe(34);
    expect(harness.getTranscript('paged')).toEqual(['34 paged deadline [PAGE failing]']);
  });

  it('does not page again for an open approval request', () => {
    const harness = createFailingService(APPROVAL_POLICY).clearTranscript().runStep(5, resumeAsOperator).observe(6);
    expect([harness.transcript, harness.state.incident.resumedAt]).toEqual([['5 operator resume'], toTime(5)]);
  });

  it('does not end a fleet pause, and records that', () => {
    const harness = createHarness()
      .runStep(0, (context) => pauseFleet(context, createPause()))
      .observe(1, fireAlarm(0))
      .clearTranscript()
      .runStep(2, resumeAsOperator)
      .observe(3);
    expect([harness.getEvents('operator'), harness.actionRequests]).toEqual([
      [createOperatorEvent('resume', expect.stringMatching(/./))],
      [],
    ]);
  });
});

describe('resumeFleet', () => {
  it('ends a storm, and runs its held actions without counting them', () => {
    const harness = createServiceInStorm()
      .runStep(2, countOtherActions('rollback'))
      .clearTranscript()
      .runStep(3, resumeFleetAsOperator);
    expect(harness.fleet.recentActions.map(({ action }) => action)).toEqual(['rollback', 'rollback', 'rollback']);
    expect(harness.runStep(3, countOtherActions('restart')).observe(4).transcript).toEqual([
      '3 operator resume',
      '3 storm restart ended',
      '4 lapsed storm_released',
      '4 decision triage allow restart v1 [acted]',
    ]);
    expect([harness.fleet.recentActions.length, harness.state.incident.storm]).toEqual([6, null]);
  });

  it('ends the storms of both actions', () => {
    const { fleet } = createServiceInStorm()
      .runStep(2, (context) => startStorm(context, 'rollback'))
      .runStep(3, resumeFleetAsOperator);
    expect([fleet.storms, fleet.recentActions]).toEqual([[], []]);
  });
});

describe('resetBudget', () => {
  it('clears the restarts without an incident', () => {
    const harness = createHarness()
      .runStep(0, proposeAs('operator', 'restart', 'v1'))
      .runStep(1, resetBudgetAsOperator);
    expect([harness.state.restartTimes, harness.getEvents('operator')]).toEqual([
      [],
      [createOperatorEvent('reset-budget')],
    ]);
  });

  it('allows another restart only after a resume', () => {
    const harness = createFailingService({ restartBudget: 1 })
      .observe(2, deployRelease('v1', 2))
      .observe(7)
      .clearTranscript()
      .runStep(8, resetBudgetAsOperator)
      .observe(9);
    expect([harness.actionRequests, harness.state.incident.restartCount]).toEqual([[], 0]);
    expect(harness.runStep(10, resumeAsOperator).observe(11).state.restartTimes).toEqual([toTime(11)]);
  });
});
