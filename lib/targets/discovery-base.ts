import pMap from 'p-map';
import type { TargetSnapshot } from '../core/model/observation.ts';
import type { Check } from '../doctor/check.ts';
import type { Statement } from '../doctor/iam-policy.ts';
import { FAN_OUT_OPTIONS } from '../sdk/clients.ts';
import type { Target } from './definitions.ts';

export interface DiscoveredTarget {
  readonly target: Target;
  /** A short and a qualified name for the service. */
  readonly names: readonly [string, string];
  /** The results of `getMetricSubject` that refer to this target. */
  readonly metricSubjects: readonly string[];
  readonly logGroups: readonly string[];
  readonly externalController?: string | undefined;
}

export type ProgressCallback = (completedCount: number, totalCount: number) => void;

/** What `init`, `deploy` and `doctor` read about a kind. `Inspection` has the calls that the caller retries. */
export interface TargetDiscovery<KindTarget, Inspection = unknown> {
  readonly progressLabel: string;
  readonly checks: readonly Check<TargetSnapshot>[];
  discoverTargets(onProgress: ProgressCallback): Promise<DiscoveredTarget[]>;
  /** Identifies the resource that a metric describes, if it is of this kind. */
  getMetricSubject(dimensions: Readonly<Record<string, string | undefined>>): string | undefined;
  /** Names the resource whose absence prevents `deploy` from protecting `target`. */
  findMissingResource(target: KindTarget, snapshot: TargetSnapshot | null): string | undefined;
  /** The props of the kind's named target that the config omits. */
  readProtectionProps?(inspection: Inspection, release: string): Promise<Record<string, unknown>>;
  /** Why `statements` would deny a rollback to `release`. */
  listRoleGaps?(
    inspection: Inspection,
    target: KindTarget,
    release: string,
    statements: Statement[],
  ): Promise<string[]>;
  /** Whether a push could change the digest of `image`. */
  isImageMutable?(inspection: Inspection, image: string): Promise<boolean>;
}

export async function mapWithProgress<Entry>(
  entries: readonly Entry[],
  onProgress: ProgressCallback,
  discover: (entry: Entry) => Promise<DiscoveredTarget | DiscoveredTarget[]>,
): Promise<DiscoveredTarget[]> {
  let completedCount = 0;
  onProgress(completedCount, entries.length);
  const reportCompletion = (): void => onProgress(++completedCount, entries.length);
  return (await pMap(entries, (entry) => discover(entry).finally(reportCompletion), FAN_OUT_OPTIONS)).flat();
}
