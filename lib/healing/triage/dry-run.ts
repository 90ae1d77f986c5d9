// Triage runs the gate's reconciliation on a copy of the state, to learn whether the gate has anything to do.

import { MINUTE_MS } from '../../common/duration.ts';
import { getFiringAlarms, isCandidate, isSoakComplete } from '../../core/health/health.ts';
import type { Observation } from '../../core/model/observation.ts';
import { applyObservation } from '../../core/reconcile/apply-observation.ts';
import type { ReconcileContext, ServiceContext } from '../../core/reconcile/context.ts';
import { needsDiagnosis } from '../../core/reconcile/diagnosis.ts';
import { runPlaybook } from '../../core/reconcile/playbook.ts';
import { hasServiceChanged } from '../change-detection.ts';
import { hasPolicy } from '../create-context.ts';
import { hasBacklog } from '../items.ts';
import type { StateItem } from '../ports.ts';
import type { DiagnosisRequest, ReconcileRequest } from '../queue-messages.ts';

/** Minutes between detailed observations of a release that has no other reason for one. */
const FIRST_RELEASE_INTERVAL_MINUTES = 10;
const CONFIRMED_RELEASE_INTERVAL_MINUTES = 360;

/** The request that the gate should get, or `null` if its reconciliation would change nothing. */
export function runDryRun(
  context: ServiceContext,
  item: StateItem | undefined,
  observation: Observation | undefined,
): ReconcileRequest | null {
  const { service } = context;
  if (observation && hasPolicy(context) && applyObservation(context, observation)) runPlaybook(context);
  for (const { event } of context.events) {
    if (event.type === 'decision')
      return { service, proposal: { source: 'triage', action: event.action, target: event.target } };
  }
  const isNeeded = hasServiceChanged(context, item) || hasBacklog(item) || context.state.attempt?.stage === 'in_flight';
  return isNeeded ? { service } : null;
}

/** What the advisor should diagnose, after a dry run. */
export function getDiagnosisRequests(context: ServiceContext): DiagnosisRequest[] {
  const { service, state, now } = context;
  if (!hasPolicy(context) || !state.live || !needsDiagnosis(context)) return [];
  const firing = getFiringAlarms(state).map(({ name }) => name);
  return [{ service, at: now, live: state.live.release, confirmed: state.confirmed[0]?.release ?? null, firing }];
}

/** Spreads services over the minutes of an interval, by a hash of their names. */
function isScheduledNow({ service, now }: ServiceContext, intervalMinutes: number): boolean {
  let offset = 0;
  for (let index = 0; index < service.length; index++) offset = (offset * 31 + service.charCodeAt(index)) % 100_003;
  return (Math.floor(now / MINUTE_MS) + offset * 7) % intervalMinutes === 0;
}

/** Whether a fact that the base observation lacks may have changed: an exit, a mute rule, soak evidence or a release. */
export function needsDetailedObservation(context: ReconcileContext): boolean {
  const { state, policy, now } = context;
  if (state.observationError || state.live?.scaledToZero) return false;
  if (state.alarms.some(({ muted }) => muted) || isSoakComplete(state, policy, now)) return true;
  if (state.replacedCandidates.length > 0 || (state.live?.crashedAt ?? null) !== null) return true;
  if (!isCandidate(state)) return isScheduledNow(context, CONFIRMED_RELEASE_INTERVAL_MINUTES);
  // When a fleet is first protected, every release is a candidate at once, and none can be rolled back.
  return (
    state.releaseHistory.length > 1 ||
    state.incident !== null ||
    isScheduledNow(context, FIRST_RELEASE_INTERVAL_MINUTES)
  );
}
