// P8: every stored notice is sent, and the counts of pages and records are bounded by the scenario's activity.

import { DAY_MS, parseDurationMs } from '../../common/duration.ts';
import { type Check, getCatchUpMs, SWEEP_INTERVAL_MS, TOLERANCE_MS } from './context.ts';

const MAX_RECORDS_PER_TRIGGER = 10;
/** A retry writes a decision and an outcome, at most once in each sweep. */
const MAX_RECORDS_PER_RETRY = 2;

export const checkUnsentNotices: Check = function* ({ simulation, service, records, faultFreeMs }) {
  const [unsentSeq] = simulation.cloud.store.items.get(service.name)?.unsent ?? [];
  if (unsentSeq !== undefined && faultFreeMs > getCatchUpMs(records.length) + TOLERANCE_MS)
    yield `the notice of record ${unsentSeq} was never sent`;
};

export const checkWriteVolume: Check = function* ({ simulation, service, events, calls, records }) {
  const { budgetWindow, restartBudget } = service.spec.policy;
  const now = simulation.scheduler.now();
  // Each event may open an incident, each budget window may escalate one, and each day may send a reminder.
  const triggerCount =
    1 + events.length + Math.ceil((now - simulation.start) / Math.min(parseDurationMs(budgetWindow), DAY_MS));
  const maxPageCount = 2 * triggerCount + events.filter(({ operator }) => operator).length;
  const chain = simulation.cloud.store.chains.get(service.name) ?? [];
  const pageCount = chain.filter(({ notice }) => notice?.includes('"page":true')).length;
  if (pageCount > maxPageCount) yield `it stored ${pageCount} pages, and the limit is ${maxPageCount}`;

  const firingCount = service.truth.getIntervals(({ alarm }) => alarm === 'ALARM').length;
  const maxRetryCount = Math.ceil((Math.min(now, simulation.chaos.endsAt) - simulation.start) / SWEEP_INTERVAL_MS);
  const maxRecordCount =
    MAX_RECORDS_PER_TRIGGER * (triggerCount + firingCount + calls.length + restartBudget) +
    MAX_RECORDS_PER_RETRY * maxRetryCount;
  // The count of `exits` records grows with the desired count.
  const recordCount = records.filter(({ type }) => type !== 'exits').length;
  if (recordCount > maxRecordCount) yield `it wrote ${recordCount} records, and the limit is ${maxRecordCount}`;
};
