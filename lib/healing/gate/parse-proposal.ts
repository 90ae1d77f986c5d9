import { MAX_NOTE_LENGTH, sanitizeText } from '../../common/sanitize.ts';
import { proposalSchema } from '../../core/model/proposal.ts';
import type { Proposer } from '../../core/model/proposer.ts';
import { FLEET } from '../../core/model/resource-names.ts';
import { appendFleetEvent } from '../../core/reconcile/context.ts';
import { evaluateUnscopedProposal, type ProposalInput, type SubmitResult } from '../../core/reconcile/proposals.ts';
import { moveNoteToEvidence } from '../../core/reconcile/untrusted-text.ts';
import type { GatePorts } from '../ports.ts';
import { updateFleetState } from './transaction.ts';

/** Accepts any `value`. No part of a malformed proposal is kept. */
export function parseProposalInput(
  proposer: Proposer,
  service: string,
  value: unknown,
  internalNames: readonly string[] = [],
): ProposalInput {
  const parsed = proposalSchema.safeParse(value).data;
  const proposal = (parsed?.service ?? service) === service ? parsed : undefined;
  return {
    proposer,
    request: { action: proposal?.action ?? null, target: proposal?.target ?? null },
    source: proposal?.source ?? null,
    note: typeof proposal?.note === 'string' ? sanitizeText(proposal.note, MAX_NOTE_LENGTH, internalNames) : null,
    approval: null,
    internalNames,
  };
}

/** Records, in the fleet's chain, the denial of a proposal that names no protected service. */
export function denyUnscopedProposal(ports: GatePorts, input: ProposalInput): Promise<SubmitResult> {
  return updateFleetState(ports, (context, seq) => {
    const evaluation = evaluateUnscopedProposal(input, context.now);
    const decision = moveNoteToEvidence(context, { id: `${FLEET}.${seq + 1}`, ...evaluation });
    appendFleetEvent(context, decision);
    return { decision, pendingApprovalId: null };
  });
}
