// A service's state as read from AWS. Adapters report counts and states, and the core interprets them.
// Times are milliseconds since 1970.

import type { BlockedActions } from './proposal.ts';

export interface TargetSnapshot {
  /** `family:revision` for ECS; the version number for Lambda. */
  readonly release: string;
  /** The primary deployment's id for ECS; the alias's `RevisionId` for Lambda. */
  readonly deployment: string;
  /** When that deployment was created. `null` for Lambda. */
  readonly deployedAt: number | null;
  /** The latest change to any deployment, used to detect a stale read. `null` for Lambda. */
  readonly changedAt: number | null;
  /** When the ECS service was created, used to detect its re-creation under the same name. */
  readonly createdAt: number | null;
  /** The service's desired count. 1 for an alias. */
  readonly desired: number;
  /** Running tasks of the primary deployment. 1 for an alias. */
  readonly running: number;
  /** Running tasks of all other deployments. */
  readonly runningOld: number;
  /** `null` if the platform reports none: the rollout is then complete when `running` reaches `desired`. */
  readonly rolloutPhase: 'IN_PROGRESS' | 'COMPLETED' | 'FAILED' | null;
  readonly blockedActions: BlockedActions;
  /** The controller's name, if the reason in `blockedActions` is `controller`. */
  readonly externalController?: string;
}

export type AlarmValue = 'OK' | 'ALARM' | 'INSUFFICIENT_DATA';

export interface AlarmSnapshot {
  readonly name: string;
  readonly value: AlarmValue;
  /** When it changed to `value`. */
  readonly since: number;
  /** In ALARM, the end of the first breaching period, which is at or before `since`. In other states, `since`. */
  readonly onset: number;
  /** Period times evaluation periods; for a composite, the longest among the alarms beneath it. */
  readonly window: number;
  readonly actionsEnabled: boolean;
  /** A composite whose suppressor is blocking its actions. */
  readonly suppressed: boolean;
}

/** An instance that crashed, failed to start or failed its health check. */
export interface InstanceFailure {
  readonly id: string;
  readonly release: string;
  readonly at: number;
  /** Recorded in the ledger. */
  readonly cause: string;
}

/** Whether a release could be deployed now. */
export interface ReleaseSnapshot {
  readonly status: 'active' | 'inactive' | 'missing';
  /** Its ECR images, each with the digest that its reference currently resolves to. */
  readonly images: readonly {
    readonly image: string;
    readonly digest: string | 'missing' | 'unreadable';
    /** The cause, if `digest` is `unreadable`. */
    readonly error?: string;
  }[];
}

/** The data about a deployment that is read at the end of its soak. */
export interface SoakEvidence {
  /** Always true for ECS. */
  readonly invoked: boolean;
  /** The digest that its tasks run, by image reference. */
  readonly images: Readonly<Record<string, string>>;
}

/**
 * The executor's result for an `ActionRequest`. `doubt`: the call may or may not have been applied. `deferred`: it was
 * not applied, for a transient cause.
 */
export interface ExecutionResult {
  readonly result: 'sent' | 'refused' | 'doubt' | 'deferred';
  readonly detail: string;
}

/** The last time that triage saw a deployment live. A sweep without changes writes nothing, so the state does not have it. */
export interface DeploymentSighting {
  readonly deployment: string;
  readonly at: number;
}

/** What is read for every service, in batches. */
export interface BaseObservation {
  /** When the read began. */
  readonly at: number;
  /** `null` when the service or alias does not exist. */
  readonly target: TargetSnapshot | null;
  /** Those of the policy's alarms that exist. */
  readonly alarms: readonly AlarmSnapshot[];
}

/** Adds the details that need their own API calls. An absent detail was not read. */
export interface Observation extends BaseObservation {
  readonly instanceFailures?: readonly InstanceFailure[];
  /** The alarms that an active mute rule covers, among those that fire, or lost their data while muted. */
  readonly muted?: readonly string[];
  /** The alarms whose mute rules could not be read. Each keeps its recorded `muted`. */
  readonly muteUnknown?: readonly string[];
  /** By name, the confirmed releases that a rollback or a restart could deploy. */
  readonly releases?: ReadonlyMap<string, ReleaseSnapshot>;
  readonly lastSighting?: DeploymentSighting | undefined;
  readonly soakEvidence?: SoakEvidence;
  readonly executionResult?: ExecutionResult;
}
