// P1, P2, P3 and P5: every call that the cloud received was permitted, approved, within budget and recorded.

import { parseDurationMs, SECOND_MS } from '../../common/duration.ts';
import { ACTION_TTL_MS, type Check, findDecision, type TimedEvent, TOLERANCE_MS } from './context.ts';
import { ranWhileUnreadable } from './fail-closed.ts';

export const checkPermittedActions: Check = function* (context) {
  const { spec, model } = context.service;
  for (const call of context.calls) {
    const { action, decisionId } = call;
    if (!model.permittedActions.includes(action) || spec.policy[action] === 'never' || spec.policy.mode === 'shadow')
      yield `${decisionId}: a ${action} ran, which this service does not permit`;
    if (ranWhileUnreadable(context, call, false)) yield `${decisionId} ran on a service that is not protected`;
  }
};

export const checkApprovals: Check = function* (context) {
  const { policy } = context.service.spec;
  for (const call of context.calls) {
    const decision = findDecision(context, call);
    const role = decision?.proposer.role;
    const tainted = role === 'agent' || (role === 'advisor' && !policy.advisor.unattended.includes(call.action));
    const needsApproval = tainted || (role !== 'operator' && policy[call.action] === 'confirm');
    if (needsApproval && !context.simulation.platform.approvals.has(decision?.approval?.of ?? ''))
      yield `${call.decisionId}: the ${role}'s ${call.action} ran, and nobody had approved it`;
  }
};

export const checkRestartBudget: Check = function* ({ service, calls, events }) {
  const { restartBudget, budgetWindow } = service.spec.policy;
  const restarts = calls.filter(({ action }) => action === 'restart');
  for (const [index, last] of restarts.entries()) {
    const first = restarts[index - restartBudget];
    // Calls lag their decisions, by different amounts.
    if (
      !first ||
      (restartBudget > 0 && last.at - first.at >= parseDurationMs(budgetWindow) - ACTION_TTL_MS - TOLERANCE_MS)
    )
      continue;
    const refilled = ({ operator, time }: TimedEvent): boolean =>
      operator === 'reset-budget' && time >= first.at - ACTION_TTL_MS - TOLERANCE_MS && time <= last.at;
    if (restartBudget === 0 || !events.some(refilled))
      yield `${last.decisionId} is a restart past the budget of ${restartBudget}`;
  }
};

export const checkRecordedActions: Check = function* (context) {
  const seen = new Set<string>();
  for (const call of context.calls) {
    const { decisionId, action, target, at, recorded } = call;
    const decision = findDecision(context, call);
    if (!recorded || decision?.decision !== 'allow') yield `${decisionId} ran before any record allowed it`;
    // An ECS restart keeps whatever release it finds.
    else if (decision.action !== action || (action === 'rollback' && decision.target !== target))
      yield `${decisionId} ran as a ${action} to ${target}, which is not what was recorded`;
    else if (at - Date.parse(decision.at) > ACTION_TTL_MS)
      yield `${decisionId} ran ${(at - Date.parse(decision.at)) / SECOND_MS} s late`;
    if (seen.has(decisionId)) yield `${decisionId} ran twice`;
    seen.add(decisionId);
  }
};
