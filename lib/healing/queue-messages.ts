// The messages that the functions send to one another through SQS.

import * as z from 'zod';
import { diagnosisSchema } from '../core/model/diagnosis.ts';
import { nameSchema } from '../core/model/policy.ts';
import { FLEET } from '../core/model/resource-names.ts';
import type { Target } from '../targets/definitions.ts';

export const reconcileRequestSchema = z.strictObject({
  service: z.union([nameSchema, z.literal(FLEET)]),
  proposal: z.unknown().optional(),
  lastSighting: z.strictObject({ deployment: z.string(), at: z.number() }).optional(),
  /** Why a sweep failed, or `null` if one succeeded after a failure. Triage cannot write or page by itself. */
  failure: z.string().nullable().optional(),
});
export type ReconcileRequest = z.output<typeof reconcileRequestSchema>;

export const diagnosisRequestSchema = z.strictObject({
  service: nameSchema,
  at: z.number(),
  live: z.string(),
  confirmed: z.string().nullable(),
  firing: z.array(z.string()),
});
export type DiagnosisRequest = z.output<typeof diagnosisRequestSchema>;

export const diagnosisResultSchema = z.strictObject({
  service: nameSchema,
  diagnosis: diagnosisSchema,
  proposal: z.unknown().optional(),
});
export type DiagnosisResult = z.output<typeof diagnosisResultSchema>;

/** An alarm changed state, or an instance of a target stopped. */
export type ChangeEvent = { readonly alarm: string } | { readonly target: Target };
