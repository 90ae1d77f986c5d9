import { MINUTE_MS } from '../../common/duration.ts';
import { computeSha256 } from '../../common/hash.ts';
import { sanitizeText } from '../../common/sanitize.ts';
import { MAX_EXCERPT_LENGTH } from '../diagnosis/log-excerpts.ts';
import { isUnhealthy } from '../health/health.ts';
import { type Diagnosis, EVIDENCE_TTL_MS } from '../model/diagnosis.ts';
import { appendEvent, getNextRecordId, type ReconcileContext } from './context.ts';

const MAX_SUMMARY_LENGTH = 500;
/** Each sweep requests a missing diagnosis again, for this long after `incident.lastFailureAt`. */
const DIAGNOSIS_REQUEST_WINDOW_MS = 3 * MINUTE_MS;

/** True after the incident opens, and again after each ineffective action. */
export function needsDiagnosis({ state, policy, now }: ReconcileContext): boolean {
  const { incident, diagnosis } = state;
  if (!incident || policy.logGroups.length === 0 || now - incident.lastFailureAt >= DIAGNOSIS_REQUEST_WINDOW_MS)
    return false;
  return (
    isUnhealthy(state, policy, now) && (diagnosis?.incident !== incident.id || diagnosis.at < incident.lastFailureAt)
  );
}

/** Redaction can miss a secret and the ledger is immutable, so it gets digests. The text goes to `context.evidence`. */
export function storeDiagnosis(
  context: ReconcileContext,
  incident: string | undefined,
  diagnosis: Diagnosis,
  internalNames: readonly string[],
): void {
  const { policy, now } = context;
  const isPolicyLogGroup = ({ source }: { source: string }): boolean => policy.logGroups.includes(source);
  const summary = sanitizeText(diagnosis.summary, MAX_SUMMARY_LENGTH, internalNames);
  const evidence = diagnosis.evidence
    .filter(isPolicyLogGroup)
    .map((excerpt) => ({ ...excerpt, text: sanitizeText(excerpt.text, MAX_EXCERPT_LENGTH, internalNames) }));
  const finding = {
    outcome: diagnosis.outcome,
    by: policy.advisor.model ?? 'patterns',
    sources: diagnosis.sources.filter(isPolicyLogGroup),
  };
  const id = getNextRecordId(context);
  const previous = context.state.diagnosis;
  // Another outcome, such as `no_logs`, does not replace a `diagnosed` outcome of the same incident.
  const keepsPrevious =
    previous?.incident === incident && previous?.outcome === 'diagnosed' && diagnosis.outcome !== 'diagnosed';
  if (incident !== undefined)
    context.state.diagnosis = { ...(keepsPrevious ? previous : { ...finding, id, incident, summary }), at: now };
  context.evidence = { id, text: JSON.stringify({ v: 1, summary, evidence }), expiresAt: now + EVIDENCE_TTL_MS };
  const digests = { summary: computeSha256(summary), evidence: evidence.map(({ text }) => computeSha256(text)) };
  appendEvent(context, { type: 'diagnosis', id, ...finding, digests }, incident);
}
