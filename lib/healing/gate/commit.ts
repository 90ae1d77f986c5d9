// Commits a context's state, records and action request in one transaction. No action starts before the commit.

import { appendRecord, EMPTY_HEAD } from '../../core/ledger/chain.ts';
import { fleetSchema } from '../../core/model/fleet.ts';
import { FLEET, METRIC } from '../../core/model/resource-names.ts';
import { stateSchema } from '../../core/model/state.ts';
import type { FleetContext, PendingEvent, ServiceContext } from '../../core/reconcile/context.ts';
import { toLedgerEvent } from '../../messages/entries.ts';
import { buildFleetNotice } from '../../messages/fleet-notices.ts';
import { buildServiceNotice } from '../../messages/notices.ts';
import { hasFleetChanged, hasServiceChanged, serializeState } from '../change-detection.ts';
import { formatError, WriteConflictError } from '../errors.ts';
import type { GatePorts, StateItem, StateWrite, StoredRecord } from '../ports.ts';
import { flushOutbox } from './outbox.ts';

const MAX_ATTEMPT_COUNT = 10;
const BACKOFF_STEP_MS = 15;

/** The items that a context was created from. */
export interface ReadSet {
  readonly item?: StateItem | undefined;
  readonly fleetItem: StateItem | undefined;
}

function buildWrite(
  name: string,
  item: StateItem | undefined,
  state: string,
  events: readonly PendingEvent[],
  now: number,
): StateWrite {
  let head = item ?? EMPTY_HEAD;
  const records = events.map((pending): StoredRecord => {
    const { incident, notification, snapshot } = pending;
    const entry = toLedgerEvent(pending, now);
    const next = appendRecord(head, name, now, incident, entry);
    head = next;
    if (!notification) return { seq: next.seq, line: next.line };
    const notice = snapshot
      ? buildServiceNotice({ ...snapshot, service: name, now, entry, notification })
      : buildFleetNotice(entry, notification, now);
    return { seq: next.seq, line: next.line, notice: JSON.stringify(notice) };
  });
  return { name, expectedVersion: item?.version ?? 0, state, seq: head.seq, hash: head.hash, records };
}

export async function startExecutor(ports: GatePorts, decision: string): Promise<void> {
  await ports.startExecutor({ decision }).catch((error: unknown) => {
    // The action request is stored, so the next sweep starts the executor unless the request has expired.
    ports.log.error('The executor did not start', { decision, cause: formatError(error) });
  });
}

/** Returns false, with nothing written, if another transaction committed first. */
async function commitContext(
  ports: GatePorts,
  context: FleetContext | ServiceContext,
  readSet: ReadSet,
): Promise<boolean> {
  const { item, fleetItem } = readSet;
  const { now, fleet, fleetEvents, evidence } = context;
  const serviceContext = 'state' in context ? context : undefined;
  const { service = FLEET, events = [], actionRequest } = serviceContext ?? {};
  const serviceWrite =
    serviceContext && hasServiceChanged(serviceContext, item)
      ? buildWrite(service, item, serializeState(stateSchema, serviceContext.state), events, now)
      : undefined;
  // An action request also writes the fleet's item, so that it conflicts with a concurrent pause or storm.
  const fleetWrite =
    actionRequest || hasFleetChanged(context, fleetItem)
      ? buildWrite(FLEET, fleetItem, serializeState(fleetSchema, fleet), fleetEvents, now)
      : undefined;
  const writes = [serviceWrite, fleetWrite].filter((write) => write !== undefined);
  if (writes.length > 0 && !(await ports.store.commit({ writes, actionRequest, evidence }))) return false;

  for (const { event } of [...events, ...fleetEvents]) {
    const decision = event.type === 'decision' ? { decision: event.decision, rule: event.rule, id: event.id } : {};
    ports.log.info('Recorded', { service, type: event.type, ...decision });
  }
  if (actionRequest) ports.log.metric(METRIC.actions, 1);
  await Promise.all([
    actionRequest && startExecutor(ports, actionRequest.id),
    serviceContext && flushOutbox(ports, service, item, serviceWrite?.records ?? []),
    (fleetWrite || !serviceContext) && flushOutbox(ports, FLEET, fleetItem, fleetWrite?.records ?? []),
  ]);
  return true;
}

/** Calls `prepare`, which must reread the state, until its context commits without a version conflict. */
export async function runTransaction<Result>(
  ports: GatePorts,
  prepare: () => Promise<{ result: Result; context: FleetContext | ServiceContext; readSet: ReadSet }>,
): Promise<Result> {
  for (let attemptCount = 1; attemptCount <= MAX_ATTEMPT_COUNT; attemptCount++) {
    const { result, context, readSet } = await prepare();
    if (await commitContext(ports, context, readSet)) return result;
    // The clock's milliseconds are the jitter: they differ between containers, and repeat in a simulation.
    await ports.clock.sleep(attemptCount * (BACKOFF_STEP_MS + (ports.clock.now() % BACKOFF_STEP_MS)));
  }
  throw new WriteConflictError(
    `the transaction failed after ${MAX_ATTEMPT_COUNT} attempts: an item's version changed each time`,
  );
}
