import * as z from 'zod';
import { MINUTE_MS } from '../../common/duration.ts';
import { targetSchema } from '../../targets/definitions.ts';
import { actionSchema } from './proposal.ts';

/** An allowed action runs within this time or not at all. */
export const ACTION_TTL_MS = 2 * MINUTE_MS;

export const decisionIdSchema = z.string().regex(/^[\w-]{1,64}\.\d{1,12}$/, 'must be an id such as checkout.42');

/** An id as a caller supplies it. Its service part may be any text: `getDecisionService` rejects an invalid one. */
export const decisionIdInputSchema = z.string().regex(/\.\d{1,12}$/, 'must be an id such as checkout.42');

/** An allowed decision, as the executor reads it. It is stored in the transaction that records the decision. */
export const actionRequestSchema = z.strictObject({
  v: z.literal(1),
  /** The decision's id. */
  id: z.string(),
  service: z.string(),
  action: actionSchema,
  release: z.string(),
  target: targetSchema,
  role: z.string(),
  /** The deployment or `RevisionId` that the decision was made against. */
  replaces: z.string(),
  expiresAt: z.number(),
});
export type ActionRequest = z.output<typeof actionRequestSchema>;
