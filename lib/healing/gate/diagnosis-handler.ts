// Handles the advisor's messages. They are untrusted, so the gate validates and redacts them again.

import { parseBoundedJson } from '../../common/json.ts';
import { ApiError } from '../../core/model/api-error.ts';
import { InvalidStoredDataError, parseSettings } from '../../core/model/deserialize.ts';
import { ADVISOR } from '../../core/model/proposer.ts';
import { FLEET } from '../../core/model/resource-names.ts';
import { storeDiagnosis } from '../../core/reconcile/diagnosis.ts';
import { formatError } from '../errors.ts';
import type { GatePorts } from '../ports.ts';
import { type DiagnosisResult, diagnosisResultSchema } from '../queue-messages.ts';
import { denyUnscopedProposal, parseProposalInput } from './parse-proposal.ts';
import { consumeRateLimit, RATE_LIMITS } from './rate-limit.ts';
import { evaluateTaintedProposal } from './transaction.ts';

async function applyDiagnosisResult(ports: GatePorts, result: DiagnosisResult | undefined): Promise<unknown> {
  if (!(await consumeRateLimit(ports, 'proposals', `${ADVISOR.name} ${result?.service ?? ''}`)))
    throw new ApiError('tooFast', `the advisor exceeded ${RATE_LIMITS.proposals.limit} messages an hour`);
  if (!result) return denyUnscopedProposal(ports, parseProposalInput(ADVISOR, FLEET, undefined));
  const { service, diagnosis, proposal } = result;
  const { internalNames } = parseSettings(await ports.policies.getSettings());
  // `source` and `note` may quote the logs, so they are kept out of the ledger.
  const input =
    proposal === undefined
      ? undefined
      : { ...parseProposalInput(ADVISOR, service, proposal), source: null, note: null };
  return evaluateTaintedProposal(ports, service, input, (context, incident) =>
    storeDiagnosis(context, incident, diagnosis, internalNames),
  );
}

/** Never pages: the triage queue's handler reports any error that also prevents healing. */
export async function handleDiagnosis(ports: GatePorts, body: string): Promise<void> {
  const result = diagnosisResultSchema.safeParse(parseBoundedJson(body).value).data;
  try {
    await applyDiagnosisResult(ports, result);
  } catch (error) {
    ports.log.error('A diagnosis was not stored', { service: result?.service, cause: formatError(error) });
    if (!(error instanceof ApiError || error instanceof InvalidStoredDataError)) throw error;
  }
}
