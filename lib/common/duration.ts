import * as z from 'zod';

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const UNIT_DURATIONS_MS: Record<string, number> = { d: DAY_MS, h: HOUR_MS, m: MINUTE_MS, s: SECOND_MS };
const FORMAT_MESSAGE = 'must be a duration with its unit, such as 30s, 10m, 1h30m or 7d';

/** The output stays a string, so that a stored policy keeps the text that the user wrote. */
export const durationSchema = z
  .string(FORMAT_MESSAGE)
  .regex(/^(\d{1,9}[dhms]){1,4}$/, { error: FORMAT_MESSAGE, abort: true });

export function parseDurationMs(duration: string): number {
  let totalMs = 0;
  let unitCount = 0;
  for (const character of duration) {
    const isDigit = character <= '9';
    if (!isDigit) totalMs += unitCount * (UNIT_DURATIONS_MS[character] ?? 0);
    unitCount = isDigit ? 10 * unitCount + Number(character) : 0;
  }
  return totalMs;
}

export function createDurationSchema(minimum: string, maximum: string): z.ZodString {
  const isInRange = (duration: string): boolean =>
    parseDurationMs(duration) >= parseDurationMs(minimum) && parseDurationMs(duration) <= parseDurationMs(maximum);
  return durationSchema.refine(isInRange, `must be between ${minimum} and ${maximum}`);
}

/** The two largest units: `2d3h`, `5m`, `0s`. */
export function formatDuration(durationMs: number): string {
  let remainingMs = Math.max(0, durationMs);
  const parts: string[] = [];
  for (const [unit, unitMs] of Object.entries(UNIT_DURATIONS_MS)) {
    if (remainingMs >= unitMs) parts.push(`${Math.floor(remainingMs / unitMs)}${unit}`);
    remainingMs %= unitMs;
  }
  return parts.slice(0, 2).join('') || '0s';
}

export function formatTimestamp(epochMs: number): string {
  return new Date(epochMs).toISOString();
}
