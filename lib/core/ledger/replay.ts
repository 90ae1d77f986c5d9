// Re-evaluates a recorded decision from its recorded facts, under the recorded policy or a different one.

import { parseDurationMs } from '../../common/duration.ts';
import { identifyCaller, lowerToAgent } from '../decision/caller.ts';
import { type DecisionOutcome, evaluateRules } from '../decision/evaluate.ts';
import type { Config } from '../model/config.ts';
import type { DecisionFacts } from '../model/decision-facts.ts';
import type { ServiceConfig } from '../model/policy.ts';
import type { Proposer } from '../model/proposer.ts';
import type { LedgerEventOfType, LedgerRecord } from '../model/record.ts';
import type { StormSettings } from '../model/settings.ts';

export type DecisionRecord = LedgerRecord & LedgerEventOfType<'decision'>;

export interface ReplayOutcome extends DecisionOutcome {
  readonly shadow: boolean;
}

export function toReplayOutcome({ decision, rule, reasons, shadow }: ReplayOutcome): ReplayOutcome {
  return { decision, rule, reasons, shadow: shadow && decision === 'allow' };
}

export function replayDecision(
  record: DecisionRecord,
  policy: ServiceConfig | null,
  storm: StormSettings | null = null,
): ReplayOutcome {
  const { service, action, target, proposer, approval, facts, rulesVersion = 1 } = record;
  const approved = approval?.reasons ?? null;
  const now = Date.parse(record.at);
  const input = { service, request: { action, target }, proposer, approved, facts, now, rulesVersion };
  return toReplayOutcome({ ...evaluateRules(input, policy, storm), shadow: policy?.mode === 'shadow' });
}

/** If `config.proposers` is empty, the recorded proposer is kept. */
function resolveProposer(config: Config, recorded: Proposer): Proposer {
  const { arn } = recorded;
  if (arn === undefined || Object.keys(config.proposers).length === 0) return recorded;
  const caller = identifyCaller(config, arn, arn) ?? { name: recorded.name, role: null };
  // The record does not show whether an operator lowered its own role to `agent`, so the role is not raised.
  return recorded.role === 'agent' && caller.role === 'operator' ? lowerToAgent(caller) : caller;
}

/** Under different storm settings, `latched` stays true only if the recorded actions also reach the new limit. */
function applyStormSettings({ services, window }: StormSettings, facts: DecisionFacts): DecisionFacts {
  const { storm } = facts;
  if (storm.services === services && storm.window === window) return facts;
  const countActionsInWindow = (end: number): number =>
    storm.recent.filter((at) => at <= end && end - at < parseDurationMs(window)).length;
  return {
    ...facts,
    storm: { ...storm, latched: storm.latched && storm.recent.some((end) => countActionsInWindow(end) >= services) },
  };
}

export function replayUnderConfig(config: Config, policy: ServiceConfig, record: DecisionRecord): ReplayOutcome {
  const facts = record.facts && applyStormSettings(config.storm, record.facts);
  return replayDecision({ ...record, facts, proposer: resolveProposer(config, record.proposer) }, policy, config.storm);
}
