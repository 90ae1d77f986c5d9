import * as z from 'zod';
import { createDurationSchema } from '../../common/duration.ts';
import { nameSchema } from './policy.ts';

export const MAX_STORM_SERVICES = 100;

export const stormSchema = z.strictObject({
  services: z.int().min(1).max(MAX_STORM_SERVICES).default(3),
  window: createDurationSchema('1s', '1d').default('10m'),
});

/** Least trusted first. */
export const roleSchema = z.enum(['viewer', 'deployer', 'agent', 'operator']);

/** A proposer's role and scope. Without `services`, the scope is every service. */
export const grantSchema = z.strictObject({ role: roleSchema, services: z.array(nameSchema).optional() });

const callerSchema = grantSchema
  .extend({
    principal: z
      .string()
      .regex(
        /^arn:aws[a-z-]*:iam::\d{12}:(role|user)\/([\w+=,.@-]+\/)*[\w+=,.@-]{1,64}$/,
        'must be the ARN of an IAM role or user, such as arn:aws:iam::111122223333:role/OnCall',
      )
      .optional(),
    permissionSet: z
      .string()
      .regex(/^[\w+=,.@-]{1,32}$/, 'must be the name of an IAM Identity Center permission set')
      .optional(),
  })
  .refine((caller) => !caller.principal !== !caller.permissionSet, 'needs either `principal` or `permissionSet`');

export const fleetSettingsSchema = z.strictObject({
  storm: stormSchema.prefault({}),
  /** Names, such as hostnames, that are redacted from notes and logs. */
  internalNames: z.array(z.string().trim().min(3).max(200)).max(100).default([]),
  proposers: z
    .record(nameSchema, callerSchema)
    .refine(
      (proposers) => !('triage' in proposers || 'advisor' in proposers),
      "`triage` and `advisor` are the gate's own proposers: choose another name",
    )
    .default({}),
});

/** The stored form: the value of the parameter `/healgate/settings`. */
export const settingsSchema = fleetSettingsSchema.extend({ v: z.literal(1) });

export type Role = z.output<typeof roleSchema>;
export type StormSettings = z.output<typeof stormSchema>;
export type Settings = z.output<typeof settingsSchema>;
