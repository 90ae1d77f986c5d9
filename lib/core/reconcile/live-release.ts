// Tracks the target: which release is live, and how far its deployment has progressed.

import { MINUTE_MS } from '../../common/duration.ts';
import { getAlarmLagMs, getVerifyMs, isCandidate, isCrashing } from '../health/health.ts';
import type { Observation, TargetSnapshot } from '../model/observation.ts';
import type { LiveRelease } from '../model/state.ts';
import { appendEvent, type ReconcileContext } from './context.ts';
import { SWEEP_INTERVAL_MS } from './page-timing.ts';
import { getUndoneReleases, updateReleaseHistory } from './release-history.ts';
import { continueSoakAfterReplacement } from './soak.ts';

/** No stale read is older than this. Later, the same snapshot is a real return to the previous deployment. */
const MAX_STALE_READ_MS = 5 * MINUTE_MS;

const isSameDeployment = (live: LiveRelease, target: TargetSnapshot): boolean =>
  live.deployment === target.deployment && live.release === target.release;

/** ECS and Lambda are eventually consistent: a read can return the deployment before the recorded one. */
export function isStaleRead(live: LiveRelease | null, target: TargetSnapshot, now: number): boolean {
  if (!live || isSameDeployment(live, target) || now - live.firstObservedAt > MAX_STALE_READ_MS) return false;
  return target.changedAt === null
    ? target.deployment === live.previousDeploymentId
    : target.changedAt < (live.changedAt ?? 0);
}

export function isRolledOut({ rolloutPhase, running, runningOld, desired }: TargetSnapshot): boolean {
  const isFinished = rolloutPhase === null ? running >= desired : rolloutPhase === 'COMPLETED';
  return isFinished && runningOld === 0;
}

function recordReleaseChange(context: ReconcileContext, previous: LiveRelease | null, live: LiveRelease): void {
  const { state } = context;
  if (state.incident) state.incident.restartCount = 0;
  if (state.incident && !live.startedByGate) state.incident.escalationCause = null;
  const undone = getUndoneReleases(state, live.release);
  const candidate = state.confirmed.find(({ release }) => !undone.includes(release))?.release !== live.release;
  appendEvent(context, { type: 'release', release: live.release, previous: previous?.release ?? null, candidate });
}

/** The latest onset for which a new release may be the fix of a failure, and not its cause. */
function getLatestFixOnset(
  { state, now }: ReconcileContext,
  { alarms }: Observation,
  earliestDeployedAt: number,
  isDated: boolean,
): number {
  // The release that it replaces has just had an exit, which an alarm may report later.
  if (earliestDeployedAt - (state.live?.lastExitAt ?? 0) < getAlarmLagMs(state))
    return earliestDeployedAt + getAlarmLagMs(state);
  // Only a warm triage container has a sighting. Without one, the last sweep probably saw the previous release,
  // unless the gate has missed a change of an alarm's state.
  const hasMissedSweeps = alarms.some(({ since }) => since > state.observedAt && now - since > SWEEP_INTERVAL_MS);
  return Math.max(earliestDeployedAt, isDated || hasMissedSweeps ? 0 : now - SWEEP_INTERVAL_MS);
}

function adoptDeployment(context: ReconcileContext, target: TargetSnapshot, observation: Observation): LiveRelease {
  const { state, now } = context;
  const { live: previous, attempt } = state;
  const { lastSighting } = observation;
  // Lambda does not say when an alias moved, and ECS's circuit breaker restores a deployment with its old date.
  const deployedAt =
    target.deployedAt !== null && target.deployedAt >= (previous?.changedAt ?? 0) ? target.deployedAt : null;
  const sightedAt = lastSighting && lastSighting.deployment === previous?.deployment ? lastSighting.at : 0;
  const earliestDeployedAt = deployedAt ?? (previous ? Math.min(now, Math.max(state.observedAt, sightedAt)) : now);
  const isDated = deployedAt !== null || lastSighting !== undefined;
  const isSameRelease = previous?.release === target.release;
  if (previous && !isSameRelease) {
    continueSoakAfterReplacement(context, previous, earliestDeployedAt);
    const confirmed = state.confirmed.find(({ release }) => release === previous.release);
    if (confirmed) confirmed.lastLiveAt = deployedAt ?? now;
  }
  // `isCrashing` holds during any rollout, so a crash loop that has ended must not pass to a new deployment.
  if (isSameRelease && !isCandidate(state) && !isCrashing(state, context.policy, now))
    Object.assign(previous, { failedTaskIds: [], crashedAt: null });
  const live: LiveRelease = {
    ...(isSameRelease
      ? previous
      : {
          earliestDeployedAt,
          failedTaskIds: [],
          lastExitAt: null,
          crashedAt: null,
          revoked: false,
          overdue: false,
          rolledBackFrom: null,
          latestFixOnset: getLatestFixOnset(context, observation, earliestDeployedAt, isDated),
          noTraffic: false,
        }),
    release: target.release,
    deployment: target.deployment,
    previousDeploymentId: previous?.deployment ?? null,
    firstObservedAt: now,
    changedAt: target.changedAt,
    startedByGate: attempt?.stage === 'in_flight' && attempt.release === target.release,
    rolledOutAt: null,
    failed: false,
    images: null,
    upSince: null,
    serving: false,
    scaledToZero: previous?.scaledToZero ?? false,
    scaledUpAt: previous?.scaledUpAt ?? null,
    warmingUp: previous?.warmingUp ?? false,
    blockedActions: {},
  };
  state.live = live;
  if (!isSameRelease) recordReleaseChange(context, previous, live);
  return live;
}

/** Updates `state.live` from `target`. Returns it, and whether its deployment is new. */
export function updateLiveRelease(
  context: ReconcileContext,
  target: TargetSnapshot,
  observation: Observation,
): { live: LiveRelease; isNewDeployment: boolean } {
  const { state, policy, now } = context;
  const known = state.live && isSameDeployment(state.live, target) ? state.live : null;
  const live = known ?? adoptDeployment(context, target, observation);
  updateReleaseHistory(context, live);
  // `rolledOutAt` and `failed` are never reset, so that scaling does not restart the soak.
  if (live.rolledOutAt === null && isRolledOut(target)) {
    live.rolledOutAt = now;
    if (known) state.lastRolloutMs = now - live.firstObservedAt;
  }
  if (target.rolloutPhase === 'FAILED') live.failed = true;
  if (live.failed && isCandidate(state)) live.crashedAt ??= now;
  if (live.scaledToZero && target.desired > 0) live.scaledUpAt = now;
  live.scaledToZero = target.desired === 0;
  live.serving = target.running + target.runningOld > 0;
  live.upSince = target.running > 0 && !live.scaledToZero ? (live.upSince ?? now) : null;
  live.warmingUp = live.scaledToZero || (live.warmingUp && now - (live.upSince ?? now) < getVerifyMs(state, policy));
  live.blockedActions = target.blockedActions;
  return { live, isNewDeployment: known === null };
}
