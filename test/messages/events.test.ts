import { describe, expect, it } from 'vitest';
import { formatEvent } from '../../lib/messages/events.ts';
import { PAGE_REASONS } from '../../lib/messages/reasons.ts';
import { REASONS } from '../../lib/messages/rule-reasons.ts';

const decision = {
  type: 'decision',
  proposer: { name: 'triage' },
  action: 'restart',
  target: 'v1',
  decision: 'allow',
  rule: null,
  approval: null,
  shadow: false,
};
const denial = { ...decision, decision: 'deny', rule: 'busy' };
const BUSY = 'another action or rollout is under way (busy)';
const closed = { type: 'closed', since: '2027-01-01T00:00:00Z', healthyAt: null };
const createNames = (count) => [...'abcdefghijk'].slice(0, count);

describe('formatEvent', () => {
  it.each([
    [{ type: 'policy', policy: { mode: 'shadow' } }, 'policy recorded (shadow mode)'],
    [{ type: 'settings' }, "the fleet's settings recorded"],
    [{ type: 'removed' }, 'its policy is missing, so the service is no longer protected'],
    [{ type: 'blind', cause: null }, 'the gate can judge the service again'],
    [{ type: 'blind', cause: 'x' }, 'no action is possible: x'],
    [{ type: 'release', release: 'v2', candidate: true }, 'v2 is live, as a candidate'],
    [{ type: 'release', release: 'v1', candidate: false }, 'v1 is live, and is the last confirmed release'],
    [
      { type: 'reverted', release: 'v3', to: 'v1', revoked: [] },
      'v3 was reverted to v1 by a person or a deployment tool',
    ],
    [
      { type: 'reverted', release: 'v3', to: 'v1', revoked: ['v3', 'v2'] },
      'v3 was reverted to v1 by a person or a deployment tool, which revokes v3, v2',
    ],
    [{ type: 'paged', reason: 'deadline', merged: false }, `paged: ${PAGE_REASONS.deadline}`],
    [{ type: 'paged', reason: 'storm', merged: true }, `named in a merged page: ${PAGE_REASONS.storm}`],
    [
      { type: 'merged_page', reason: 'storm', services: createNames(10) },
      'one page for a, b, c, d, e, f, g, h, i, j (storm)',
    ],
    [{ type: 'merged_page', reason: 'error', services: createNames(11) }, 'one page for 11 services (error)'],
    [{ type: 'held', alarms: ['a', 'b'] }, `not being healed: ${REASONS.suppressed} (a, b)`],
    [{ type: 'read_failed', read: 'mute_rules', resources: ['a', 'b'] }, 'could not read the mute rules of a, b'],
    [{ type: 'api_error' }, 'an error keeps the gate from healing'],
    [{ type: 'confirmed', release: 'v2' }, 'v2 confirmed'],
    [{ type: 'overdue', release: 'v2', why: 'x' }, 'v2 is still not confirmed: x'],
    [{ type: 'standing', release: 'v1', standing: 'available' }, 'the last confirmed release, v1, can be deployed'],
    [
      { type: 'exits', release: 'v2', total: 3, exits: [{ cause: 'x' }, { cause: 'y' }, { cause: 'z' }] },
      'exit 3 of v2: z',
    ],
    [{ type: 'exits', release: 'v2', total: 3, exits: [] }, 'exit 3 of v2'],
    [{ type: 'alarm', alarm: '5xx', value: 'OK' }, 'alarm 5xx is OK'],
    [{ type: 'opened', alarms: ['5xx'], crashing: false }, 'incident opened: alarm 5xx is firing'],
    [
      { type: 'opened', alarms: ['5xx'], crashing: true },
      'incident opened: alarm 5xx is firing, the live release is crashing',
    ],
    [closed, 'incident closed: the service is scaled to zero'],
    [{ ...closed, healthyAt: '2027-01-01T00:02:00Z' }, 'incident closed: healthy again 2m after it began'],
    [{ ...closed, reason: 'policy_removed' }, 'incident closed: the policy was removed'],
    [{ ...closed, reason: 'target_replaced' }, 'incident closed: the target was replaced'],
    [
      { type: 'diagnosis', outcome: 'diagnosed', by: 'patterns', sources: [{ source: '/a' }, { source: '/b' }] },
      'the advisor made a diagnosis (patterns), from /a, /b',
    ],
    [decision, "allowed triage's restart of v1"],
    [{ ...decision, action: 'rollback', approval: { by: 'ops' } }, "allowed triage's rollback to v1, approved by ops"],
    [{ ...decision, shadow: true }, "would have allowed triage's restart of v1 (shadow mode)"],
    [
      { ...decision, decision: 'confirm', reasons: ['tainted', 'storm'] },
      `triage's restart of v1 needs a person: ${REASONS.tainted} (tainted); ${REASONS.storm} (storm)`,
    ],
    [{ ...denial, target: null }, `denied triage's restart: ${BUSY}`],
    [{ ...denial, action: 'rollback', target: null }, `denied triage's rollback: ${BUSY}`],
    [{ ...denial, action: null }, `denied triage's proposal: ${BUSY}`],
    [{ ...denial, action: 'shell' }, `denied triage's "shell": ${BUSY}`],
    [{ type: 'escalated', why: 'x', reminder: false }, 'escalated: x'],
    [{ type: 'escalated', why: 'x', reminder: true }, 'still escalated: x'],
    [{ type: 'lapsed', of: 'shop.1', why: 'x' }, 'approval request shop.1 ended: x'],
    [{ type: 'storm', action: 'restart', stage: 'began' }, 'a storm of restarts has begun: further ones are held'],
    [{ type: 'storm', action: 'restart', stage: 'lasts' }, 'a storm of restarts is still on: further ones are held'],
    [{ type: 'operator', operation: 'revoke', by: 'ops', detail: 'v2' }, 'revoke by ops: v2'],
    [{ type: 'refused', operation: 'pause', caller: 'viewer', why: 'x' }, 'refused pause from viewer: x'],
  ])('formats %j', (event, expected) => {
    expect(formatEvent(event)).toBe(expected);
  });

  it.each([
    ['started', 'has reached the service'],
    ['verified', 'worked'],
    ['ineffective', 'did not bring health back'],
    ['superseded', 'was overtaken by another change'],
    ['refused', 'was refused'],
    ['lost', 'never showed on the service'],
  ])('formats the outcome %s', (result, expected) => {
    expect(formatEvent({ type: 'outcome', action: 'restart', release: 'v1', result, detail: 'x' })).toBe(
      `the restart of v1 ${expected}: x`,
    );
  });

  it.each([
    ['no_logs', 'the service has logged nothing lately'],
    ['no_match', 'no known pattern is in the logs'],
    ['unreadable', 'the logs could not be read'],
    ['malformed', "the model's reply was malformed"],
    ['truncated', "the model's reply was cut short"],
    ['filtered', "the model's reply was filtered"],
    ['late', "the model's reply came too late"],
    ['failed', 'the model could not be called'],
  ])('formats the diagnosis outcome %s', (outcome, expected) => {
    expect(formatEvent({ type: 'diagnosis', outcome })).toBe(`the advisor has no diagnosis: ${expected}`);
  });
});
