// Events only trigger reconciliation. Their payload is ignored: every decision input is read from AWS in this module.

import { getAlarmLagMs, isCandidate, isSoakComplete } from '../core/health/health.ts';
import { getFallbackRelease } from '../core/health/rollback-target.ts';
import type {
  BaseObservation,
  Observation,
  ReleaseSnapshot,
  SoakEvidence,
  TargetSnapshot,
} from '../core/model/observation.ts';
import { getTarget, type Policy } from '../core/model/policy.ts';
import type { ServiceState } from '../core/model/state.ts';
import { isRolledOut } from '../core/reconcile/live-release.ts';
import type { ObserverPorts } from './ports.ts';

/** The targets and alarms of many services, read in batches. An `Error` is a target that could not be described. */
export async function observeServices(
  ports: ObserverPorts,
  policies: readonly Policy[],
): Promise<(BaseObservation | Error)[]> {
  const at = ports.clock.now();
  const [targets, alarms] = await Promise.all([
    ports.targets.describe(policies.map(getTarget)),
    ports.alarms.describe([...new Set(policies.flatMap((policy) => policy.alarms))]),
  ]);
  const alarmsByName = new Map(alarms.map((alarm) => [alarm.name, alarm]));
  return policies.map((policy, index) => {
    const target = targets[index] ?? null;
    if (target instanceof Error) return target;
    return { at, target, alarms: [...new Set(policy.alarms)].flatMap((name) => alarmsByName.get(name) ?? []) };
  });
}

async function describeConfirmedReleases(
  { targets, clock }: ObserverPorts,
  policy: Policy,
  state: ServiceState,
): Promise<Map<string, ReleaseSnapshot>> {
  const releases = [state.confirmed[0], getFallbackRelease(state, policy, clock.now())].flatMap(
    (entry) => entry?.release ?? [],
  );
  const describeRelease = async (release: string): Promise<[string, ReleaseSnapshot]> => [
    release,
    await targets.describeRelease(getTarget(policy), release),
  ];
  return new Map(await Promise.all(releases.map(describeRelease)));
}

/** Read at the end of a soak, and once early in a candidate's, since a replaced release has no tasks left to describe. */
function readSoakEvidence(
  { targets, clock }: ObserverPorts,
  policy: Policy,
  state: ServiceState,
  { target, alarms }: BaseObservation & { readonly target: TargetSnapshot },
): Promise<SoakEvidence> | undefined {
  const now = clock.now();
  const { live } = state;
  if (target.deployment !== live?.deployment || target.release !== live.release) return undefined;
  const isSoaking =
    isCandidate(state) && isRolledOut(target) && target.running > 0 && alarms.every(({ value }) => value === 'OK');
  if (!isSoakComplete(state, policy, now) && !(isSoaking && live.images === null && !live.revoked)) return undefined;
  // An invocation within the alarm lag has not been evaluated yet, so it is not evidence.
  return targets.getSoakEvidence(getTarget(policy), live.release, live.firstObservedAt, now - getAlarmLagMs(state));
}

/** Observes one service in detail. Reads that depend only on `state` run concurrently with the base observation. */
export async function observeServiceDetails(
  ports: ObserverPorts,
  policy: Policy,
  state: ServiceState,
  knownBase?: BaseObservation,
): Promise<Observation> {
  const { attempt } = state;
  const details = Promise.all([
    ports.targets.listInstanceFailures(getTarget(policy)),
    describeConfirmedReleases(ports, policy, state),
    attempt?.stage === 'in_flight' ? ports.store.readExecutionResult(attempt.id) : undefined,
  ]);
  // They may fail only because the target does not exist, which the base observation reports more clearly.
  details.catch(() => {});

  const base = knownBase ?? (await observeServices(ports, [policy]))[0];
  if (!base || base instanceof Error) throw base ?? new Error(`observeServices returned no result for ${policy.name}`);
  const { target } = base;
  if (!target) return base;
  const wasMuted = (name: string): boolean => state.alarms.some((alarm) => alarm.name === name && alarm.muted);
  const alarmsToCheck = base.alarms
    .filter(({ name, value }) => value === 'ALARM' || (value !== 'OK' && wasMuted(name)))
    .map(({ name }) => name);
  const [[instanceFailures, releases, executionResult], soakEvidence, muteRules] = await Promise.all([
    details,
    readSoakEvidence(ports, policy, state, { ...base, target }),
    alarmsToCheck.length > 0 ? ports.alarms.listMuted(alarmsToCheck) : undefined,
  ]);
  const { muted = [], errors = new Map<string, Error>() } = muteRules ?? {};
  const service = policy.name;
  for (const [alarm, error] of errors)
    ports.log.error('Could not read mute rules', { service, alarm, error: String(error) });
  for (const { image, error } of [...releases.values()].flatMap(({ images }) => images))
    if (error) ports.log.error('Could not read an image digest', { service, image, error });
  return { ...base, instanceFailures, releases, soakEvidence, executionResult, muted, muteUnknown: [...errors.keys()] };
}
