// How every SDK client is configured. The caller names the class, so a bundle holds only the clients it uses.

import { SECOND_MS } from '../common/duration.ts';
import { createRetryStrategy } from './retry.ts';

const REQUEST_TIMEOUT_MS = 5 * SECOND_MS;

/** Calls in flight at once, for one batch of work. */
export const FAN_OUT_OPTIONS = { concurrency: 5 } as const;

export const CLIENT_CONFIG = {
  retryStrategy: createRetryStrategy(true),
  requestHandler: {
    // Without the flag, the SDK only logs a warning and keeps waiting.
    requestTimeout: REQUEST_TIMEOUT_MS,
    throwOnRequestTimeout: true,
    // The request timeout ends at the reply's headers. This covers a body that stalls.
    socketTimeout: REQUEST_TIMEOUT_MS,
  },
} as const;

/** By default the SQS client sends to the queue URL's host, whatever endpoint is configured. */
export const QUEUE_CLIENT_CONFIG = { ...CLIENT_CONFIG, useQueueUrlAsEndpoint: false } as const;

/** For calls with no idempotency token: a retry would deploy a service twice, or pay a model twice. */
export const SINGLE_ATTEMPT_CONFIG = { retryStrategy: createRetryStrategy(false) } as const;

export interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken: string;
}
