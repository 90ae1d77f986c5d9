// The rules' inputs. Each interface extends the previous one.

import type { Permission } from '../model/policy.ts';
import type { Action } from '../model/proposal.ts';
import type { Proposer } from '../model/proposer.ts';

/** The four fields of a state file. */
export interface StateFacts {
  readonly live: string;
  readonly confirmed: string | null;
  readonly restartsUsed: number;
  readonly restartBudget: number;
}

/** Adds the proposer and the service's permissions. */
export interface PolicyFacts extends StateFacts {
  readonly proposer: Proposer;
  readonly inScope: boolean;
  /** Also `never` if the target does not support the action. */
  readonly permissions: Readonly<Record<Action, Permission>>;
  /** The actions that this proposer may take without an approval, although it is tainted. */
  readonly unattended: readonly string[];
}

/** Adds the gate's observations from AWS. */
export interface CloudFacts extends PolicyFacts {
  /** An operator has approved this proposal. */
  readonly approved: boolean;
  readonly paused: boolean;
  readonly suppressed: boolean;
  /** An alarm is firing, or the live release is crashing. */
  readonly trouble: boolean;
  readonly action: 'none' | 'in_flight' | 'verifying';
  readonly externalRollout: boolean;
  readonly escalated: boolean;
  /** The release confirmed before the live one, while the live one is within `rollbackWindow`. */
  readonly previousConfirmed: string | null;
  /** These five describe the confirmed release that the request names. */
  readonly targetSuspect: boolean;
  readonly unavailable: boolean;
  readonly imageMoved: boolean;
  readonly stale: boolean;
  readonly rollbackHeld: boolean;
  readonly alarmPredatesRelease: boolean;
  readonly storm: boolean;
}
