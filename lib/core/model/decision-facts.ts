// A decision's facts, before any policy is applied to them. They are recorded, so that the decision can be replayed.

import * as z from 'zod';
import { blockReasonSchema } from './proposal.ts';
import { stormSchema } from './settings.ts';
import { availabilitySchema } from './state.ts';

export const decisionFactsSchema = z.strictObject({
  live: z.string(),
  confirmed: z.string().nullable(),
  /** The release confirmed before the live one. It and `suspect` are absent in version 1 of the rules. */
  previous: z.strictObject({ release: z.string(), liveAgeMs: z.number() }).nullable().optional(),
  /** `standing`, `lastLiveAt`, `suspect` and `rollbackHeld` describe `previous` if the request names it, else `confirmed`. */
  standing: availabilitySchema,
  lastLiveAt: z.number().nullable(),
  suspect: z.boolean().optional(),
  obstacle: blockReasonSchema.nullable(),
  firing: z.array(z.string()),
  trouble: z.boolean(),
  suppressed: z.boolean(),
  predates: z.boolean(),
  paused: z.boolean(),
  escalated: z.boolean(),
  rollbackHeld: z.boolean(),
  othersRollout: z.boolean(),
  action: z.enum(['none', 'in_flight', 'verifying']),
  restarts: z.array(z.number()),
  /** The fleet's limit, whether a storm holds this failure, and when each service last had this action. */
  storm: stormSchema.extend({ latched: z.boolean(), recent: z.array(z.number()) }),
});
export type DecisionFacts = z.output<typeof decisionFactsSchema>;
