// `healgate/core`: the decision function and its rules, without any AWS dependency.

export { encodeLine } from './common/escape.ts';
export { type Decision, decide } from './core/decision/decide.ts';
export type { PolicyFacts, StateFacts } from './core/decision/facts.ts';
export { POLICY_RULES, type Rule, STATE_RULES, withoutRestartTarget } from './core/decision/rules.ts';
export { type Action, type ParsedProposal, parseProposal, type Request } from './core/model/proposal.ts';
export type { Proposer } from './core/model/proposer.ts';
export type { RuleName } from './core/model/rule-names.ts';
export { REASONS } from './messages/rule-reasons.ts';
