// Converts a `StateEvent` to a `LedgerEvent`, by formatting its `why`.

import type { LedgerEvent } from '../core/model/record.ts';
import type { PendingEvent } from '../core/reconcile/context.ts';
import {
  APPROVAL_END_REASONS,
  ESCALATION_REASONS,
  formatEscalationReason,
  formatUnconfirmedReason,
} from './reasons.ts';

export function toLedgerEvent({ event, snapshot }: PendingEvent, now: number): LedgerEvent {
  switch (event.type) {
    case 'escalated': {
      const { cause, detail } = event;
      const why = snapshot?.policy
        ? formatEscalationReason(cause, snapshot.state, snapshot.policy, now)
        : ESCALATION_REASONS[cause];
      return { type: 'escalated', cause, why: detail ? `${why}: ${detail}` : why, reminder: false };
    }
    case 'lapsed':
      return { type: 'lapsed', of: event.of, why: APPROVAL_END_REASONS[event.reason] };
    case 'overdue':
      return { ...event, why: snapshot?.policy ? formatUnconfirmedReason(snapshot.state, snapshot.policy, now) : '' };
    default:
      return event;
  }
}
