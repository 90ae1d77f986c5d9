import type { TransientCause } from '../common/retry.ts';
import { MAX_LABEL_LENGTH, sanitizeText } from '../common/sanitize.ts';
import { InvalidStoredDataError } from '../core/model/deserialize.ts';

/** Every attempt of a transaction had a version conflict. Like throttling, it indicates load. */
export class WriteConflictError extends Error {
  override readonly name = 'WriteConflictError';
  readonly transientCause: TransientCause = 'throttling';
}

export function formatError(error: unknown): string {
  if (error instanceof InvalidStoredDataError) return error.message;
  return sanitizeText(error instanceof Error ? `${error.name}: ${error.message}` : String(error), MAX_LABEL_LENGTH);
}
