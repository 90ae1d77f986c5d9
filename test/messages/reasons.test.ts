import { describe, expect, it } from 'vitest';
import {
  APPROVAL_END_REASONS,
  AVAILABILITY_REASONS,
  ESCALATION_REASONS,
  formatDelayReason,
  formatEscalationReason,
  formatUnconfirmedReason,
  PAGE_REASONS,
} from '../../lib/messages/reasons.ts';
import { REASONS } from '../../lib/messages/rule-reasons.ts';
import {
  createAlarm,
  createHarness,
  EXTERNAL_CONTROLLER,
  fireAlarm,
  LAMBDA_POLICY,
  proposeAs,
  toTime,
  WEIGHTED,
} from '../core/reconcile/reconcile-harness.ts';
import {
  createCandidate,
  createConfirmedSuccessor,
  createFailingCandidate,
  createFailingService,
  holdForMigration,
  NO_PLAYBOOK,
  pauseIndefinitely,
  revokeAsOperator,
  withAvailability,
} from '../core/reconcile/release-fixtures.ts';

describe('formatUnconfirmedReason', () => {
  it.each([
    ['the gate has not seen it yet', createHarness({ isNew: true }), 0],
    ['an operator revoked it', createConfirmedSuccessor().runStep(11, revokeAsOperator('v2')), 11],
    ['the service is scaled to zero', createCandidate({}, { desired: 0 }), 1],
    ['its rollout failed', createCandidate({}, { rolloutPhase: 'FAILED' }), 1],
    ['its rollout has not ended', createCandidate({}, { runningOld: 1 }), 1],
    ['alarm 5xx is in ALARM', createFailingCandidate(), 3],
    ['no task is running', createCandidate({}, { running: 0 }), 1],
    ['it soaks for another 9m', createCandidate(), 1],
    ['its soak is just ending', createCandidate(), 10],
    ['its soak is just ending', createCandidate(), 12],
    ['nobody has invoked it', createCandidate(), 12.01],
  ])('returns "%s"', (expected, { state, policy }, minute) => {
    expect(formatUnconfirmedReason(state, policy, toTime(minute))).toBe(expected);
  });
});

describe('formatDelayReason', () => {
  it.each([
    ['the alias is weighted, and the gate decides again when the weights clear', createCandidate({}, WEIGHTED)],
    ['the rollout of v2 has not ended', createCandidate({}, { runningOld: 1 })],
    ['a restart is under way, or being verified', createFailingService()],
    [
      'alarm 5xx is in INSUFFICIENT_DATA, which is not health',
      createFailingService(NO_PLAYBOOK).observe(2, { alarms: [createAlarm('INSUFFICIENT_DATA', 2)] }),
    ],
    ['no task is running', createCandidate({}, { running: 0 })],
    ['the playbook is off, and nothing else has healed it', createFailingService(NO_PLAYBOOK)],
    [
      'the last action did not reach the service, and the gate will retry it',
      createFailingService().observe(2, { details: { executionResult: { result: 'deferred', detail: 'throttled' } } }),
    ],
    ['an operator has paused healing', createHarness().runStep(0, pauseIndefinitely).observe(1, fireAlarm(1))],
    ['the gate is waiting to see whether the latest deployment fixes it', createCandidate().observe(1, fireAlarm(0))],
  ])('returns "%s"', (expected, { state, policy }) => {
    expect(formatDelayReason(state, policy)).toBe(expected);
  });

  it("does not cite a deployment while an operator's held rollback blocks the playbook", () => {
    const { state, policy } = createCandidate()
      .runStep(1, holdForMigration)
      .runStep(1, proposeAs('operator', 'rollback', 'v1'))
      .observe(3, fireAlarm(2))
      .observe(16);
    expect(formatDelayReason(state, policy)).toContain('approval');
  });
});

describe('formatEscalationReason', () => {
  it.each([
    [
      'unsupported',
      createCandidate({}, EXTERNAL_CONTROLLER),
      'CodeDeploy or an external controller deploys this service',
    ],
    ['unsupported', createCandidate(), 'its policy says never to roll back'],
    [
      'unsupported',
      createHarness({ policy: LAMBDA_POLICY }),
      'a Lambda alias cannot be restarted, and there is no bad release to roll back',
    ],
    ['unsupported', createHarness({ isNew: true }).observe(0), 'its policy says never to restart'],
    ['restart_budget', createFailingService({ restartBudget: 1 }), 'the restart budget is spent (1 of 1 in 24h)'],
    ['restart_budget', createHarness(), 'the restart budget ran out; time has refilled it, and a resume would use it'],
    [
      'target_unavailable',
      createHarness().observe(0, withAvailability('v1', 'missing')),
      `the last confirmed release, v1, ${AVAILABILITY_REASONS.missing}`,
    ],
    ['target_unavailable', createHarness({ isNew: true }), REASONS.target_unavailable],
    ['crash_loop', createHarness(), ESCALATION_REASONS.crash_loop],
  ])('formats %s (%#)', (cause, { state, policy }, expected) => {
    expect(formatEscalationReason(cause, state, policy, toTime(2))).toBe(expected);
  });

  it('cites `rollback: never` for an alias within rollbackWindow', () => {
    const { state, policy } = createConfirmedSuccessor({ ...LAMBDA_POLICY, rollback: 'never' }).observe(
      20,
      fireAlarm(20),
    );
    expect(formatEscalationReason('unsupported', state, policy, toTime(20))).toContain('never to roll back');
  });
});

describe('reason texts', () => {
  it.each([
    [AVAILABILITY_REASONS.inactive, 'INACTIVE'],
    [AVAILABILITY_REASONS.missing, 'it has been deleted'],
    [AVAILABILITY_REASONS.image_gone, 'its image is gone'],
    [AVAILABILITY_REASONS.image_moved, 'no longer names the digest'],
    [ESCALATION_REASONS.inherited, 'already firing'],
    [ESCALATION_REASONS.nothing_confirmed, 'no confirmed release'],
    [ESCALATION_REASONS.crash_loop, 'crash loop'],
    [ESCALATION_REASONS.action_failed, 'AWS rejected two actions'],
    [ESCALATION_REASONS.restarts_failed, 'restartBudget'],
    [ESCALATION_REASONS.rollback_ineffective, 'the release that it replaced may be good'],
    [ESCALATION_REASONS.stalled, 'no progress'],
    [ESCALATION_REASONS.unanswered, 'within 30 minutes'],
    [ESCALATION_REASONS.rejected, 'an operator rejected'],
    [ESCALATION_REASONS.shadow, 'shadow mode'],
    [PAGE_REASONS.escalated, 'no action left'],
    [PAGE_REASONS.approval, 'needs an approval'],
    [PAGE_REASONS.storm, 'a storm holds'],
    [PAGE_REASONS.deadline, 'has not recovered'],
    [PAGE_REASONS.intermittent, 'half of the last 3 hours'],
    [PAGE_REASONS.slow_rollout, 'over 15 minutes'],
    [PAGE_REASONS.redeployed, 'deployed again'],
    [PAGE_REASONS.new_alarm, 'another alarm'],
    [PAGE_REASONS.resumed, 'failing again'],
    [PAGE_REASONS.reminder, 'a day has passed'],
    [APPROVAL_END_REASONS.expired, 'within 30 minutes'],
    [APPROVAL_END_REASONS.incident_closed, 'incident was closed'],
    [APPROVAL_END_REASONS.release_changed, 'live release changed'],
    [APPROVAL_END_REASONS.target_changed, 'confirmed release changed'],
    [APPROVAL_END_REASONS.action_taken, 'another action'],
    [APPROVAL_END_REASONS.storm_released, 'no longer holds'],
    [REASONS.target_suspect, 'replaced during a failure'],
    [REASONS.confirmed_release, 'would revoke it'],
  ])('"%s" states "%s"', (text, expected) => {
    expect(text).toContain(expected);
  });
});
