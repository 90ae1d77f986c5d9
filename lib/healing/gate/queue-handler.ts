import { parseBoundedJson } from '../../common/json.ts';
import { isThrottlingError } from '../../common/retry.ts';
import { ACTION_TTL_MS } from '../../core/model/action-request.ts';
import { InvalidStoredDataError, parseSettings } from '../../core/model/deserialize.ts';
import { isAction } from '../../core/model/proposal.ts';
import { TRIAGE } from '../../core/model/proposer.ts';
import { FLEET, POLICY_PATH } from '../../core/model/resource-names.ts';
import type { ReconcileContext } from '../../core/reconcile/context.ts';
import { getNextStep, runPlaybook } from '../../core/reconcile/playbook.ts';
import {
  applyDecision,
  type Evaluation,
  evaluateProposal,
  type ProposalInput,
} from '../../core/reconcile/proposals.ts';
import { formatError } from '../errors.ts';
import { parseServiceItems } from '../items.ts';
import type { GatePorts } from '../ports.ts';
import { type ReconcileRequest, reconcileRequestSchema } from '../queue-messages.ts';
import { reconcileFleet } from '../reconcile-fleet.ts';
import { startExecutor } from './commit.ts';
import { handleDiagnosis } from './diagnosis-handler.ts';
import { createErrorReporter, type ErrorReporter } from './error-reporter.ts';
import { flushOutbox } from './outbox.ts';
import { denyUnscopedProposal, parseProposalInput } from './parse-proposal.ts';
import { reconcileService, updateFleetState } from './transaction.ts';

export interface Gate {
  /** Throws if the message should be delivered again. */
  handleQueueMessage(sourceQueue: 'triage' | 'advisor', body: string, receiveCount: number): Promise<void>;
}

/** SQS redelivered it, or the playbook has already handled it. Recording its denial would add no information. */
function isDuplicateProposal({ action, rule }: Evaluation, receiveCount: number): boolean {
  return isAction(action) && (receiveCount > 1 || rule === 'busy' || rule === 'escalated');
}

/**
 * A message may be late or repeated, so the gate runs the playbook again on its own observation.
 * A proposal that the playbook no longer makes can be denied, but never runs.
 */
function denyIfStale(context: ReconcileContext, input: ProposalInput, receiveCount: number): void {
  const step = getNextStep(context);
  if (step && 'action' in step && step.action === input.request.action && step.target === input.request.target) return;
  const evaluation = evaluateProposal(context, input);
  if (evaluation.decision === 'deny' && !isDuplicateProposal(evaluation, receiveCount))
    applyDecision(context, evaluation);
}

async function handleReconcileRequest(
  ports: GatePorts,
  reporter: ErrorReporter,
  { service, proposal, lastSighting }: ReconcileRequest,
  receiveCount: number,
): Promise<void> {
  const input = proposal === undefined ? undefined : parseProposalInput(TRIAGE, service, proposal);
  const { isUnknown, unreportedDecisionId } = await reconcileService(
    ports,
    service,
    (context, { actionableContext, observation }) => {
      const { attempt, policy, observationError } = context.state;
      const isUnreported =
        attempt?.stage === 'in_flight' && !observation?.executionResult && context.now - attempt.at < ACTION_TTL_MS;
      if (actionableContext && input) denyIfStale(actionableContext, input, receiveCount);
      if (actionableContext && observation) runPlaybook(actionableContext);
      return {
        isUnknown: !policy && !observationError && context.seq + context.events.length === 0,
        unreportedDecisionId: isUnreported ? attempt.id : null,
      };
    },
    { lastSighting },
  );
  // The invocation that allowed it may have crashed before starting it. The claim makes a second start harmless.
  if (unreportedDecisionId) await startExecutor(ports, unreportedDecisionId);
  if (!isUnknown) return;
  if (input) await denyUnscopedProposal(ports, input);
  const cause = `the policy in ${POLICY_PATH}/${service} is missing`;
  await reporter.pageDirectly(ports, cause, service, cause);
}

function handleFleetRequest(ports: GatePorts, { failure }: ReconcileRequest): Promise<void> {
  return updateFleetState(ports, async (context) => {
    const [settings, items] = await Promise.all([ports.policies.getSettings(), ports.store.list()]);
    reconcileFleet(context, parseSettings(settings), parseServiceItems(items));
    if (failure === null) context.fleet.apiErrorSince = null;
  });
}

export function createGate(ports: GatePorts): Gate {
  const reporter = createErrorReporter();
  return {
    async handleQueueMessage(sourceQueue, body, receiveCount) {
      if (sourceQueue === 'advisor') return handleDiagnosis(ports, body);
      const request = reconcileRequestSchema.safeParse(parseBoundedJson(body).value).data;
      const service = request?.service ?? FLEET;
      try {
        if (!request) await denyUnscopedProposal(ports, parseProposalInput(TRIAGE, service, undefined));
        else if (service === FLEET) await handleFleetRequest(ports, request);
        else await handleReconcileRequest(ports, reporter, request, receiveCount);
        if (request?.failure) await reporter.reportError(ports, FLEET, `every sweep fails (${request.failure})`, false);
      } catch (error) {
        ports.log.error('The gate could not decide', { service, cause: formatError(error) });
        await reporter.reportError(ports, service, formatError(error), error instanceof InvalidStoredDataError);
        // Earlier records and notices must still reach the archive and the topics.
        if (!isThrottlingError(error))
          await flushOutbox(ports, service, await ports.store.read(service).catch(() => undefined), []);
        // The next sweep reports its own failure, so a redelivery of this one would be stale.
        if (!(error instanceof InvalidStoredDataError) && !request?.failure) throw error;
      }
    },
  };
}
