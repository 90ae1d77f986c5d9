// The response of the `status` operation.

import * as z from 'zod';
import { findingSchema, sourceSchema } from '../core/model/diagnosis.ts';
import { actionSchema } from '../core/model/proposal.ts';
import { ruleNameSchema } from '../core/model/rule-names.ts';
import { availabilitySchema, escalationCauseSchema } from '../core/model/state.ts';

const text = z.string();
const pauseSchema = z.object({ by: text, reason: text, until: text.nullable() }).nullable();

const holdSchema = z.object({ by: text, reason: text });

const pendingApprovalSchema = z.object({
  id: text,
  proposer: text,
  tainted: z.boolean(),
  action: actionSchema,
  target: text,
  reasons: z.array(ruleNameSchema),
  /** The holds that the rollback would cross. */
  holds: z.array(holdSchema).default([]),
  /** Free text from the proposer. */
  note: text.nullable(),
  /** The log groups that the proposer read. Known only for the advisor. */
  sources: z.array(sourceSchema),
  askedAt: text,
  /** `null` while a storm holds it. */
  expiresAt: text.nullable(),
});

export const serviceStatusSchema = z.object({
  name: text,
  /** Why the gate cannot evaluate the service. */
  problem: text.nullable().default(null),
  mode: z.enum(['enforce', 'shadow']).default('enforce'),
  release: text.nullable().default(null),
  dormant: z.boolean().default(false),
  /** The rollback target. */
  confirmed: text.nullable().default(null),
  standing: availabilitySchema.default('available'),
  /** Why the live release is not confirmed; `null` when it is. */
  unconfirmed: text.nullable().default(null),
  soakEnds: text.nullable().default(null),
  /** The release that a rollback by the gate, or a revert by anyone else, replaced with the live one. */
  rolledBackFrom: text.nullable().default(null),
  alarms: z.array(z.object({ name: text, value: text, silenced: z.boolean() })).default([]),
  budget: z.object({ used: z.int(), limit: z.int(), window: text }).nullable().default(null),
  incident: z
    .object({
      id: text,
      since: text,
      escalated: escalationCauseSchema.nullable(),
      blockedBy: ruleNameSchema.nullable(),
      pagedAt: text.nullable().default(null),
    })
    .nullable()
    .default(null),
  action: z.object({ id: text, action: actionSchema, release: text, stage: text }).nullable().default(null),
  /** `summary` is untrusted. */
  diagnosis: z
    .object({ ...findingSchema.shape, summary: text })
    .nullable()
    .default(null),
  waiting: z.array(pendingApprovalSchema).default([]),
  pause: pauseSchema.default(null),
  hold: holdSchema.nullable().default(null),
});

export const statusSchema = z.object({
  at: text,
  caller: z.object({ name: text, role: text.nullable() }),
  fleet: z.object({ pause: pauseSchema, storms: z.array(z.object({ action: actionSchema, since: text })) }),
  services: z.array(serviceStatusSchema),
});

export type PendingApproval = z.output<typeof pendingApprovalSchema>;
export type ServiceStatus = z.output<typeof serviceStatusSchema>;
export type Status = z.output<typeof statusSchema>;
