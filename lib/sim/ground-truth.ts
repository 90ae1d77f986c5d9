// The history of one simulated service. The outcome and the invariant checks read it; the gate cannot.

import type { AlarmValue } from '../core/model/observation.ts';
import { type Interval, mergeIntervals } from './intervals.ts';
import type { ReleaseBehavior } from './scenario.ts';

/** `weights` is a change of an alias's weights, which keeps the release. */
export type DeploymentAuthor = 'initial' | 'pipeline' | 'gate' | 'circuit-breaker' | 'weights';

export interface DeploymentRecord {
  readonly release: string;
  readonly author: DeploymentAuthor;
  /** The release's behaviour when the deployment started. */
  readonly behaviour: ReleaseBehavior;
  readonly at: number;
}

export interface ServiceSnapshot {
  readonly deployment: DeploymentRecord;
  readonly rolledOut: boolean;
  readonly healthy: boolean;
  readonly alarm: AlarmValue;
  /** The value at which the scenario holds the alarm, or `null` if the alarm follows health. */
  readonly alarmOverride: AlarmValue | null;
  readonly silenced: boolean;
  readonly weighted: boolean;
  readonly desiredCount: number;
}

/** Consecutive deployments of one release. `author` made the first of them. */
export interface LivePeriod extends Interval {
  readonly release: string;
  readonly author: DeploymentAuthor;
}

export class GroundTruth {
  /** When a task exited with an error or failed its health check. */
  readonly taskFailureTimes: number[] = [];
  readonly #snapshots: { readonly at: number; readonly snapshot: ServiceSnapshot }[] = [];

  /** `snapshot` holds from `at` until the next call. */
  recordSnapshot(at: number, snapshot: ServiceSnapshot): void {
    this.#snapshots.push({ at, snapshot });
  }

  /** The maximal intervals in which `predicate` held, in order. */
  getIntervals(predicate: (snapshot: ServiceSnapshot) => boolean): Interval[] {
    const intervals = this.#snapshots.flatMap(({ at, snapshot }, index) =>
      predicate(snapshot) ? [{ from: at, to: this.#snapshots[index + 1]?.at ?? Number.POSITIVE_INFINITY }] : [],
    );
    return mergeIntervals(intervals).filter(({ from, to }) => to > from);
  }

  getOutages(): Interval[] {
    return this.getIntervals(({ healthy }) => !healthy);
  }

  getDeployments(): DeploymentRecord[] {
    return [...new Set(this.#snapshots.map(({ snapshot }) => snapshot.deployment))];
  }

  getLivePeriods(): LivePeriod[] {
    const arrivals = this.getDeployments().filter(
      ({ release }, index, deployments) => release !== deployments[index - 1]?.release,
    );
    return arrivals.map(({ release, author, at }, index) => {
      return { release, author, from: at, to: arrivals[index + 1]?.at ?? Number.POSITIVE_INFINITY };
    });
  }
}
