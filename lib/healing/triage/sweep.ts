// Each minute, triage observes every service, in batches, and sends the gate a request for each that needs one.

import pMap from 'p-map';
import { isThrottlingError } from '../../common/retry.ts';
import { parseFleet } from '../../core/model/deserialize.ts';
import type { BaseObservation } from '../../core/model/observation.ts';
import { getTarget } from '../../core/model/policy.ts';
import { FLEET, METRIC } from '../../core/model/resource-names.ts';
import { getBatchKey } from '../../targets/definitions.ts';
import { hasFleetChanged } from '../change-detection.ts';
import { hasPolicy, isPolicy } from '../create-context.ts';
import { findFleetItem, hasBacklog, isValidItem, parseServiceItems } from '../items.ts';
import { observeServiceDetails, observeServices } from '../observe.ts';
import type { InvalidItem, StateItem, TriagePorts } from '../ports.ts';
import type { DiagnosisRequest, ReconcileRequest } from '../queue-messages.ts';
import { reconcileFleet } from '../reconcile-fleet.ts';
import { enqueueDiagnosisRequests, enqueueReconcileRequests, toFailureRequests } from './dispatch.ts';
import { getDiagnosisRequests, needsDetailedObservation, runDryRun } from './dry-run.ts';
import {
  createCachedContext,
  getCachedState,
  getValidPolicies,
  type PolicyCache,
  recordSighting,
} from './policy-cache.ts';

/** Services observed together. An error in one batch does not affect the others. */
const BATCH_SIZE = 100;
const CONCURRENCY = 4;

function emitBacklogMetrics({ log }: TriagePorts, items: readonly StateItem[]): void {
  const unarchivedCount = items.reduce((sum, { seq, archived }) => sum + seq - archived, 0);
  const unsentCount = items.reduce((sum, { unsent }) => sum + unsent.length, 0);
  log.metric(METRIC.unarchived, unarchivedCount);
  log.metric(METRIC.unsent, unsentCount);
}

export async function runSweep(
  ports: TriagePorts,
  cache: PolicyCache,
  listed: readonly (StateItem | InvalidItem)[],
): Promise<void> {
  const validItems = listed.filter(isValidItem);
  emitBacklogMetrics(ports, validItems);
  const items = new Map(validItems.map((item) => [item.name, item]));
  const states = parseServiceItems(listed, (item) => getCachedState(cache, item));
  const fleetItem = findFleetItem(listed);
  const fleetContext = { now: ports.clock.now(), fleet: parseFleet(fleetItem?.state), fleetEvents: [] };
  reconcileFleet(fleetContext, cache.settings, states);

  const fleet = parseFleet(fleetItem?.state);
  const diagnosisRequests: DiagnosisRequest[] = [];
  const checkService = async (service: string, base?: BaseObservation | Error): Promise<ReconcileRequest | null> => {
    const item = items.get(service);
    // The fleet's reconciliation pages for an invalid item.
    if (states.get(service) instanceof Error) return hasBacklog(item) ? { service } : null;
    try {
      if (base instanceof Error) throw base;
      const context = createCachedContext(ports.clock.now(), cache, service, item, fleet);
      if (base) recordSighting(cache, context, base);
      let request = runDryRun(context, item, base);
      diagnosisRequests.push(...getDiagnosisRequests(context));
      if (!request && hasPolicy(context) && needsDetailedObservation(context))
        request = runDryRun(context, item, await observeServiceDetails(ports, context.policy, context.state, base));
      if (!request) cache.states.set(service, { text: item?.state, state: context.state });
      return request;
    } catch (error) {
      return toFailureRequests(ports, [service], error)[0] ?? null;
    }
  };

  // Sorted so that targets that one call can describe are in the same batch.
  const policies = getValidPolicies(cache).sort((a, b) =>
    getBatchKey(getTarget(a)).localeCompare(getBatchKey(getTarget(b))),
  );
  const withoutPolicy = [...new Set([...cache.policies.keys(), ...states.keys()])].filter(
    (name) => !isPolicy(cache.policies.get(name)),
  );
  await enqueueReconcileRequests(ports, cache, [
    hasFleetChanged(fleetContext, fleetItem) || hasBacklog(fleetItem) ? { service: FLEET } : null,
    ...(await Promise.all(withoutPolicy.map((name) => checkService(name)))),
  ]);

  let throttlingError: unknown;
  for (let start = 0; start < policies.length; start += BATCH_SIZE) {
    const batch = policies.slice(start, start + BATCH_SIZE);
    const requests = await observeServices(ports, batch).then(
      (bases) => pMap(batch, ({ name }, index) => checkService(name, bases[index]), { concurrency: CONCURRENCY }),
      (error: unknown) => {
        const names = batch.map(({ name }) => name);
        if (!isThrottlingError(error)) return toFailureRequests(ports, names, error);
        // A request for each service would only add to the load.
        throttlingError = error;
        return [];
      },
    );
    await enqueueReconcileRequests(ports, cache, requests);
  }
  await enqueueDiagnosisRequests(ports, diagnosisRequests);
  if (throttlingError) throw throttlingError;
  if (fleet.apiErrorSince !== null) await enqueueReconcileRequests(ports, cache, [{ service: FLEET, failure: null }]);
  ports.log.metric(METRIC.sweeps, 1);
}
