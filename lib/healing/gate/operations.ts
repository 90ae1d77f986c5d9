// The handler of each operation. http-handler.ts has already authorized the caller.

import { getDecisionService, type Operation, type OperationInput, type OperationOutput } from '../../api/operations.ts';
import { parseDurationMs } from '../../common/duration.ts';
import { MAX_LABEL_LENGTH, sanitizeText } from '../../common/sanitize.ts';
import { ApiError } from '../../core/model/api-error.ts';
import { isAction } from '../../core/model/proposal.ts';
import { formatProposer, isInScope, type Proposer } from '../../core/model/proposer.ts';
import type { Pause } from '../../core/model/state.ts';
import type { FleetContext, PendingEvent, ReconcileContext, ServiceContext } from '../../core/reconcile/context.ts';
import * as commands from '../../core/reconcile/operator-commands.ts';
import { applyDecision, evaluateProposal, type SubmitResult } from '../../core/reconcile/proposals.ts';
import { formatEvent } from '../../messages/events.ts';
import type { GatePorts } from '../ports.ts';
import { denyUnscopedProposal, parseProposalInput } from './parse-proposal.ts';
import { consumeRateLimit, RATE_LIMITS } from './rate-limit.ts';
import { readIncident } from './read-incident.ts';
import { readHeads, readRanges } from './read-ledger.ts';
import { readStatus } from './read-status.ts';
import {
  evaluateTaintedProposal,
  reconcileService,
  requireActionable,
  requireKnown,
  updateFleetState,
  updateServiceState,
} from './transaction.ts';

export interface OperationContext {
  readonly ports: GatePorts;
  readonly caller: Proposer;
  readonly internalNames: readonly string[];
}

function toDecisionOutput({ decision: entry, pendingApprovalId: waiting }: SubmitResult): OperationOutput<'propose'> {
  const { id, decision, rule, reasons, action, target, shadow } = entry;
  return { id, decision, rule, reasons, action: isAction(action) ? action : null, target, shadow, waiting };
}

const sanitizeReason = ({ internalNames }: OperationContext, reason: string): string =>
  sanitizeText(reason, MAX_LABEL_LENGTH, internalNames);

function toCommandOutput(events: readonly PendingEvent[]): OperationOutput<'pause'> {
  return { recorded: events.flatMap(({ event }) => (event.type === 'operator' ? formatEvent(event) : [])).join('; ') };
}

/** Does not observe the target, so that a service can be paused while AWS reads fail. */
function runServiceCommand(
  { ports, caller }: OperationContext,
  service: string,
  command: (transaction: ServiceContext, by: string) => void,
): Promise<OperationOutput<'pause'>> {
  return updateServiceState(ports, service, (transaction) => {
    requireKnown(transaction);
    command(transaction, formatProposer(caller));
    return toCommandOutput(transaction.events);
  });
}

function runFleetCommand(
  { ports, caller }: OperationContext,
  command: (transaction: FleetContext, by: string) => void,
): Promise<OperationOutput<'pause'>> {
  return updateFleetState(ports, (transaction) => {
    command(transaction, formatProposer(caller));
    return toCommandOutput(transaction.fleetEvents);
  });
}

/** For commands that depend on the live release. */
function runObservedCommand<Result>(
  { ports, caller }: OperationContext,
  service: string,
  command: (transaction: ReconcileContext, by: string) => Result,
): Promise<Result> {
  return reconcileService(ports, service, (transaction, { actionableContext }) =>
    command(requireActionable(transaction, actionableContext), formatProposer(caller)),
  );
}

async function submitProposal(
  context: OperationContext,
  { service, proposal }: OperationInput<'propose'>,
): Promise<SubmitResult> {
  const { ports, caller } = context;
  const input = parseProposalInput(caller, service, proposal, context.internalNames);
  const isKnownService = isInScope(caller, service) && (await ports.policies.get(service)) !== undefined;
  if (isKnownService && caller.role === 'operator')
    return runObservedCommand(context, service, (transaction) =>
      applyDecision(transaction, evaluateProposal(transaction, input)),
    );
  if (!(await consumeRateLimit(ports, 'proposals', `${caller.name} ${isKnownService ? service : ''}`)))
    throw new ApiError(
      'tooFast',
      `${caller.name} may make ${RATE_LIMITS.proposals.limit} proposals an hour for one service`,
    );
  return (
    (isKnownService && (await evaluateTaintedProposal(ports, service, input))) || denyUnscopedProposal(ports, input)
  );
}

type OperationHandlers = {
  [Name in Operation]: (context: OperationContext, input: OperationInput<Name>) => Promise<OperationOutput<Name>>;
};

export const OPERATION_HANDLERS: OperationHandlers = {
  status: ({ ports, caller }, { service }) => readStatus(ports, caller, service),
  incident: ({ ports }, { service }) => readIncident(ports, service),
  heads: ({ ports, caller }) => readHeads(ports, caller),
  records: ({ ports, caller }, input) => readRanges(ports, caller, input),
  propose: (context, input) => submitProposal(context, input).then(toDecisionOutput),
  approve: (context, { id }) =>
    runObservedCommand(context, getDecisionService(id), (transaction, by) =>
      toDecisionOutput(commands.approveRequest(transaction, id, by)),
    ),
  reject: (context, { id, reason }) =>
    runObservedCommand(context, getDecisionService(id), (transaction, by) => {
      commands.rejectRequest(transaction, id, by, reason ? sanitizeReason(context, reason) : null);
      return toCommandOutput(transaction.events);
    }),
  pause: (context, { service, reason, for: duration }) => {
    const buildPause = ({ now }: FleetContext, by: string): Pause => ({
      by,
      reason: sanitizeReason(context, reason),
      until: duration ? now + parseDurationMs(duration) : null,
    });
    return service === null
      ? runFleetCommand(context, (transaction, by) => commands.pauseFleet(transaction, buildPause(transaction, by)))
      : runServiceCommand(context, service, (transaction, by) =>
          commands.pauseService(transaction, buildPause(transaction, by)),
        );
  },
  resume: (context, { service }) =>
    service === null
      ? runFleetCommand(context, commands.resumeFleet)
      : runServiceCommand(context, service, commands.resumeService),
  'reset-budget': (context, { service }) => runServiceCommand(context, service, commands.resetBudget),
  'hold-rollback': (context, { service, reason }) =>
    runObservedCommand(context, service, (transaction, by) => {
      commands.holdRollbacks(transaction, by, sanitizeReason(context, reason));
      return toCommandOutput(transaction.events);
    }),
  'lift-hold': (context, { service }) => runServiceCommand(context, service, commands.liftHolds),
  revoke: (context, { service, release }) =>
    runServiceCommand(context, service, (transaction, by) => commands.revokeRelease(transaction, release, by)),
};
