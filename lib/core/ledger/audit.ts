// Computes an audit report from a ledger's records. Each chain must be read in `seq` order.

import { SECOND_MS } from '../../common/duration.ts';
import type { Config } from '../model/config.ts';
import type { Policy } from '../model/policy.ts';
import type { LedgerRecord } from '../model/record.ts';
import {
  type DecisionRecord,
  type ReplayOutcome,
  replayDecision,
  replayUnderConfig,
  toReplayOutcome,
} from './replay.ts';

/** Further findings of one kind are only counted. */
const MAX_LISTED_FINDING_COUNT = 1000;

export interface DecisionReference {
  readonly id: string;
  readonly at: string;
  readonly proposer: string;
  readonly action: string | null;
  readonly target: string | null;
}

export type DecisionDifference = DecisionReference & {
  readonly recorded: ReplayOutcome;
  readonly replayed: ReplayOutcome;
};

export interface Findings<Finding> {
  count: number;
  readonly listed: Finding[];
}

export interface AuditReport {
  readonly records: number;
  readonly decisions: Record<ReplayOutcome['decision'], number>;
  /** Decisions whose replay from their recorded facts and policy has a different outcome. */
  readonly disagreements: Findings<DecisionDifference>;
  /** Decisions that differ under the config, and services that have decisions but are not in it. */
  readonly config?: { readonly differences: Findings<DecisionDifference>; readonly leftOut: string[] };
  readonly healthyRestarts: Findings<DecisionReference>;
  readonly denials: { readonly proposer: string; readonly rule: string; readonly count: number }[];
  /** Seconds from an incident's `since` to its `healthyAt`. */
  readonly timeToHeal: {
    readonly incidents: number;
    readonly median: number;
    readonly p90: number;
    readonly max: number;
  };
}

function addFinding<Finding>(findings: Findings<Finding>, finding: Finding): void {
  if (++findings.count <= MAX_LISTED_FINDING_COUNT) findings.listed.push(finding);
}

function toDecisionReference({ id, at, proposer, action, target }: DecisionRecord): DecisionReference {
  return { id, at, proposer: proposer.name, action, target };
}

function addIfDifferent(findings: Findings<DecisionDifference>, record: DecisionRecord, replayed: ReplayOutcome): void {
  const recorded = toReplayOutcome(record);
  if (JSON.stringify(recorded) !== JSON.stringify(replayed))
    addFinding(findings, { ...toDecisionReference(record), recorded, replayed });
}

export class Audit {
  readonly #config: Config | undefined;
  readonly #policies = new Map<string, Policy>();
  readonly #decisionCounts = { allow: 0, confirm: 0, deny: 0 };
  readonly #disagreements: Findings<DecisionDifference> = { count: 0, listed: [] };
  readonly #differences: Findings<DecisionDifference> = { count: 0, listed: [] };
  readonly #healthyRestarts: Findings<DecisionReference> = { count: 0, listed: [] };
  readonly #omittedServices = new Set<string>();
  readonly #denials = new Map<string, { proposer: string; rule: string; count: number }>();
  readonly #recoverySeconds: number[] = [];
  #recordCount = 0;

  constructor(config?: Config) {
    this.#config = config;
  }

  addRecord(record: LedgerRecord): void {
    this.#recordCount += 1;
    if (record.type === 'policy') this.#policies.set(record.service, record.policy);
    if (record.type === 'closed' && record.healthyAt !== null)
      this.#recoverySeconds.push(Math.round((Date.parse(record.healthyAt) - Date.parse(record.since)) / SECOND_MS));
    if (record.type === 'decision') this.#readDecision(record);
  }

  #readDecision(record: DecisionRecord): void {
    const { service, decision, rule, proposer, facts } = record;
    this.#decisionCounts[decision] += 1;
    addIfDifferent(this.#disagreements, record, replayDecision(record, this.#policies.get(service) ?? null));
    if (decision === 'allow' && record.action === 'restart' && !record.shadow && !facts?.trouble)
      addFinding(this.#healthyRestarts, toDecisionReference(record));
    if (decision === 'deny' && rule !== null) {
      const initialDenial = { proposer: proposer.name, rule, count: 0 };
      this.#denials.getOrInsert(`${rule} ${proposer.name}`, initialDenial).count += 1;
    }
    const config = this.#config;
    if (!config || !facts) return;
    const policy = Object.hasOwn(config.services, service) ? config.services[service] : undefined;
    if (policy) addIfDifferent(this.#differences, record, replayUnderConfig(config, policy, record));
    else this.#omittedServices.add(service);
  }

  buildReport(): AuditReport {
    const seconds = this.#recoverySeconds.toSorted((a, b) => a - b);
    const getQuantile = (fraction: number): number => seconds[Math.ceil(fraction * seconds.length) - 1] ?? 0;
    return {
      records: this.#recordCount,
      decisions: this.#decisionCounts,
      disagreements: this.#disagreements,
      ...(this.#config && { config: { differences: this.#differences, leftOut: [...this.#omittedServices] } }),
      healthyRestarts: this.#healthyRestarts,
      denials: [...this.#denials.values()].sort((a, b) => b.count - a.count),
      timeToHeal: { incidents: seconds.length, median: getQuantile(0.5), p90: getQuantile(0.9), max: getQuantile(1) },
    };
  }
}
