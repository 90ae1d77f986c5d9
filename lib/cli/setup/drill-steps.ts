// Waits for a confirmed version, deploys a failing one, and polls the ledger until the gate rolls it back.

import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration, SECOND_MS } from '../../common/duration.ts';
import { isCandidate } from '../../core/health/health.ts';
import { parseState, parseStoredJson } from '../../core/model/deserialize.ts';
import type { Policy } from '../../core/model/policy.ts';
import { recordSchema } from '../../core/model/record.ts';
import type { ServiceState } from '../../core/model/state.ts';
import type { Store } from '../../healing/ports.ts';
import { formatEvent } from '../../messages/events.ts';
import { formatUnconfirmedReason } from '../../messages/reasons.ts';
import type { AliasPosition, DrillService } from '../../targets/lambda/sandbox.ts';
import { printStderr } from '../output.ts';

export interface Drill {
  readonly policy: Policy;
  readonly service: DrillService;
  readonly store: Pick<Store, 'read' | 'readRecords'>;
  readonly intervalMs: number;
  /** Its `reason` is a `DrillResult`. Checked only between AWS calls, so that no call has an unknown outcome. */
  readonly stopSignal: AbortSignal;
}

export interface DrillResult {
  readonly result: 'rolled_back' | 'escalated' | 'replaced' | 'timed_out' | 'interrupted';
  readonly detail: string;
  /** The duration of each step, from the end of the previous one. */
  readonly seconds?: { readonly alarm: number; readonly decision: number; readonly rollback: number };
}

const REPLACED_RESULT: DrillResult = {
  result: 'replaced',
  detail: 'the alias was moved, and not by the gate or this drill',
};

/** Invokes the alias every `intervalMs` until `poll` returns a value or `stopSignal` aborts. */
async function pollWithTraffic<Value>(
  drill: Drill,
  poll: () => Promise<Value | undefined>,
): Promise<Value | DrillResult> {
  const { service, intervalMs, stopSignal } = drill;
  for (;;) {
    const value = await poll();
    if (value) return value;
    if (stopSignal.aborted) return stopSignal.reason;
    await service.invokeAlias();
    await sleep(intervalMs, undefined, { signal: stopSignal }).catch(() => {});
  }
}

function getNotReadyReason(
  state: ServiceState,
  policy: Policy,
  { version, revision }: AliasPosition,
): string | undefined {
  if (state.observationError) return `the gate cannot observe the service: ${state.observationError.cause}`;
  if (state.live?.deployment !== revision) return `the gate has not seen version ${version} go live`;
  if (state.incident) return 'an earlier incident is still open';
  if (isCandidate(state))
    return `version ${version} is not confirmed: ${formatUnconfirmedReason(state, policy, state.observedAt)}`;
  return undefined;
}

/** Returns the confirmed version, and the `seq` of the last record before the drill. */
function waitForConfirmedVersion(
  drill: Drill,
): Promise<{ confirmedPosition: AliasPosition; seq: number } | DrillResult> {
  const { policy, service, store } = drill;
  let lastReason = '';
  return pollWithTraffic(drill, async () => {
    const [confirmedPosition, item] = await Promise.all([service.getPosition(), store.read(policy.name)]);
    const reason = getNotReadyReason(parseState(policy.name, item?.state), policy, confirmedPosition);
    if (reason === undefined) return { confirmedPosition, seq: item?.seq ?? 0 };
    if (reason !== lastReason) printStderr(`sending traffic and waiting: ${reason}`);
    lastReason = reason;
    return undefined;
  });
}

function waitForRollback(
  drill: Drill,
  confirmedPosition: AliasPosition,
  failingPosition: AliasPosition,
  seq: number,
): Promise<DrillResult> {
  const { policy, service, store } = drill;
  const deployedAt = Date.now();
  let alarmedAt = deployedAt;
  let decidedAt: number | undefined;
  const printStep = (at: number, text: string): void =>
    printStderr(`${`+${formatDuration(at - deployedAt)}`.padEnd(7)} ${text}`);
  printStep(deployedAt, `version ${failingPosition.version} is live, and fails every call`);

  return pollWithTraffic(drill, async (): Promise<DrillResult | undefined> => {
    // Read the alias before the ledger: the gate records a decision before it moves the alias.
    const live = await service.getPosition();
    const now = Date.now();
    const lastSeq = (await store.read(policy.name))?.seq ?? seq;
    for (const { line } of await store.readRecords(policy.name, seq + 1, lastSeq)) {
      const record = parseStoredJson(recordSchema, line, 'a record');
      const at = Date.parse(record.type === 'opened' ? record.since : record.at);
      printStep(at, formatEvent(record));
      if (record.type === 'opened') alarmedAt = at;
      if (record.type === 'decision' && record.decision === 'allow' && record.action === 'rollback') decidedAt = at;
      if (record.type === 'escalated') return { result: 'escalated', detail: formatEvent(record) };
    }
    seq = lastSeq;
    // The revision from before the drill is a stale read.
    if (live.version === failingPosition.version || live.revision === confirmedPosition.revision) return undefined;
    if (decidedAt === undefined || live.version !== confirmedPosition.version) return REPLACED_RESULT;

    const getElapsedSeconds = (from: number, to: number): number => Math.max(0, Math.round((to - from) / SECOND_MS));
    const seconds = {
      alarm: getElapsedSeconds(deployedAt, alarmedAt),
      decision: getElapsedSeconds(alarmedAt, decidedAt),
      rollback: getElapsedSeconds(decidedAt, now),
    };
    const steps = Object.entries(seconds).map(
      ([step, stepSeconds]) => `${step} ${formatDuration(stepSeconds * SECOND_MS)}`,
    );
    const detail = `the gate rolled version ${failingPosition.version} back to ${confirmedPosition.version} (${steps.join(', ')})`;
    return { result: 'rolled_back', detail, seconds };
  });
}

async function restoreAlias(
  service: DrillService,
  confirmedPosition: AliasPosition,
  failingVersion: string,
  failingPosition?: AliasPosition,
): Promise<void> {
  try {
    // If `failingPosition` is undefined, `moveAlias` may have succeeded and lost its response.
    const from = failingPosition ?? (await service.getPosition());
    if (from.version === failingVersion && (await service.moveAlias(from, confirmedPosition.version)))
      printStderr(`put the alias back to version ${confirmedPosition.version}`);
  } catch (error) {
    printStderr(
      `version ${failingVersion} may still be live: point the alias at version ${confirmedPosition.version}, or run the drill again`,
    );
    throw error;
  }
}

export async function runDrill(drill: Drill): Promise<DrillResult> {
  const { service, stopSignal } = drill;
  const ready = await waitForConfirmedVersion(drill);
  if ('result' in ready) return ready;
  const { confirmedPosition, seq } = ready;
  printStderr(`version ${confirmedPosition.version} is confirmed; publishing one that fails`);
  const failingVersion = await service.publishFailingVersion();
  if (stopSignal.aborted) return stopSignal.reason;

  let failingPosition: AliasPosition | undefined;
  let result: DrillResult | undefined;
  try {
    failingPosition = await service.moveAlias(confirmedPosition, failingVersion);
    result = failingPosition ? await waitForRollback(drill, confirmedPosition, failingPosition, seq) : REPLACED_RESULT;
    return result;
  } finally {
    if (result?.result !== 'rolled_back')
      await restoreAlias(service, confirmedPosition, failingVersion, failingPosition);
  }
}
