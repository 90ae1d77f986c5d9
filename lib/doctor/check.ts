// The `Check` interface, and helpers that gate checks and service checks share.

import { formatTimestamp } from '../common/duration.ts';
import { getActivePause } from '../core/health/health.ts';
import { InvalidStoredDataError } from '../core/model/deserialize.ts';
import type { AlarmSnapshot } from '../core/model/observation.ts';
import type { Pause } from '../core/model/state.ts';

/** The detail of each finding. A falsy value or an empty array means that the check passed. */
export type CheckResult = string | false | undefined | readonly string[];

export interface Check<Facts> {
  readonly name: string;
  readonly level: 'fail' | 'warn';
  readonly problem: string;
  readonly fix: string;
  /** Throws if a fact cannot be read, which is reported as `unchecked`. */
  findProblems(facts: Facts): Promise<CheckResult>;
}

export async function getParseErrorMessage(read: () => Promise<unknown>): Promise<string[]> {
  try {
    await read();
    return [];
  } catch (error) {
    if (error instanceof InvalidStoredDataError) return [error.message];
    throw error;
  }
}

export function formatActivePause(pause: Pause | null, now: number): CheckResult {
  if (!pause || !getActivePause(pause, now)) return false;
  return `by ${pause.by}, ${pause.until === null ? 'with no end' : `until ${formatTimestamp(pause.until)}`}: ${pause.reason}`;
}

export const findMissingNames = (names: readonly string[], found: readonly AlarmSnapshot[]): string[] =>
  names.filter((name) => !found.some((alarm) => alarm.name === name));

export const isSilenced = ({ actionsEnabled, suppressed }: AlarmSnapshot): boolean => !actionsEnabled || suppressed;
