import { setTimeout as sleep } from 'node:timers/promises';
import type { ServiceStatus } from '../../api/status.ts';
import type { Client } from '../../client/client.ts';
import { readService } from '../../client/read-service.ts';
import { connectToGate } from '../../client/signed-client.ts';
import { toPrintable } from '../../common/escape.ts';
import { ApiError } from '../../core/model/api-error.ts';
import { getCondition } from '../../messages/condition.ts';
import { formatCause } from '../../messages/status.ts';
import { TARGET_DEFINITIONS } from '../../targets/definitions.ts';
import type { ExitCode } from '../command.ts';
import { parseDurationOption } from '../duration-option.ts';
import { printJson, printLines, printStderr } from '../output.ts';
import type { GateOptions } from './gate-options.ts';

const MAX_CONSECUTIVE_FAILURE_COUNT = 12;

type Options = GateOptions & { release?: string; timeout: string; interval: string };

interface WatchResult {
  readonly result: 'confirmed' | 'rolled_back' | 'replaced' | 'escalated' | 'timed_out';
  readonly release: string | null;
  readonly detail: string;
}

/** The value of `--release`. */
interface ReleaseSelector {
  /** The value in the form that `status` uses, or a bare revision number. */
  readonly name: string;
  matches(release: string): boolean;
}

function parseReleaseSelector(value: string): ReleaseSelector {
  // An empty value is usually an unset variable in a pipeline.
  if (value === '') throw new Error('--release is empty');
  const name = value.startsWith('arn:')
    ? Object.values(TARGET_DEFINITIONS).flatMap(({ releaseArnPattern }) => releaseArnPattern.exec(value) ?? [])[1]
    : value;
  if (name === undefined)
    throw new Error(
      `--release ${value} must be a task definition ARN with a revision, or a function ARN with a version`,
    );
  const isBareNumber = /^\d+$/.test(value);
  return { name, matches: (release) => release === name || (isBareNumber && release.endsWith(`:${name}`)) };
}

/** Returns why the live release does not pass yet, or `undefined` if it is confirmed and the service is healthy. */
function getPendingReason(service: ServiceStatus, now: string): string | undefined {
  const { release, confirmed, unconfirmed, incident, action, alarms } = service;
  if (incident || (action && action.stage !== 'shadow')) return getCondition(service, now).detail;
  // A silenced alarm opens no incident, but the service is still unhealthy.
  const firingAlarm = alarms.find(({ value }) => value === 'ALARM');
  if (firingAlarm) return `alarm ${firingAlarm.name} is in ALARM${firingAlarm.silenced ? ' (silenced)' : ''}`;
  return unconfirmed ?? (confirmed === release ? undefined : 'it is not confirmed');
}

function evaluateLiveRelease(service: ServiceStatus, release: string, now: string): WatchResult | string {
  const cause = service.incident?.escalated;
  if (cause) return { result: 'escalated', release, detail: `${release} needs a person: ${formatCause(cause)}` };
  const pendingReason = getPendingReason(service, now);
  if (pendingReason !== undefined) return `${release}: ${pendingReason}`;
  return { result: 'confirmed', release, detail: `${release} is confirmed` };
}

function buildRollbackResult(release: string, liveRelease: string): WatchResult {
  return { result: 'rolled_back', release, detail: `${release} was rolled back to ${liveRelease}` };
}

/**
 * Returns a function that maps each successive status reply to a result, or to a progress message if there is none yet.
 * Without `selector`, it tracks the first release that it observes live.
 */
function createReleaseTracker(
  selector: ReleaseSelector | undefined,
): (service: ServiceStatus, now: string) => WatchResult | string {
  /** Set once the release has been observed live. Until then, the live release may be its predecessor. */
  let trackedRelease: string | undefined;
  const earlierReleases = new Set<string>();
  return (service, now) => {
    const { release: liveRelease, confirmed, rolledBackFrom, problem } = service;
    if (problem) return `the gate cannot observe the service: ${problem}`;
    if (liveRelease === null) return 'the gate has not seen a release yet';
    if (trackedRelease === undefined && selector && !selector.matches(liveRelease)) {
      if (rolledBackFrom !== null && selector.matches(rolledBackFrom))
        return buildRollbackResult(rolledBackFrom, liveRelease);
      earlierReleases.add(liveRelease);
      return `${selector.name} is not live yet; ${liveRelease} is`;
    }
    trackedRelease ??= liveRelease;
    if (liveRelease !== trackedRelease) {
      // `status` commits nothing, so `rolledBackFrom` is null if the gate never recorded the tracked release.
      if (rolledBackFrom === trackedRelease || earlierReleases.has(liveRelease))
        return buildRollbackResult(trackedRelease, liveRelease);
      const detail = `${trackedRelease} was replaced by ${liveRelease}`;
      return { result: 'replaced', release: trackedRelease, detail };
    }
    // A watch that starts after a rollback finds a confirmed release live. Only `--release` can accept that release.
    if (!selector && rolledBackFrom !== null) return buildRollbackResult(rolledBackFrom, liveRelease);
    if (confirmed !== null) earlierReleases.add(confirmed);
    return evaluateLiveRelease(service, liveRelease, now);
  };
}

const isTransientError = (error: unknown): boolean =>
  !(error instanceof ApiError) || error.kind === 'failed' || error.kind === 'tooFast';

async function watchRelease(
  client: Client,
  name: string,
  selector: ReleaseSelector | undefined,
  timeoutMs: number,
  intervalMs: number,
): Promise<WatchResult> {
  const deadline = Date.now() + timeoutMs;
  const trackRelease = createReleaseTracker(selector);
  let failureCount = 0;
  let lastMessage = '';
  for (;;) {
    let update: WatchResult | string;
    try {
      const { service, status } = await readService(client, name);
      update = trackRelease(service, status.at);
      failureCount = 0;
    } catch (error) {
      if (!isTransientError(error) || ++failureCount >= MAX_CONSECUTIVE_FAILURE_COUNT || Date.now() >= deadline)
        throw error;
      update = `retrying after an error: ${(error as Error).message}`;
    }
    if (typeof update !== 'string') return update;
    if (update !== lastMessage) printStderr(`${name}: ${update}`);
    lastMessage = update;
    if (failureCount === 0 && Date.now() >= deadline)
      return { result: 'timed_out', release: selector?.name ?? null, detail: `timed out: ${update}` };
    await sleep(Math.max(0, Math.min(intervalMs, deadline - Date.now())));
  }
}

export async function runCommand(service: string, options: Options): Promise<ExitCode> {
  const timeoutMs = parseDurationOption('--timeout', options.timeout, '7d');
  const intervalMs = parseDurationOption('--interval', options.interval, '7d');
  const selector = options.release === undefined ? undefined : parseReleaseSelector(options.release);
  const watchResult = await watchRelease(await connectToGate(options), service, selector, timeoutMs, intervalMs);
  if (options.json) printJson({ service, ...watchResult });
  else printLines(toPrintable(`${service}: ${watchResult.detail}`));
  return watchResult.result === 'confirmed' ? 0 : 1;
}
