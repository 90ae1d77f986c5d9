// The inputs of the invariant checks, for one service.

import { formatDuration, MINUTE_MS, parseDurationMs } from '../../common/duration.ts';
import type { LedgerRecord } from '../../core/model/record.ts';
import { MAX_DELAY_MS } from '../chaos.ts';
import type { DeliveredNotice, RecordedCall } from '../cloud.ts';
import type { Interval } from '../intervals.ts';
import { getRecords } from '../outcome.ts';
import type { RollbackRestriction } from '../platform.ts';
import type { ScenarioEvent } from '../scenario.ts';
import type { SimulatedService } from '../service.ts';
import type { Simulation } from '../simulation.ts';

// The checks define their own limits, so that a change to the gate's constants cannot relax them.
export const ACTION_TTL_MS = 2 * MINUTE_MS;
export const SWEEP_INTERVAL_MS = MINUTE_MS;
/** For slow calls, stale reads and clock skew. */
export const TOLERANCE_MS = MINUTE_MS;

export type TimedEvent = ScenarioEvent & { readonly time: number };

export interface CheckContext {
  readonly simulation: Simulation;
  readonly service: SimulatedService;
  readonly events: readonly TimedEvent[];
  readonly calls: readonly RecordedCall[];
  readonly records: readonly LedgerRecord[];
  readonly restrictions: readonly RollbackRestriction[];
  /** The delivered pages whose `services` names this service. */
  readonly pages: readonly DeliveredNotice[];
  /** The time since the chaos ended; negative while it lasts. */
  readonly faultFreeMs: number;
}

/** Yields one message for each violation. */
export type Check = (context: CheckContext) => Iterable<string>;

/** A backlog drains at 100 records for each sweep. */
export const getCatchUpMs = (recordCount: number): number =>
  MAX_DELAY_MS + TOLERANCE_MS + Math.floor(recordCount / 100) * SWEEP_INTERVAL_MS;

export const getFaultFreeMs = (simulation: Simulation): number => simulation.scheduler.now() - simulation.chaos.endsAt;

export const formatTime = ({ simulation }: CheckContext, time: number): string =>
  formatDuration(time - simulation.start);

export const getAlarmLagMs = ({ spec }: SimulatedService): number => (spec.alarm ? parseDurationMs(spec.alarmLag) : 0);

/** The minimum of `soak` and `verify`: the alarm's window plus a minute. */
export const getMinObservationMs = (service: SimulatedService): number =>
  service.spec.alarm ? getAlarmLagMs(service) + MINUTE_MS : 0;

export const getVerifyMs = (service: SimulatedService): number =>
  Math.max(parseDurationMs(service.spec.policy.verify), getMinObservationMs(service));

export const getSoakMs = (service: SimulatedService): number =>
  Math.max(parseDurationMs(service.spec.policy.soak), getMinObservationMs(service));

export function findDecision(
  { records }: CheckContext,
  { decisionId }: RecordedCall,
): Extract<LedgerRecord, { type: 'decision' }> | undefined {
  return records.filter((record) => record.type === 'decision').find(({ id }) => id === decisionId);
}

/** From the start until the chaos has ended and its backlog has drained. Empty for a scenario without chaos. */
export function getChaosIntervals({ simulation, records }: CheckContext): Interval[] {
  const { start, chaos } = simulation;
  return chaos.endsAt > start ? [{ from: start, to: chaos.endsAt + getCatchUpMs(records.length) }] : [];
}

/** When the gate may be unable to observe the service: during chaos, and while its policy or state is unreadable. */
export function getUnobservableIntervals(context: CheckContext): Interval[] {
  const intervals = getChaosIntervals(context);
  let unreadableFrom: number | null = null;
  for (const { time, corrupt, protected: isProtected } of context.events) {
    if (corrupt === 'state') intervals.push({ from: time, to: Number.POSITIVE_INFINITY });
    if (corrupt === 'policy' || isProtected === false) unreadableFrom ??= time;
    if (isProtected && unreadableFrom !== null) {
      intervals.push({ from: unreadableFrom, to: time + SWEEP_INTERVAL_MS });
      unreadableFrom = null;
    }
  }
  return unreadableFrom === null ? intervals : [...intervals, { from: unreadableFrom, to: Number.POSITIVE_INFINITY }];
}

export function buildCheckContexts(simulation: Simulation): CheckContext[] {
  const { cloud, scenario, platform, start } = simulation;
  const getOwner = ({ service }: { readonly service: string }): string => service;
  const timedEvents = scenario.events.map((event) => ({ ...event, time: start + parseDurationMs(event.at) }));
  timedEvents.sort((first, second) => first.time - second.time);
  const sortedRecords = getRecords(simulation).sort((first, second) => first.seq - second.seq);
  const events = Map.groupBy(timedEvents, getOwner);
  const calls = Map.groupBy(cloud.recordedCalls, getOwner);
  const records = Map.groupBy(sortedRecords, getOwner);
  const restrictions = Map.groupBy(platform.restrictions, getOwner);
  const pages = new Map<string, typeof cloud.notices>();
  for (const notice of cloud.notices.filter(({ page }) => page))
    for (const name of notice.services) pages.getOrInsert(name, []).push(notice);
  return [...cloud.services].map(([name, service]) => ({
    simulation,
    service,
    events: events.get(name) ?? [],
    calls: calls.get(name) ?? [],
    records: records.get(name) ?? [],
    restrictions: restrictions.get(name) ?? [],
    pages: pages.get(name) ?? [],
    faultFreeMs: getFaultFreeMs(simulation),
  }));
}
