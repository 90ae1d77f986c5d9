// The triage function. It reads AWS's structured facts and never a log, so its proposals are untainted.

import { MINUTE_MS } from '../../common/duration.ts';
import { InvalidStoredDataError, parseFleet } from '../../core/model/deserialize.ts';
import { getTarget, type Policy } from '../../core/model/policy.ts';
import { FLEET } from '../../core/model/resource-names.ts';
import { getDisplayName } from '../../targets/definitions.ts';
import { formatError } from '../errors.ts';
import { observeServices } from '../observe.ts';
import type { TriagePorts } from '../ports.ts';
import type { ChangeEvent, DiagnosisRequest } from '../queue-messages.ts';
import { enqueueDiagnosisRequests, enqueueReconcileRequests, toFailureRequests } from './dispatch.ts';
import { getDiagnosisRequests, runDryRun } from './dry-run.ts';
import { createCachedContext, getValidPolicies, type PolicyCache, refreshCache } from './policy-cache.ts';
import { runSweep } from './sweep.ts';

export interface Triage {
  sweep(): Promise<void>;
  handleEvents(events: readonly ChangeEvent[]): Promise<void>;
}

/** Events are matched against policies that are at most this old. The sweep covers a newer service. */
const CACHE_TTL_MS = 5 * MINUTE_MS;

async function handleChangeEvents(
  ports: TriagePorts,
  cache: PolicyCache,
  events: readonly ChangeEvent[],
): Promise<void> {
  const alarms = new Set(events.flatMap((event) => ('alarm' in event ? event.alarm : [])));
  const stoppedTargetNames = new Set(events.flatMap((event) => ('alarm' in event ? [] : getDisplayName(event.target))));
  const hasStoppedTask = (policy: Policy): boolean =>
    stoppedTargetNames.size > 0 && stoppedTargetNames.has(getDisplayName(getTarget(policy)));
  const policies = getValidPolicies(cache).filter(
    (policy) => hasStoppedTask(policy) || policy.alarms.some((name) => alarms.has(name)),
  );
  if (policies.length === 0) return;
  const names = policies.map(({ name }) => name);
  const diagnosisRequests: DiagnosisRequest[] = [];

  const requests = await Promise.all([
    observeServices(ports, policies),
    ...[FLEET, ...names].map((name) => ports.store.read(name)),
  ])
    .then(([bases, fleetItem, ...items]) => {
      const fleet = parseFleet(fleetItem?.state);
      return policies.flatMap((policy, index) => {
        const base = bases[index];
        if (base instanceof Error) return toFailureRequests(ports, [policy.name], base);
        const context = createCachedContext(ports.clock.now(), cache, policy.name, items[index], fleet);
        const request = runDryRun(context, items[index], base);
        diagnosisRequests.push(...getDiagnosisRequests(context));
        // Only the gate reads why a task stopped: reading it here too would delay the rollback.
        return request ?? (hasStoppedTask(policy) ? { service: policy.name } : null);
      });
    })
    .catch((error: unknown) => toFailureRequests(ports, names, error));
  await enqueueReconcileRequests(ports, cache, requests);
  await enqueueDiagnosisRequests(ports, diagnosisRequests);
}

export function createTriage(ports: TriagePorts): Triage {
  let cache: PolicyCache | undefined;

  const runOrReport = async (isSweep: boolean, run: () => Promise<void>): Promise<void> => {
    try {
      await run();
    } catch (error) {
      const requests = toFailureRequests(ports, [FLEET], error);
      const sweepFailure = { service: FLEET, failure: formatError(error) };
      await enqueueReconcileRequests(ports, cache, isSweep ? [sweepFailure] : requests);
      if (!(error instanceof InvalidStoredDataError)) throw error;
    }
  };

  return {
    sweep: () =>
      runOrReport(true, async () => {
        const [refreshed, items] = await Promise.all([refreshCache(ports, cache), ports.store.list()]);
        cache = refreshed;
        await runSweep(ports, refreshed, items);
      }),
    handleEvents: (events) =>
      runOrReport(false, async () => {
        if (!cache || ports.clock.now() - cache.at > CACHE_TTL_MS) cache = await refreshCache(ports, cache);
        await handleChangeEvents(ports, cache, events);
      }),
  };
}
