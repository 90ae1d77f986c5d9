// A context holds one reconciliation of one service, or of the fleet. The core changes the context's own copy of the
// state and appends events; nothing takes effect until the gate commits it. Triage runs the same code and discards it.

import type { ActionRequest } from '../model/action-request.ts';
import type { StoredEvidence } from '../model/diagnosis.ts';
import type { FleetState } from '../model/fleet.ts';
import type { Policy } from '../model/policy.ts';
import type { StateEvent } from '../model/record.ts';
import type { StormSettings } from '../model/settings.ts';
import type { ServiceState } from '../model/state.ts';
import { classifyNotification, type Notification } from './notification-policy.ts';

/** What an event's message text is built from. It is a copy, because later steps change the state. */
export interface EventSnapshot {
  readonly state: ServiceState;
  readonly fleet: Pick<FleetState, 'pause'>;
  readonly policy: Policy | undefined;
}

export interface PendingEvent {
  readonly event: StateEvent;
  readonly incident?: string | undefined;
  notification?: Notification | undefined;
  readonly snapshot?: EventSnapshot;
}

export interface FleetContext {
  readonly now: number;
  /** A service's reconciliation replaces fields of `fleet`, and never mutates their values, which triage shares. */
  readonly fleet: FleetState;
  readonly fleetEvents: PendingEvent[];
  evidence?: StoredEvidence;
}

/** The context of a service whose policy may be absent or invalid. */
export interface ServiceContext extends FleetContext {
  readonly service: string;
  /** The last `seq` of the service's chain. */
  readonly seq: number;
  readonly state: ServiceState;
  readonly events: PendingEvent[];
  readonly policy?: Policy;
  /** From the settings. They are redacted from AWS's messages before those are recorded. */
  readonly internalNames?: readonly string[];
  actionRequest?: ActionRequest;
}

export interface ReconcileContext extends ServiceContext {
  readonly policy: Policy;
  readonly storm: StormSettings;
}

/** `incidentId` is for a tainted proposal, which may refer to an incident that its context does not open. */
export function appendEvent(
  context: ServiceContext,
  event: StateEvent,
  incidentId: string | undefined = context.state.incident?.id,
): void {
  const { state, fleet, policy } = context;
  const notification = classifyNotification(state, event);
  if (notification && state.incident) state.incident.notified = true;
  const needsSnapshot = notification !== undefined || event.type === 'escalated';
  const snapshot = needsSnapshot ? { state: structuredClone(state), fleet: { pause: fleet.pause }, policy } : undefined;
  context.events.push({ event, incident: incidentId, notification, snapshot });
}

export function appendFleetEvent(context: FleetContext, event: StateEvent, notification?: Notification): void {
  context.fleetEvents.push({ event, notification });
}

/** The id of a decision or a diagnosis is its position in the chain. */
export function getNextRecordId(context: ServiceContext): string {
  return `${context.service}.${context.seq + context.events.length + 1}`;
}
