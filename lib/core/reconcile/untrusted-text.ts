// Keeps an untrusted proposer's free text out of the ledger, which is locked, and which no scanner can fully protect.

import { computeSha256 } from '../../common/hash.ts';
import { redactSecrets } from '../../common/redact.ts';
import { MAX_LABEL_LENGTH, sanitizeText } from '../../common/sanitize.ts';
import { EVIDENCE_TTL_MS } from '../model/diagnosis.ts';
import type { Proposer } from '../model/proposer.ts';
import type { LedgerEventOfType } from '../model/record.ts';
import type { FleetContext } from './context.ts';

const SHORT_IDENTIFIER = /^(?:[A-Za-z][\w.-]{0,23}(?::\d{1,6})?|\d{1,6})$/;

const isTrusted = ({ role }: Proposer): boolean => role === 'operator' || role === 'triage';

/** The form in which the ledger stores an action, a target, a source or a service name that the gate does not know. */
export function toRecordedLabel(label: string, proposer: Proposer, internalNames: readonly string[]): string {
  if (isTrusted(proposer)) return sanitizeText(label, MAX_LABEL_LENGTH, internalNames);
  // The advisor copies text from logs, where even a short identifier may be a secret.
  const isKept =
    proposer.role !== 'advisor' && SHORT_IDENTIFIER.test(label) && redactSecrets(label, internalNames) === label;
  return isKept ? label : `sha256:${computeSha256(label)}`;
}

/** Moves an untrusted proposer's note from `decision` to `context.evidence`, which expires, and leaves its digest. */
export function moveNoteToEvidence(
  context: FleetContext,
  decision: LedgerEventOfType<'decision'>,
): LedgerEventOfType<'decision'> {
  const { id, note, proposer } = decision;
  if (note === null || isTrusted(proposer)) return decision;
  const text = JSON.stringify({ v: 1, summary: note, evidence: [] });
  context.evidence = { id, text, expiresAt: context.now + EVIDENCE_TTL_MS };
  return { ...decision, note: null, noteDigest: computeSha256(note) };
}
