import { isThrottlingError } from '../common/retry.ts';
import type { ExecutionResult } from '../core/model/observation.ts';

const REQUEST_TIMEOUT_STATUS = 408;

/** Only a client error proves that AWS did not apply a call. */
export async function toExecutionResult(operation: string, call: Promise<unknown>): Promise<ExecutionResult> {
  try {
    await call;
    return { result: 'sent', detail: `${operation} was accepted` };
  } catch (error) {
    const { name, message, $metadata } = error as Error & { $metadata?: { httpStatusCode?: number } };
    const status = $metadata?.httpStatusCode ?? 0;
    const isRejected = status >= 400 && status < 500 && status !== REQUEST_TIMEOUT_STATUS;
    if (isRejected && isThrottlingError(error)) throw error;
    return { result: isRejected ? 'refused' : 'doubt', detail: `${name}: ${message}` };
  }
}
