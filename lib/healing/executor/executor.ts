// Executes one committed decision, at most once. The payload holds only its id, never the action's parameters.

import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { SECOND_MS } from '../../common/duration.ts';
import { getRetryDelayMs, getTransientCause } from '../../common/retry.ts';
import { type ActionRequest, decisionIdSchema } from '../../core/model/action-request.ts';
import type { ExecutionResult } from '../../core/model/observation.ts';
import { formatError } from '../errors.ts';
import type { Actuator, ExecutorPorts } from '../ports.ts';

const payloadSchema = z.strictObject({ decision: decisionIdSchema });

/** The call must end before `expiresAt`. This margin covers its timeout and clock skew. */
const CALL_MARGIN_MS = 15 * SECOND_MS;

/** Half of the function's timeout, which leaves time to save the result. */
const RESEND_TIMEOUT_MS = 15 * SECOND_MS;

/** The gate decides again, from the target's new state. */
const toDeferredResult = (detail: string): ExecutionResult => ({ result: 'deferred', detail });

/** Returns the actuator, or the reason to defer the action. */
async function prepareActuator(ports: ExecutorPorts, request: ActionRequest): Promise<Actuator | string> {
  const actuator = await ports.actuators(request);
  const snapshot = await actuator.describe();
  if (!snapshot) return 'the target no longer exists';
  if (snapshot.deployment !== request.replaces) return 'the target changed after the decision';
  if (snapshot.blockedActions[request.action] === 'weighted') return 'the alias is weighted';
  return ports.clock.now() > request.expiresAt - CALL_MARGIN_MS ? 'the decision had expired' : actuator;
}

/** Never throws. A throttled call was not applied, so it is repeated, each time after a new check of the target. */
async function executeAction(ports: ExecutorPorts, request: ActionRequest): Promise<ExecutionResult> {
  const { clock } = ports;
  const startedAt = clock.now();
  for (let attemptCount = 1; ; attemptCount++) {
    let isSent = false;
    try {
      const prepared = await prepareActuator(ports, request);
      if (typeof prepared === 'string') return toDeferredResult(prepared);
      isSent = true;
      return await prepared.send();
    } catch (error) {
      const cause = getTransientCause(error);
      const detail = formatError(error);
      if (!isSent) return { result: cause ? 'deferred' : 'refused', detail };
      if (cause !== 'throttling') return { result: 'doubt', detail };
      const elapsedMs = clock.now() - startedAt;
      const delayMs = getRetryDelayMs({ cause, attemptCount, elapsedMs, remainingMs: RESEND_TIMEOUT_MS - elapsedMs });
      if (delayMs === null) return toDeferredResult(detail);
      await clock.sleep(delayMs);
    }
  }
}

export async function handleExecutionRequest(ports: ExecutorPorts, payload: unknown): Promise<void> {
  const { decision } = payloadSchema.parse(payload);
  // The claim comes first, so that nothing runs between the last check of the target and the call.
  const request = await ports.actionRequests.claim(decision, randomUUID());
  if (!request) {
    ports.log.info('The action request is missing or already claimed', { decision });
    return;
  }
  const result = await executeAction(ports, request);
  ports.log.info('Action executed', { decision, action: request.action, ...result });
  await ports.actionRequests.saveResult(decision, result);
}
