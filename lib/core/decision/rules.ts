import { isAction, type Request } from '../model/proposal.ts';
import { isTainted, mayPropose } from '../model/proposer.ts';
import type { RuleName } from '../model/rule-names.ts';
import type { CloudFacts, PolicyFacts, StateFacts } from './facts.ts';

/** Denials that can clear without intervention. The playbook escalates on any other. */
export const TRANSIENT_DENIAL_RULES: readonly RuleName[] = ['paused', 'suppressed', 'busy'];

export interface Rule<Facts> {
  readonly name: RuleName;
  readonly result: 'deny' | 'confirm';
  readonly applies: (request: Request, facts: Facts) => boolean;
}

type LeveledRule =
  | (Rule<StateFacts> & { readonly needs: 'state' })
  | (Rule<PolicyFacts> & { readonly needs: 'policy' })
  | (Rule<CloudFacts> & { readonly needs: 'cloud' });

const isOperator = (facts: PolicyFacts): boolean => facts.proposer.role === 'operator';

const isConfirmedTarget = (target: string | null, facts: StateFacts): boolean =>
  Boolean(target) && (target === facts.confirmed || target === (facts as Partial<CloudFacts>).previousConfirmed);

/** The policy, in order. The first rule that denies wins; otherwise every `confirm` that applies is a reason. */
export const RULES: readonly LeveledRule[] = [
  { name: 'schema', result: 'deny', needs: 'state', applies: ({ action }) => action === null },
  { name: 'action_not_allowed', result: 'deny', needs: 'state', applies: ({ action }) => !isAction(action) },
  { name: 'role', result: 'deny', needs: 'policy', applies: (_, facts) => !mayPropose(facts.proposer) },
  { name: 'scope', result: 'deny', needs: 'policy', applies: (_, facts) => !facts.inScope },
  {
    name: 'unsupported',
    result: 'deny',
    needs: 'policy',
    applies: ({ action }, facts) => isAction(action) && facts.permissions[action] === 'never',
  },
  { name: 'paused', result: 'deny', needs: 'cloud', applies: (_, facts) => facts.paused },
  { name: 'suppressed', result: 'deny', needs: 'cloud', applies: (_, facts) => facts.suppressed && !isOperator(facts) },
  { name: 'no_incident', result: 'deny', needs: 'cloud', applies: (_, facts) => !facts.trouble && !isOperator(facts) },
  {
    name: 'busy',
    result: 'deny',
    needs: 'cloud',
    applies: ({ action }, facts) => {
      const rollsBackFailingCandidate = action === 'rollback' && facts.trouble && facts.live !== facts.confirmed;
      return (
        facts.action === 'in_flight' ||
        (facts.action === 'verifying' && !isOperator(facts)) ||
        (facts.externalRollout && !rollsBackFailingCandidate)
      );
    },
  },
  {
    name: 'escalated',
    result: 'deny',
    needs: 'cloud',
    applies: (request, facts) =>
      facts.escalated &&
      !facts.approved &&
      !isOperator(facts) &&
      !RULES.some((rule) => rule.result === 'confirm' && rule.applies(request, facts)),
  },
  {
    name: 'restart_target',
    result: 'deny',
    needs: 'state',
    applies: ({ action, target }, facts) => action === 'restart' && target !== facts.live,
  },
  {
    // The negated comparison also denies if either value is NaN.
    name: 'restart_budget',
    result: 'deny',
    needs: 'state',
    applies: ({ action }, facts) => action === 'restart' && !(facts.restartsUsed < facts.restartBudget),
  },
  {
    name: 'rollback_target',
    result: 'deny',
    needs: 'state',
    applies: ({ action, target }, facts) => action === 'rollback' && !isConfirmedTarget(target, facts),
  },
  {
    name: 'already_live',
    result: 'deny',
    needs: 'cloud',
    applies: ({ action, target }, facts) => action === 'rollback' && target === facts.live,
  },
  {
    name: 'target_unavailable',
    result: 'deny',
    needs: 'cloud',
    applies: ({ target }, facts) => isConfirmedTarget(target, facts) && facts.unavailable,
  },
  {
    name: 'tainted',
    result: 'confirm',
    needs: 'policy',
    applies: ({ action }, facts) =>
      isTainted(facts.proposer) && !facts.unattended.some((allowed) => allowed === action),
  },
  {
    name: 'high_impact',
    result: 'confirm',
    needs: 'policy',
    applies: ({ action }, facts) => isAction(action) && facts.permissions[action] === 'confirm',
  },
  {
    name: 'rollback_held',
    result: 'confirm',
    needs: 'cloud',
    applies: ({ action }, facts) => action === 'rollback' && facts.rollbackHeld,
  },
  {
    name: 'predates_release',
    result: 'confirm',
    needs: 'cloud',
    applies: ({ action }, facts) => action === 'rollback' && facts.alarmPredatesRelease,
  },
  {
    name: 'target_suspect',
    result: 'confirm',
    needs: 'cloud',
    applies: ({ action }, facts) => action === 'rollback' && facts.targetSuspect,
  },
  {
    name: 'confirmed_release',
    result: 'confirm',
    needs: 'cloud',
    applies: ({ action, target }, facts) => action === 'rollback' && target === facts.previousConfirmed,
  },
  {
    name: 'stale_rollback',
    result: 'confirm',
    needs: 'cloud',
    applies: ({ action }, facts) => action === 'rollback' && facts.stale,
  },
  {
    // A restart pulls the tag again, so it can ship new code just as a rollback can.
    name: 'image_moved',
    result: 'confirm',
    needs: 'cloud',
    applies: ({ target }, facts) => isConfirmedTarget(target, facts) && facts.imageMoved,
  },
  { name: 'storm', result: 'confirm', needs: 'cloud', applies: (_, facts) => facts.storm },
];

export const STATE_RULES: readonly Rule<StateFacts>[] = RULES.filter((rule) => rule.needs === 'state');
export const POLICY_RULES: readonly Rule<PolicyFacts>[] = RULES.filter((rule) => rule.needs !== 'cloud');

/** For proposers that can't know the live release. */
export function withoutRestartTarget<Facts>(rules: readonly Rule<Facts>[]): readonly Rule<Facts>[] {
  return rules.filter((rule) => rule.name !== 'restart_target');
}
