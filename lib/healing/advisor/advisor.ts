// The advisor function. It reads a failing service's logs, so all of its output is tainted.

import { MINUTE_MS } from '../../common/duration.ts';
import { MAX_LABEL_LENGTH, MAX_NOTE_LENGTH, sanitizeText } from '../../common/sanitize.ts';
import { type ProcessedLogs, processLogs } from '../../core/diagnosis/log-excerpts.ts';
import { type DiagnosisFinding, matchPatterns } from '../../core/diagnosis/patterns.ts';
import { buildModelPrompt, parseModelReply } from '../../core/diagnosis/prompt.ts';
import { parsePolicy, parseSettings, parseStoredJson } from '../../core/model/deserialize.ts';
import type { Diagnosis } from '../../core/model/diagnosis.ts';
import type { Policy } from '../../core/model/policy.ts';
import { NO_DIAGNOSIS_REASONS } from '../../messages/reasons.ts';
import { formatError } from '../errors.ts';
import type { AdvisorPorts } from '../ports.ts';
import { type DiagnosisRequest, type DiagnosisResult, diagnosisRequestSchema } from '../queue-messages.ts';

const LOG_LOOKBACK_MS = 15 * MINUTE_MS;
/** An older request is stale: triage has sent a newer one if a diagnosis is still needed. */
const REQUEST_TTL_MS = 5 * MINUTE_MS;

type DiagnosisOutcome = (DiagnosisFinding & { readonly target?: string }) | keyof typeof NO_DIAGNOSIS_REASONS;

/** Uses `policy.advisor.model` if it is set, and patterns otherwise. */
async function diagnoseLogs(
  { model, log }: Pick<AdvisorPorts, 'model' | 'log'>,
  policy: Policy,
  { at: _, ...facts }: DiagnosisRequest,
  { excerpts, lines }: ProcessedLogs,
): Promise<DiagnosisOutcome> {
  if (excerpts.length === 0) return 'no_logs';
  if (policy.advisor.model === undefined) return matchPatterns(lines, policy.advisor.patterns) ?? 'no_match';
  try {
    const reply = await model(policy, buildModelPrompt(facts, excerpts));
    return 'fault' in reply ? reply.fault : (parseModelReply(reply.value, excerpts) ?? 'malformed');
  } catch (error) {
    log.error('The model could not be called', { service: policy.name, cause: formatError(error) });
    return 'failed';
  }
}

export async function handleDiagnosisRequest(ports: AdvisorPorts, body: string): Promise<void> {
  const request = parseStoredJson(diagnosisRequestSchema, body, 'the diagnosis request');
  const { service } = request;
  if (ports.clock.now() - request.at > REQUEST_TTL_MS) return;
  const [policyText, settings] = await Promise.all([ports.policies.get(service), ports.policies.getSettings()]);
  if (policyText === undefined) return;
  const policy = parsePolicy(service, policyText);
  const { internalNames } = parseSettings(settings);

  const lines = await ports.logs(policy, ports.clock.now() - LOG_LOOKBACK_MS).catch((error: unknown) => {
    ports.log.error('The logs could not be read', { service, cause: formatError(error) });
  });
  const processedLogs = processLogs(lines ?? [], internalNames);
  const outcome = lines ? await diagnoseLogs(ports, policy, request, processedLogs) : 'unreadable';
  const finding = typeof outcome === 'string' ? undefined : outcome;
  const diagnosis: Diagnosis = {
    outcome: typeof outcome === 'string' ? outcome : 'diagnosed',
    by: policy.advisor.model ?? 'patterns',
    sources: processedLogs.sources,
    summary:
      typeof outcome === 'string'
        ? NO_DIAGNOSIS_REASONS[outcome]
        : sanitizeText(outcome.summary, MAX_NOTE_LENGTH, internalNames),
    evidence: finding?.evidence ?? [],
  };
  const rollbackTarget = request.confirmed === request.live ? null : request.confirmed;
  const target = finding?.target ?? (finding?.action === 'restart' ? request.live : rollbackTarget);
  const proposal =
    finding?.action && target !== null
      ? { source: 'advisor', action: finding.action, target: target.slice(0, MAX_LABEL_LENGTH) }
      : undefined;
  await ports.queue.send([JSON.stringify({ service, diagnosis, proposal } satisfies DiagnosisResult)]);
}
