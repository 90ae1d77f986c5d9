import type { Request } from '../model/proposal.ts';
import type { RuleName } from '../model/rule-names.ts';
import type { StateFacts } from './facts.ts';
import { POLICY_RULES, type Rule, STATE_RULES, withoutRestartTarget } from './rules.ts';

export type Decision =
  | { readonly decision: 'allow'; readonly rule: null }
  | { readonly decision: 'deny'; readonly rule: RuleName }
  | { readonly decision: 'confirm'; readonly rule: RuleName; readonly reasons: readonly RuleName[] };

export const ALLOW: Decision = { decision: 'allow', rule: null };

const DEFAULT_STATE_RULES = withoutRestartTarget(STATE_RULES);
const DEFAULT_POLICY_RULES = withoutRestartTarget(POLICY_RULES) as readonly Rule<StateFacts>[];

const getDefaultRules = (facts: StateFacts): readonly Rule<StateFacts>[] =>
  'proposer' in facts ? DEFAULT_POLICY_RULES : DEFAULT_STATE_RULES;

/** Decides from the request and the facts alone. It has no side effect: the caller counts allowed restarts. */
export function decide<Facts extends StateFacts>(
  request: Request,
  facts: Facts,
  rules: readonly Rule<Facts>[] = getDefaultRules(facts),
): Decision {
  const reasons: RuleName[] = [];
  for (const rule of rules) {
    if (!rule.applies(request, facts)) continue;
    if (rule.result === 'deny') return { decision: 'deny', rule: rule.name };
    reasons.push(rule.name);
  }
  const [rule] = reasons;
  return rule ? { decision: 'confirm', rule, reasons } : ALLOW;
}
