// The functions' external dependencies. lib/aws implements them on the AWS SDK, and lib/sim in memory.
// A port throws if a read fails; it never returns a default.

import type { LogLine } from '../core/diagnosis/log-excerpts.ts';
import type { ActionRequest } from '../core/model/action-request.ts';
import type { StoredEvidence } from '../core/model/diagnosis.ts';
import type { Notice } from '../core/model/notice.ts';
import type {
  AlarmSnapshot,
  ExecutionResult,
  InstanceFailure,
  ReleaseSnapshot,
  SoakEvidence,
  TargetSnapshot,
} from '../core/model/observation.ts';
import type { Policy } from '../core/model/policy.ts';
import type { Target } from '../targets/definitions.ts';

export interface Clock {
  now(): number;
  sleep(durationMs: number): Promise<void>;
}

export interface Logger {
  info(message: string, fields: Record<string, unknown>): void;
  error(message: string, fields: Record<string, unknown>): void;
  metric(name: string, value: number): void;
}

/** The SSM parameters' text. `undefined` if a parameter does not exist. */
export interface Policies {
  getSettings(): Promise<string | undefined>;
  get(service: string): Promise<string | undefined>;
  list(): Promise<Map<string, string>>;
}

/** The item of a service, or of the fleet: its state and the head of its chain. */
export interface StateItem {
  readonly name: string;
  /** 1 after the first commit, and incremented by each later one. */
  readonly version: number;
  /** JSON. `undefined` if an operator has removed the attribute to reset the service. */
  readonly state: string | undefined;
  readonly seq: number;
  readonly hash: string;
  /** Records up to this `seq` are in the archive. */
  readonly archived: number;
  /** The records whose notices have not been sent, in order. */
  readonly unsent: readonly number[];
}

/** An item whose attributes cannot be parsed. */
export interface InvalidItem {
  readonly name: string;
  readonly error: Error;
}

export interface StoredRecord {
  readonly seq: number;
  /** Without its newline. */
  readonly line: string;
  /** JSON. */
  readonly notice?: string;
}

export interface StateWrite {
  readonly name: string;
  /** The version that was read; 0 when there was no item. */
  readonly expectedVersion: number;
  readonly state: string;
  readonly seq: number;
  readonly hash: string;
  /** The `seq` of each record with a notice is added to the item's `unsent`. */
  readonly records: readonly StoredRecord[];
}

export interface Commit {
  readonly writes: readonly StateWrite[];
  readonly actionRequest?: ActionRequest;
  readonly evidence?: StoredEvidence;
}

/** Every read is strongly consistent. */
export interface StoreReader {
  read(name: string): Promise<StateItem | undefined>;
  list(): Promise<(StateItem | InvalidItem)[]>;
  readExecutionResult(decisionId: string): Promise<ExecutionResult | undefined>;
}

export interface Store extends StoreReader {
  /** Atomic. Returns false if an item is no longer at its `expectedVersion`. */
  commit(commit: Commit): Promise<boolean>;
  /** The records from `first` to `last`, inclusive, in order. */
  readRecords(name: string, first: number, last: number): Promise<StoredRecord[]>;
  /** Never decreases `archived`. Like `markSent`, it does not change `version`. */
  markArchived(name: string, seq: number): Promise<void>;
  markSent(name: string, seq: number): Promise<void>;
  /** DynamoDB deletes expired items late, so this may return expired evidence. */
  readEvidence(id: string): Promise<string | undefined>;
  /** Increments the counter of `key` for the window that ends at `windowEnd`, and returns the new count. */
  incrementCounter(key: string, windowEnd: number): Promise<number>;
}

/** The executor's side of the store. */
export interface ActionRequestStore {
  /** Idempotent for the first `caller`. Returns `undefined` to any other, or if the request does not exist. */
  claim(id: string, caller: string): Promise<ActionRequest | undefined>;
  saveResult(id: string, result: ExecutionResult): Promise<void>;
}

/** A table that was restored from a backup reuses sequence numbers. */
export class ArchiveConflictError extends Error {
  constructor(name: string, seq: number) {
    super(`the archive holds another record ${seq} of ${name}: was the table restored?`);
  }
}

export interface Archive {
  /** Stores the line and a newline as one object. Throws `ArchiveConflictError` if it exists with other content. */
  put(name: string, record: StoredRecord): Promise<void>;
}

export interface Targets {
  /**
   * In as few calls as AWS allows, and in the order of `targets`. `null` is a target that does not exist, and an `Error`
   * is one that could not be described. Throws only for throttling, so that the caller retries or backs off.
   */
  describe(targets: readonly Target[]): Promise<(TargetSnapshot | null | Error)[]>;
  /** Recent failures, oldest first. Empty for a kind that has no instances. */
  listInstanceFailures(target: Target): Promise<InstanceFailure[]>;
  describeRelease(target: Target, release: string): Promise<ReleaseSnapshot>;
  /** `invoked` covers the interval from `since` to `until`. */
  getSoakEvidence(target: Target, release: string, since: number, until: number): Promise<SoakEvidence>;
}

export interface Alarms {
  /** In as few calls as AWS allows. Alarms that do not exist are left out. */
  describe(names: readonly string[]): Promise<AlarmSnapshot[]>;
  /** `muted` lists those of `names` that an active mute rule covers. `errors` has each failed read, by alarm name. */
  listMuted(names: readonly string[]): Promise<{ muted: string[]; errors: ReadonlyMap<string, Error> }>;
}

/** One target, under its service's own role. */
export interface Actuator {
  describe(): Promise<TargetSnapshot | null>;
  /** Makes one call, with no retry. A rejection is `refused`, throttling throws, and any other failure is `doubt`. */
  send(): Promise<ExecutionResult>;
}

export type ActuatorFactory = (actionRequest: ActionRequest) => Promise<Actuator>;

export interface Notifier {
  send(notice: Notice): Promise<void>;
}

/** A queue that the gate reads. Messages are JSON. It throws unless every message was accepted. */
export interface Queue {
  send(messages: readonly string[]): Promise<void>;
}

/** Starts a function and does not wait for it. */
export type AsyncInvoker<Payload> = (payload: Payload) => Promise<void>;

/** The newest lines of a service's log groups, newest first within each, read under its log-reader role. */
export type LogReader = (policy: Policy, since: number) => Promise<LogLine[]>;

export interface ModelPrompt {
  readonly system: string;
  readonly prompt: string;
  /** The reply's JSON Schema. */
  readonly schema: object;
}

/** `value` is the reply's parsed JSON, not validated. */
export type ModelReply =
  { readonly value: unknown } | { readonly fault: 'malformed' | 'truncated' | 'filtered' | 'late' };

/** Invokes `policy.advisor.model`. Throws if the call fails. */
export type Model = (policy: Policy, prompt: ModelPrompt) => Promise<ModelReply>;

export interface AdvisorPorts {
  readonly clock: Clock;
  readonly log: Logger;
  readonly policies: Pick<Policies, 'get' | 'getSettings'>;
  readonly logs: LogReader;
  readonly model: Model;
  /** The gate attributes every message on this queue to the advisor, and treats it as tainted. */
  readonly queue: Queue;
}

export interface ObserverPorts {
  readonly clock: Clock;
  readonly log: Logger;
  readonly policies: Policies;
  readonly store: StoreReader;
  readonly targets: Targets;
  readonly alarms: Alarms;
}

export interface TriagePorts extends ObserverPorts {
  readonly queue: Queue;
  /** The advisor's input queue. */
  readonly diagnosisQueue: Queue;
}

export interface GatePorts extends ObserverPorts {
  readonly store: Store;
  readonly archive: Archive;
  readonly notifier: Notifier;
  readonly startExecutor: AsyncInvoker<{ decision: string }>;
}

export interface ExecutorPorts {
  readonly clock: Clock;
  readonly log: Logger;
  readonly actionRequests: ActionRequestStore;
  readonly actuators: ActuatorFactory;
}
