// Confirms a candidate, live or replaced, at the end of its soak.

import { MINUTE_MS, parseDurationMs } from '../../common/duration.ts';
import {
  applyAlarmFloor,
  getHealthySince,
  getSoakEnd,
  getSoakMs,
  isCandidate,
  isCrashing,
  isSoakComplete,
} from '../health/health.ts';
import type { Observation, SoakEvidence } from '../model/observation.ts';
import type { ConfirmedRelease, LiveRelease, ServiceState } from '../model/state.ts';
import { appendEvent, type ReconcileContext } from './context.ts';

const MAX_CONFIRMED_COUNT = 5;
const OVERDUE_AFTER_MS = 30 * MINUTE_MS;

type SoakedDeployment = Pick<ConfirmedRelease, 'release' | 'deployment' | 'images' | 'lastLiveAt'>;

function storeConfirmed(state: ServiceState, soaked: SoakedDeployment, at: number): void {
  const { release, deployment, images, lastLiveAt } = soaked;
  const earlier = state.confirmed.filter((confirmed) => confirmed.release !== release);
  state.confirmed = [
    { release, at, deployment, images, lastLiveAt, availability: 'available', suspect: false },
    ...earlier.slice(0, MAX_CONFIRMED_COUNT - 1),
  ];
}

function confirmRelease(context: ReconcileContext, soaked: SoakedDeployment): void {
  const { state, now } = context;
  storeConfirmed(state, soaked, now);
  state.rolledBackReleases = state.rolledBackReleases.filter((release) => release !== soaked.release);
  const targets = [...state.confirmed, ...state.replacedCandidates, state.live].map((entry) => entry?.release);
  state.rollbackHolds = state.rollbackHolds.filter(({ releases }) => releases.some((name) => targets.includes(name)));
  appendEvent(context, { type: 'confirmed', release: soaked.release });
}

/** Called while `previous` is still `state.live`. It must have served half of `soak`, and the alarms' window. */
export function continueSoakAfterReplacement(
  { state, policy }: ReconcileContext,
  previous: LiveRelease,
  lastLiveAt: number,
): void {
  const { release, deployment, images } = previous;
  const healthySince = getHealthySince(state);
  if (!isCandidate(state) || previous.revoked || images === null || healthySince === null) return;
  if (lastLiveAt - healthySince < applyAlarmFloor(state, parseDurationMs(policy.soak) / 2)) return;
  state.replacedCandidates.push({ release, deployment, images, healthySince, lastLiveAt });
}

function updateReplacedCandidates(
  context: ReconcileContext,
  live: LiveRelease,
  { instanceFailures }: Observation,
): void {
  const { state, policy, now } = context;
  const isServing = live.serving && !live.scaledToZero && !isCrashing(state, policy, now);
  state.replacedCandidates = state.replacedCandidates.filter(
    ({ release, healthySince }) =>
      isServing &&
      state.alarms.every(({ value, since }) => value === 'OK' && since <= healthySince) &&
      !instanceFailures?.some((failure) => failure.release === release && failure.at > healthySince),
  );
  if (!instanceFailures) return;
  for (const candidate of state.replacedCandidates) {
    if (now - candidate.healthySince < getSoakMs(state, policy)) break;
    state.replacedCandidates = state.replacedCandidates.slice(1);
    confirmRelease(context, candidate);
  }
}

function updateTraffic({ state, policy, now }: ReconcileContext, live: LiveRelease, evidence: SoakEvidence): void {
  if (evidence.invoked) live.images = { ...evidence.images };
  if (!live.noTraffic && !isSoakComplete(state, policy, now)) return;
  // The alarms have had no data to evaluate, so the soak restarts with the first traffic.
  if (live.noTraffic && evidence.invoked) live.upSince = now;
  live.noTraffic = !evidence.invoked;
}

function reportOverdueCandidate(context: ReconcileContext, live: LiveRelease): void {
  const { state, policy, now } = context;
  if (live.overdue || live.scaledToZero || live.revoked || state.incident) return;
  if (now - live.firstObservedAt < getSoakMs(state, policy) + OVERDUE_AFTER_MS) return;
  if ((getSoakEnd(state, policy) ?? now) > now) return;
  live.overdue = true;
  appendEvent(context, { type: 'overdue', release: live.release });
}

export function updateSoak(context: ReconcileContext, live: LiveRelease, observation: Observation): void {
  const { state, policy, now } = context;
  const { instanceFailures, soakEvidence } = observation;
  if (state.replacedCandidates.length > 0) updateReplacedCandidates(context, live, observation);
  const confirmed = isCandidate(state) ? undefined : state.confirmed[0];
  if (soakEvidence && !confirmed) updateTraffic(context, live, soakEvidence);
  const soaked = soakEvidence &&
    isSoakComplete(state, policy, now) && {
      release: live.release,
      deployment: live.deployment,
      images: { ...soakEvidence.images },
      lastLiveAt: null,
    };
  if (confirmed) {
    // A new deployment of the confirmed release may run other image digests.
    if (soaked) storeConfirmed(state, soaked, confirmed.at);
  } else if (soaked && soakEvidence.invoked && instanceFailures) {
    // Without `stops` the candidate's exits were not read, so their absence is unproven.
    Object.assign(live, { failedTaskIds: [], crashedAt: null });
    state.replacedCandidates = [];
    confirmRelease(context, soaked);
  } else {
    reportOverdueCandidate(context, live);
  }
}
