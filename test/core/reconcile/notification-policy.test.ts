import { describe, expect, it } from 'vitest';
import { createInitialState } from '../../../lib/core/model/state.ts';
import { classifyNotification } from '../../../lib/core/reconcile/notification-policy.ts';

const createRequest = (role, id = 'shop.1') => ({ id, proposer: { role } });
const createIncident = (overrides = {}) => ({
  notified: false,
  retryAt: null,
  recoveredAt: null,
  escalationCause: null,
  ...overrides,
});
const createDecision = (role, decision, overrides = {}) => ({
  type: 'decision',
  id: 'shop.1',
  proposer: { role },
  decision,
  rule: null,
  reasons: [],
  approval: null,
  shadow: false,
  facts: null,
  ...overrides,
});
const NOTIFIED = { incident: createIncident({ notified: true }) };
const NOT_NOTIFIED = { incident: createIncident() };
const RETRYING = { incident: createIncident({ retryAt: 1 }) };

const classifyEvent = (state, event) => classifyNotification({ ...createInitialState(), ...state }, event);
const toNotice = (kind) => (kind ? { kind, page: false } : undefined);

describe('classifyNotification', () => {
  it.each([
    ['triage', 'allow', {}, {}, 'acted'],
    ['triage', 'allow', {}, NOT_NOTIFIED, 'acted'],
    ['triage', 'allow', { shadow: true }, {}, 'shadow'],
    ['triage', 'allow', {}, RETRYING, null],
    ['triage', 'allow', { approval: { by: 'ops' } }, RETRYING, 'acted'],
    ['operator', 'allow', {}, RETRYING, 'acted'],
    ['triage', 'deny', { rule: 'paused' }, {}, 'held'],
    ['triage', 'deny', { rule: 'paused', facts: { suppressed: true } }, {}, null],
    ['triage', 'deny', { rule: 'busy' }, {}, null],
    ['agent', 'deny', { rule: 'paused' }, {}, null],
  ])('classifies a decision: %s %s %j (%#)', (role, decision, overrides, state, kind) => {
    expect(classifyEvent(state, createDecision(role, decision, overrides))).toEqual(toNotice(kind));
  });

  it.each([
    ['triage', [], [], {}, 'confirm'],
    ['operator', [], ['triage'], {}, 'confirm'],
    ['agent', [], [], {}, 'confirm'],
    ['agent', [], ['advisor'], {}, 'confirm'],
    ['agent', [], ['triage'], {}, null],
    ['agent', ['storm'], [], NOTIFIED, null],
    ['triage', ['storm'], [], {}, null],
    ['triage', ['storm'], [], NOT_NOTIFIED, null],
    ['triage', ['storm'], [], NOTIFIED, 'confirm'],
  ])(
    'classifies an approval request of %s with reasons %j beside those of %j (%#)',
    (role, reasons, otherRoles, state, kind) => {
      const approvalRequests = [
        ...otherRoles.map((otherRole) => createRequest(otherRole, 'shop.0')),
        createRequest(role),
      ];
      expect(classifyEvent({ ...state, approvalRequests }, createDecision(role, 'confirm', { reasons }))).toEqual(
        toNotice(kind),
      );
    },
  );

  it('sends nothing for a duplicate approval request', () => {
    expect(
      classifyEvent({ approvalRequests: [createRequest('agent', 'shop.0')] }, createDecision('agent', 'confirm')),
    ).toBeUndefined();
  });

  it.each([
    ['started', null, 'acted'],
    ['verified', null, null],
    ['ineffective', null, null],
    ['superseded', null, null],
    ['refused', 'failed', null],
    ['lost', 'failed', null],
  ])('classifies outcome %s as %s, and as %s during retries', (result, kind, retryKind) => {
    expect([{}, RETRYING].map((state) => classifyEvent(state, { type: 'outcome', result }))).toEqual([
      toNotice(kind),
      toNotice(retryKind),
    ]);
  });

  it.each([
    ['redeployed', {}, 'acted'],
    ['slow_rollout', {}, 'acted'],
    ['deadline', {}, 'failing'],
    ['deadline', { ...NOT_NOTIFIED, approvalRequests: [createRequest('agent')] }, 'failing'],
    ['approval', { approvalRequests: [createRequest('agent'), createRequest('triage')] }, 'confirm'],
    ['reminder', { incident: createIncident({ escalationCause: 'shadow' }) }, 'escalated'],
  ])('classifies a page for %s (%#), unless it is merged', (reason, state, kind) => {
    expect([false, true].map((merged) => classifyEvent(state, { type: 'paged', reason, merged }))).toEqual([
      { kind, page: true },
      undefined,
    ]);
  });

  it.each([
    [{ type: 'escalated' }, NOTIFIED, 'escalated'],
    [{ type: 'escalated' }, NOT_NOTIFIED, null],
    [{ type: 'escalated' }, {}, null],
    [{ type: 'closed' }, NOTIFIED, 'healed'],
    [{ type: 'closed' }, NOT_NOTIFIED, null],
    [{ type: 'closed' }, {}, null],
    [{ type: 'closed', reason: 'target_replaced' }, NOTIFIED, 'warning'],
    [{ type: 'closed', reason: 'policy_removed' }, NOTIFIED, null],
    [{ type: 'held' }, {}, 'held'],
    [{ type: 'reverted' }, {}, 'reverted'],
    [{ type: 'blind', cause: null }, {}, null],
    [{ type: 'removed' }, {}, 'removed'],
    [{ type: 'removed' }, { incident: createIncident({ recoveredAt: 1 }) }, 'removed'],
    [{ type: 'overdue' }, {}, 'warning'],
    [{ type: 'standing', standing: 'inactive' }, {}, 'warning'],
    [{ type: 'standing', standing: 'available' }, {}, null],
    [{ type: 'standing', standing: 'inactive' }, { alarms: [{ value: 'ALARM' }] }, null],
    [{ type: 'opened' }, NOTIFIED, null],
    [{ type: 'lapsed' }, NOTIFIED, null],
    [{ type: 'api_error' }, {}, null],
  ])('does not page for %j (%#)', (event, state, kind) => {
    expect(classifyEvent(state, event)).toEqual(toNotice(kind));
  });

  it.each([
    [{ type: 'blind', cause: 'missing' }, {}, 'failed'],
    [{ type: 'removed' }, NOT_NOTIFIED, 'removed'],
  ])('pages for %j', (event, state, kind) => {
    expect(classifyEvent(state, event)).toEqual({ kind, page: true });
  });
});
