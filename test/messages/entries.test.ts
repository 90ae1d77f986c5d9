import { describe, expect, it } from 'vitest';
import { toLedgerEvent } from '../../lib/messages/entries.ts';
import {
  APPROVAL_END_REASONS,
  ESCALATION_REASONS,
  formatEscalationReason,
  formatUnconfirmedReason,
} from '../../lib/messages/reasons.ts';
import { createCandidate } from '../core/reconcile/release-fixtures.ts';

describe('toLedgerEvent', () => {
  const { state, policy } = createCandidate({}, { running: 0 });
  const snapshot = { state, policy };

  it.each([
    [
      { event: { type: 'escalated', cause: 'action_failed', detail: 'x' } },
      { type: 'escalated', cause: 'action_failed', why: `${ESCALATION_REASONS.action_failed}: x`, reminder: false },
    ],
    [
      { event: { type: 'escalated', cause: 'unsupported', detail: null }, snapshot },
      {
        type: 'escalated',
        cause: 'unsupported',
        why: formatEscalationReason('unsupported', state, policy, 0),
        reminder: false,
      },
    ],
    [
      { event: { type: 'lapsed', of: 'shop.1', reason: 'expired' } },
      { type: 'lapsed', of: 'shop.1', why: APPROVAL_END_REASONS.expired },
    ],
    [
      { event: { type: 'overdue', release: 'v2' }, snapshot },
      { type: 'overdue', release: 'v2', why: formatUnconfirmedReason(state, policy, 0) },
    ],
    [{ event: { type: 'removed' } }, { type: 'removed' }],
  ])('converts event %#', (pending, expected) => {
    expect(toLedgerEvent(pending, 0)).toEqual(expected);
  });
});
