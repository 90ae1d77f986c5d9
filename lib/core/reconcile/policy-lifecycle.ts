// Applies and removes a service's policy, and records why a service cannot be observed.

import { DAY_MS } from '../../common/duration.ts';
import { computeSha256 } from '../../common/hash.ts';
import { sanitizeText } from '../../common/sanitize.ts';
import { getTarget, limitsSchema, MAX_PATTERN_LENGTH, type Policy } from '../model/policy.ts';
import type { LedgerEventOfType } from '../model/record.ts';
import type { Settings } from '../model/settings.ts';
import { createInitialState } from '../model/state.ts';
import { recordOutcome } from './action-tracking.ts';
import { endApprovalRequest } from './approval-requests.ts';
import {
  appendEvent,
  appendFleetEvent,
  type FleetContext,
  type ReconcileContext,
  type ServiceContext,
} from './context.ts';
import { closeIncident } from './incident.ts';

/** Moving a service between stacks removes its policy for a while. */
const HISTORY_RETENTION_MS = 7 * DAY_MS;

const digests = new WeakMap<object, string>();

/** Memoized, because the sweep needs every policy's digest each minute. */
function getDigest(value: object): string {
  const digest = digests.get(value) ?? computeSha256(JSON.stringify(value));
  digests.set(value, digest);
  return digest;
}

function closeOpenWork(context: ServiceContext, reason: LedgerEventOfType<'closed'>['reason']): void {
  const { state } = context;
  if (state.attempt) recordOutcome(context, state.attempt, 'superseded');
  for (const request of state.approvalRequests) endApprovalRequest(context, request, 'incident_closed');
  if (state.incident) closeIncident(context, state.incident, null, reason);
  state.diagnosis = null;
  state.replacedCandidates = [];
}

/** Discards everything that describes the target. The spent budget and a pause belong to the service, and remain. */
export function resetTargetState(context: ServiceContext): void {
  const { state } = context;
  closeOpenWork(context, 'target_replaced');
  const { policy, observedAt, restartTimes, pause, lastIncidentIdTime } = state;
  Object.assign(state, createInitialState(), { policy, observedAt, restartTimes, pause, lastIncidentIdTime });
}

/** A log pattern may quote an internal name. No rule reads the patterns, so a replay does not need them exact. */
function redactPatterns(policy: Policy, internalNames: readonly string[] | undefined): Policy {
  const redact = (text: string): string => sanitizeText(text, MAX_PATTERN_LENGTH, internalNames);
  const patterns = policy.advisor.patterns.map((pattern) => ({
    ...pattern,
    contains: redact(pattern.contains),
    means: redact(pattern.means),
  }));
  return { ...policy, advisor: { ...policy.advisor, patterns } };
}

export function applyPolicy(context: ReconcileContext): void {
  const { state, policy, now } = context;
  const digest = getDigest(policy);
  if (state.policy?.digest === digest) return;
  const target = JSON.stringify(getTarget(policy));
  const shadow = policy.mode === 'shadow';
  const previousTarget = (state.policy ?? state.removedPolicy)?.target ?? target;
  if (previousTarget !== target || now - (state.removedPolicy?.at ?? now) > HISTORY_RETENTION_MS)
    resetTargetState(context);
  const previous = state.policy;
  // Restarts that shadow mode only recorded must not spend the real budget.
  if (previous?.shadow && !shadow) state.restartTimes = state.restartTimes.filter((at) => at < previous.since);
  const since = previous?.shadow === shadow ? previous.since : now;
  state.policy = { digest, target, shadow, since, limits: limitsSchema.parse(policy) };
  state.removedPolicy = null;
  appendEvent(context, { type: 'policy', policy: redactPatterns(policy, context.internalNames) });
}

/** `internalNames` are redacted like secrets, so the record holds only their count. */
export function applySettings(context: FleetContext, settings: Settings): void {
  const digest = getDigest(settings);
  if (context.fleet.settings === digest) return;
  context.fleet.settings = digest;
  const { internalNames, ...recorded } = settings;
  appendFleetEvent(context, { type: 'settings', settings: recorded, internalNameCount: internalNames.length });
}

export function removePolicy(context: ServiceContext): void {
  const { state, now } = context;
  state.apiError = null;
  if (state.policy === null && state.observationError === null) return;
  appendEvent(context, { type: 'removed' });
  closeOpenWork(context, 'policy_removed');
  if (state.policy) state.removedPolicy = { at: now, target: state.policy.target };
  state.policy = null;
  state.observationError = null;
}

/** Sets `state.observationError`, or clears it if `cause` is `null`. Emits an event on a change, and daily while it is set. */
export function setObservationError(context: ServiceContext, cause: string | null): void {
  const { state, now } = context;
  const current = state.observationError;
  if (current ? current.cause === cause && now - current.pagedAt < DAY_MS : cause === null) return;
  state.observationError = cause === null ? null : { cause, pagedAt: now };
  appendEvent(context, { type: 'blind', cause });
}
