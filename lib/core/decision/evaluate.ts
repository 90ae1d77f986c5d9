// Applies a policy to a decision's facts, and evaluates the rules on the result.

import { DAY_MS, parseDurationMs } from '../../common/duration.ts';
import { supportsAction } from '../../targets/definitions.ts';
import { countRestartsInWindow } from '../health/health.ts';
import { isDeployable, isWithinRollbackWindow } from '../health/rollback-target.ts';
import type { DecisionFacts } from '../model/decision-facts.ts';
import type { ServiceConfig } from '../model/policy.ts';
import type { Request } from '../model/proposal.ts';
import { isInScope, type Proposer } from '../model/proposer.ts';
import type { RuleName } from '../model/rule-names.ts';
import type { StormSettings } from '../model/settings.ts';
import { ALLOW, type Decision, decide } from './decide.ts';
import type { CloudFacts } from './facts.ts';
import { POLICY_RULES, RULES } from './rules.ts';

/** Recorded with each decision. Raise it when the same facts and policy give another decision. */
export const RULES_VERSION = 2;

export interface EvaluationInput {
  readonly service: string;
  readonly request: Request;
  readonly proposer: Proposer;
  /** The reasons that an operator saw and approved; `null` without an approval. */
  readonly approved: readonly RuleName[] | null;
  /** `null` if the service is not protected. */
  readonly facts: DecisionFacts | null;
  readonly now: number;
  readonly rulesVersion: number;
}

export interface DecisionOutcome {
  readonly decision: Decision['decision'];
  readonly rule: RuleName | null;
  /** Why an approval is needed; on an `allow`, the reasons that an operator approved. */
  readonly reasons: RuleName[];
}

function toCloudFacts(
  input: EvaluationInput,
  facts: DecisionFacts,
  policy: ServiceConfig,
  storm: StormSettings,
): CloudFacts {
  const { proposer, now } = input;
  const { standing, lastLiveAt, obstacle, previous } = facts;
  const recentActionCount = facts.storm.recent.filter((at) => now - at < parseDurationMs(storm.window)).length;
  return {
    // Listed one by one: a spread followed by more properties takes V8's slow path, and most of a decision's time.
    live: facts.live,
    confirmed: facts.confirmed,
    paused: facts.paused,
    suppressed: facts.suppressed,
    trouble: facts.trouble,
    action: facts.action,
    externalRollout: facts.othersRollout,
    escalated: facts.escalated,
    rollbackHeld: facts.rollbackHeld,
    alarmPredatesRelease: facts.predates,
    restartsUsed: countRestartsInWindow(facts.restarts, policy, now),
    restartBudget: policy.restartBudget,
    proposer,
    inScope: isInScope(proposer, input.service),
    permissions: {
      restart: obstacle || !supportsAction(policy, 'restart') ? 'never' : policy.restart,
      rollback: obstacle || !supportsAction(policy, 'rollback') ? 'never' : policy.rollback,
    },
    unattended: proposer.role === 'advisor' ? policy.advisor.unattended : [],
    approved: input.approved !== null,
    previousConfirmed: previous && isWithinRollbackWindow(previous.liveAgeMs, policy) ? previous.release : null,
    targetSuspect: facts.suspect ?? false,
    unavailable: !isDeployable(standing),
    imageMoved: standing === 'image_moved',
    stale: lastLiveAt !== null && now - lastLiveAt > DAY_MS,
    storm: facts.storm.latched || recentActionCount >= storm.services,
  };
}

const UNPROTECTED_SERVICE_FACTS = {
  live: '',
  confirmed: null,
  restartsUsed: 0,
  restartBudget: 0,
  inScope: false,
  permissions: { restart: 'never', rollback: 'never' },
  unattended: [],
} as const;

/** An operator's own proposal approves every reason except, since version 2, a hold whose reason they have not seen. */
function isApproved({ approved, proposer, rulesVersion }: EvaluationInput, reason: RuleName): boolean {
  if (approved?.includes(reason)) return true;
  return proposer.role === 'operator' && (reason !== 'rollback_held' || rulesVersion < 2);
}

/** The gate and `ledger replay` both decide through this function. */
export function evaluateRules(
  input: EvaluationInput,
  policy: ServiceConfig | null,
  storm: StormSettings | null = null,
): DecisionOutcome {
  const { request, proposer, facts } = input;
  const result =
    facts && policy
      ? decide(request, toCloudFacts(input, facts, policy, storm ?? facts.storm), RULES)
      : decide(request, { ...UNPROTECTED_SERVICE_FACTS, proposer }, POLICY_RULES);
  const reasons = result.decision === 'confirm' ? [...result.reasons] : [];
  const isAllowed = result.decision === 'confirm' && reasons.every((reason) => isApproved(input, reason));
  const { decision, rule } = isAllowed ? ALLOW : result;
  return { decision, rule, reasons };
}
