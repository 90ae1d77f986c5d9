// The interfaces of a kind's definition, adapter and simulator. See docs/target-kinds.md.

import type * as z from 'zod';
import type { InstanceFailure, ReleaseSnapshot, SoakEvidence, TargetSnapshot } from '../core/model/observation.ts';
import type { Action } from '../core/model/proposal.ts';

export interface IamStatement {
  readonly actions: string[];
  readonly resources: string[];
  readonly conditions?: Record<string, unknown>;
}

/** Formats an ARN in the gate's partition, region and account. */
export type ArnFormatter = (service: string, resource: string) => string;

/** `NamedTarget` is the `target` prop of a `Protection` that has no construct. */
export interface TargetDefinition<Target, NamedTarget> {
  readonly noun: { readonly singular: string; readonly plural: string; readonly indefinite: string };
  /** The value of the kind's config key. Its JSON identifies stored releases: never add, default or reorder a key. */
  readonly schema: z.ZodObject;
  /** For the config's JSON Schema, by path from the service. */
  readonly descriptions: Readonly<Record<string, string>>;
  readonly supportedActions: readonly Action[];
  readonly requiresAlarm: boolean;
  /** Group 1 is the release name. */
  readonly releaseArnPattern: RegExp;
  /** An EventBridge rule that reports instance failures, and a schema that maps its events to their target. */
  readonly eventRule?: { readonly id: string; readonly pattern: object; readonly schema: z.ZodType<Target> };
  /** The adapter's read actions that IAM allows only on `*`. */
  readonly unscopedReadActions?: readonly string[];
  formatAddress(target: Target): string;
  /** Targets with equal keys can be described in one call. */
  getBatchKey?(target: Target): string;
  getObserverStatements(formatArn: ArnFormatter, partition: string): IamStatement[];
  getExecutorStatements(formatArn: ArnFormatter, target: NamedTarget): IamStatement[];
}

/** `null` if the target does not exist, and an `Error` if it could not be described. */
export type DescribeResult = TargetSnapshot | null | Error;

/** The `Targets` port, for one kind. */
export interface TargetAdapter<Target> {
  describeTargets(targets: readonly Target[]): Promise<DescribeResult[]>;
  describeRelease(target: Target, release: string): Promise<ReleaseSnapshot>;
  getSoakEvidence(target: Target, release: string, since: number, until: number): Promise<SoakEvidence>;
  listInstanceFailures?(target: Target): Promise<InstanceFailure[]>;
}

/** How the platform treats one simulated service. Independent of `TargetDefinition`, which the invariants check. */
export interface SimulatedTarget<Target> {
  readonly target: Target;
  readonly permittedActions: readonly Action[];
  /** Absent if the platform has no instances to scale or stop. `failureCauses` is keyed by a scenario's `stop`. */
  readonly instances?: { readonly count: number; readonly failureCauses: Readonly<Record<string, string>> };
  readonly defaultRollout: string;
  readonly hasTraffic: boolean;
  readonly supportsWeights?: boolean;
  /** The platform rejects an action if the deployment has changed since the decision. */
  readonly usesCompareAndSwap?: boolean;
  describeRollout(
    deployment: { at: number; rolledOut: boolean },
    isWeighted: boolean,
  ): Pick<TargetSnapshot, 'deployedAt' | 'changedAt' | 'rolloutPhase' | 'blockedActions'>;
  describeRelease(release: string, isRetired: boolean, digest: string): ReleaseSnapshot;
}

export interface TargetSimulator<Target, Spec> {
  /** The `name` that `createSimulatedTarget` was given. */
  getServiceName(target: Target): string;
  createSimulatedTarget(name: string, spec: Spec): SimulatedTarget<Target>;
}
