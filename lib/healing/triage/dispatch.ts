// Triage's output: requests for the gate and for the advisor.

import { formatError } from '../errors.ts';
import type { TriagePorts } from '../ports.ts';
import type { DiagnosisRequest, ReconcileRequest } from '../queue-messages.ts';
import type { PolicyCache } from './policy-cache.ts';

export async function enqueueReconcileRequests(
  { queue }: TriagePorts,
  cache: PolicyCache | undefined,
  requests: readonly (ReconcileRequest | null)[],
): Promise<void> {
  const bodies = requests
    .filter((request) => request !== null)
    .map((request) => JSON.stringify({ ...request, lastSighting: cache?.sightings.get(request.service) }));
  if (bodies.length > 0) await queue.send(bodies);
}

/** Called after the gate's requests are sent, and never throws: a diagnosis must not delay or disturb healing. */
export async function enqueueDiagnosisRequests(
  { diagnosisQueue, log }: TriagePorts,
  requests: readonly DiagnosisRequest[],
): Promise<void> {
  if (requests.length === 0) return;
  await diagnosisQueue
    .send(requests.map((request) => JSON.stringify(request)))
    .catch((error: unknown) => log.error('The advisor did not start', { cause: formatError(error) }));
}

/** Triage cannot record or page. The gate can, so it gets a request for each service, and gets the same error. */
export function toFailureRequests(
  { log }: TriagePorts,
  services: readonly string[],
  error: unknown,
): ReconcileRequest[] {
  log.error('Triage could not read', { services, cause: formatError(error) });
  return services.map((service) => ({ service }));
}
