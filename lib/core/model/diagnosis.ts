// The advisor's analysis of a service's logs. It is untrusted, and no rule reads it.

import * as z from 'zod';
import { DAY_MS } from '../../common/duration.ts';

export const EVIDENCE_TTL_MS = 7 * DAY_MS;
export const MAX_EVIDENCE_COUNT = 10;

export const diagnosisOutcomeSchema = z.enum([
  'diagnosed',
  'no_logs',
  'no_match',
  'unreadable',
  'malformed',
  'truncated',
  'filtered',
  'late',
  'failed',
]);

/** A log group that was read, and how many lines came from it. */
export const sourceSchema = z.strictObject({ source: z.string(), trust: z.literal('untrusted'), lines: z.int() });
/** A log line. `count` includes lines that differ from it only in numbers and ids. */
const excerptSchema = z.strictObject({ source: z.string(), text: z.string(), count: z.int() });

/** The part that holds no text from the logs, and so may enter the ledger. */
export const findingSchema = z.strictObject({
  outcome: diagnosisOutcomeSchema,
  /** `patterns`, or the model's id. */
  by: z.string(),
  sources: z.array(sourceSchema).max(5),
});

export const diagnosisSchema = findingSchema.extend({
  summary: z.string(),
  evidence: z.array(excerptSchema).max(MAX_EVIDENCE_COUNT),
});

/** The stored form of the evidence, which expires. */
export const evidenceSchema = z.strictObject({
  v: z.literal(1),
  summary: z.string(),
  evidence: z.array(excerptSchema),
});

export interface StoredEvidence {
  /** The id of the diagnosis. */
  readonly id: string;
  /** JSON. */
  readonly text: string;
  readonly expiresAt: number;
}

export type LogSource = z.output<typeof sourceSchema>;
export type Excerpt = z.output<typeof excerptSchema>;
export type Diagnosis = z.output<typeof diagnosisSchema>;
