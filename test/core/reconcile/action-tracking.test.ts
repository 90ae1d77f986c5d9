import { describe, expect, it } from 'vitest';
import { resetBudget } from '../../../lib/core/reconcile/operator-commands.ts';
import { createFailingCandidate, createFailingService, reportCrash, reportResult } from './incident-fixtures.ts';
import { clearAlarm, createHarness, deployRelease, proposeAs, toTime } from './reconcile-harness.ts';

const getOutcomes = (harness) => harness.getTranscript('outcome');
const restartAsOperator = proposeAs('operator', 'restart', 'v1');

describe('updateActionAttempt: verification', () => {
  it('tracks a restart from its action request to its verification', () => {
    const harness = createFailingService();
    expect(harness.actionRequests).toEqual([
      {
        v: 1,
        id: 'shop.5',
        service: 'shop',
        action: 'restart',
        release: 'v1',
        target: { kind: 'ecs', cluster: 'main', service: 'web' },
        role: 'executor',
        replaces: 'd-90',
        expiresAt: toTime(3),
      },
    ]);
    harness.observe(2, deployRelease('v1', 1.5, 'IN_PROGRESS'));
    expect(harness.state.attempt).toEqual({
      id: 'shop.5',
      action: 'restart',
      release: 'v1',
      at: toTime(1),
      stage: 'verifying',
    });
    expect(harness.state.incident.rolledBack).toBe(false);
    harness
      .observe(8)
      .observe(9, { ...clearAlarm(9), rolloutPhase: 'COMPLETED' })
      .observe(13.99)
      .observe(14);
    expect(harness.getTranscript('outcome', 'escalated', 'paged', 'closed')).toEqual([
      '2 outcome restart v1 started',
      '14 outcome restart v1 verified',
      '14 closed [healed]',
    ]);
    expect(harness.getEvents('outcome')[1]).toEqual({
      type: 'outcome',
      of: 'shop.5',
      action: 'restart',
      release: 'v1',
      result: 'verified',
      detail: null,
    });
    expect([harness.state.attempt, harness.state.lastActions.restart]).toEqual([
      null,
      { id: 'shop.5', result: 'verified' },
    ]);
  });

  it.each([
    ['the alarm still fires', 7, {}, 'ineffective', 7],
    ['no task runs', 7, { ...clearAlarm(6), running: 0 }, 'ineffective', 7],
    ['the rollout fails', 3, { ...clearAlarm(3), rolloutPhase: 'FAILED' }, 'ineffective', 3],
    ['the tasks crash', 3, { ...clearAlarm(3), ...reportCrash(2.5, 'v1') }, 'ineffective', 3],
    ['the alarm has just cleared', 7, clearAlarm(6), 'verified', 1],
    ['another deployment starts', 3, deployRelease('v1', 3), 'superseded', 1],
    ['the service is scaled to zero', 3, { desired: 0 }, 'superseded', 1],
  ])('ends when %s', (_, minute, changes, result, lastFailureMinute) => {
    const harness = createFailingService().observe(2, deployRelease('v1', 2)).clearTranscript();
    const { incident } = harness.state;
    expect(getOutcomes(harness.observe(minute, changes))).toEqual([`${minute} outcome restart v1 ${result}`]);
    expect(incident.lastFailureAt).toBe(toTime(lastFailureMinute));
  });

  it('supersedes an action in flight when another release is deployed', () => {
    expect(getOutcomes(createFailingService().observe(2, deployRelease('v2', 1.5)))).toEqual([
      '2 outcome restart v1 superseded',
    ]);
  });

  it("tracks an operator's restarts without an incident", () => {
    const harness = createHarness()
      .runStep(0, restartAsOperator)
      .observe(1, deployRelease('v1', 1))
      .runStep(2, restartAsOperator)
      .observe(3, { ...deployRelease('v1', 3), running: 0 })
      .observe(8);
    expect(getOutcomes(harness)).toEqual([
      '1 outcome restart v1 started',
      '2 outcome restart v1 superseded',
      '3 outcome restart v1 started',
      '8 outcome restart v1 ineffective',
    ]);
  });

  it.each([
    ['reaches the target', deployRelease('v1', 4), true],
    ['is refused', reportResult('refused'), false],
  ])('sets rolledBack for a rollback that %s', (_, changes, expected) => {
    expect(createFailingCandidate().observe(4, changes).state.incident.rolledBack).toBe(expected);
  });
});

describe('updateActionAttempt: calls that do not reach the target', () => {
  it.each([
    ['refused', 2, 'refused', 'refused detail', 0, 1],
    ['deferred', 2, 'refused', 'deferred detail', 0, 0],
    ['doubt', 4, 'lost', 'doubt detail', 1, 0],
    ['sent', 4, 'lost', null, 1, 0],
    [undefined, 4, 'lost', null, 0, 0],
  ])('for report %s, ends at minute %d as %s', (report, minute, result, detail, restartCount, failedActionCount) => {
    const changes = report ? reportResult(report) : {};
    const harness = createFailingService().observe(minute - 0.01, result === 'lost' ? changes : {});
    expect(getOutcomes(harness)).toEqual([]);
    harness.observe(minute, changes);
    expect(harness.getEvents('outcome')).toMatchObject([{ result, detail }]);
    expect(harness.state.incident).toMatchObject({ restartCount, failedActionCount, escalationCause: null });
    expect([harness.state.restartTimes.length, harness.fleet.recentActions]).toEqual([restartCount, []]);
  });

  it('refunds only the restart that was rejected', () => {
    const { state } = createFailingService()
      .observe(2, deployRelease('v1', 2))
      .observe(7)
      .observe(8, reportResult('deferred'));
    expect([state.restartTimes, state.incident.restartCount]).toEqual([[toTime(1)], 1]);
  });

  it('refunds no restart for a rejected rollback', () => {
    const { state } = createFailingCandidate({ restartsBeforeRollback: 1 })
      .observe(4, deployRelease('v2', 4))
      .observe(9)
      .observe(10, reportResult('refused'));
    expect([state.restartTimes, state.incident.restartCount]).toEqual([[toTime(3)], 1]);
  });

  it('does not make restartCount negative after a budget reset', () => {
    const harness = createFailingService()
      .runStep(1.5, (context) => resetBudget(context, 'ops'))
      .observe(2, reportResult('refused'));
    expect(harness.state.incident.restartCount).toBe(0);
  });

  it('refunds a rejected restart without an incident', () => {
    const harness = createHarness().runStep(0, restartAsOperator).observe(1, reportResult('refused'));
    expect([getOutcomes(harness), harness.state.restartTimes]).toEqual([['1 outcome restart v1 refused [failed]'], []]);
  });

  it.each([
    [11, 12],
    [141, 155],
    [301, 316],
  ])('retries a call that was deferred at minute %d at minute %d', (minute, retryMinute) => {
    const harness = createFailingService()
      .observe(minute, reportResult('deferred'))
      .observe(retryMinute - 0.01);
    expect(harness.actionRequests).toHaveLength(1);
    expect(harness.observe(retryMinute).actionRequests).toHaveLength(2);
  });

  it('escalates at the second refusal', () => {
    const harness = createFailingService()
      .observe(2, reportResult('refused'))
      .observe(3)
      .observe(4, reportResult('refused'));
    expect(harness.getEvents('escalated')).toEqual([
      { type: 'escalated', cause: 'action_failed', detail: 'refused detail' },
    ]);
    expect(harness.getTranscript('paged')).toEqual(['4 paged escalated [PAGE escalated]']);
  });

  it('retries a throttled call until it succeeds, with one failure notice', () => {
    const harness = createFailingService();
    for (const minute of [2, 4, 6]) harness.observe(minute, reportResult('deferred')).observe(minute + 1);
    harness.observe(8, deployRelease('v1', 8));
    expect(harness.transcript.filter((line) => line.includes('['))).toEqual([
      '1 decision triage allow restart v1 [acted]',
      '2 outcome restart v1 refused [failed]',
      '8 outcome restart v1 started [acted]',
    ]);
    expect([harness.state.restartTimes, harness.state.incident.retryAt]).toEqual([[toTime(7)], null]);
  });
});

describe('updateActionAttempt: shadow mode', () => {
  it('sends no action request, records no outcome, and escalates after verify', () => {
    const harness = createFailingService({ mode: 'shadow' })
      .runStep(2, proposeAs('agent', 'restart', 'v1'))
      .observe(5.99)
      .observe(6);
    expect(harness.transcript).toEqual([
      '1 opened 5xx',
      '1 decision triage allow restart v1 shadow [shadow]',
      '2 decision agent deny restart v1 busy shadow',
      '6 escalated shadow',
      '6 paged escalated [PAGE escalated]',
    ]);
    expect([harness.actionRequests, harness.state.lastActions.restart]).toEqual([[], null]);
  });

  it('ignores a failed rollout, and does not escalate after a recovery', () => {
    const harness = createFailingService({ mode: 'shadow' })
      .clearTranscript()
      .observe(2, { rolloutPhase: 'FAILED' })
      .observe(6, clearAlarm(5));
    expect([harness.transcript, harness.state.attempt]).toEqual([['6 alarm 5xx OK'], null]);
  });
});
