import * as z from 'zod';
import { createDurationSchema } from '../../common/duration.ts';
import {
  getTargetKind,
  TARGET_DEFINITIONS,
  TARGET_KEYS_TEXT,
  TARGET_KINDS,
  type Target,
  targetConfigShape,
} from '../../targets/definitions.ts';
import { actionSchema } from './proposal.ts';

export const MAX_RESTART_BUDGET = 50;
export const MAX_PATTERN_LENGTH = 200;

/** Needs no escaping in a file name, an S3 key, a parameter name or a shell command. */
export const nameSchema = z
  .string()
  .regex(/^[A-Za-z0-9][\w-]{0,63}$/, 'must be 1 to 64 letters, digits, - or _, starting with a letter or a digit');

export const permissionSchema = z.enum(['auto', 'confirm', 'never']);

/** `contains` is a substring, not a regular expression, so that no log line can cause backtracking. */
const patternSchema = z.strictObject({
  contains: z.string().trim().min(3).max(MAX_PATTERN_LENGTH),
  means: z.string().trim().min(1).max(MAX_PATTERN_LENGTH),
  propose: actionSchema.optional(),
});

const advisorSchema = z.strictObject({
  /** Actions that the advisor may take without an approval. */
  unattended: z.array(actionSchema).default([]),
  /** A Bedrock model or inference profile. Without one, the advisor uses patterns. */
  model: z
    .string()
    .regex(/^[\w.:/-]{1,300}$/, 'must be the id or ARN of a Bedrock model or inference profile')
    .optional(),
  /** The response format. Every model supports `text`; some reject a forced `tool` or a `schema`. */
  output: z.enum(['text', 'tool', 'schema']).default('text'),
  /** Tried before the built-in ones. */
  patterns: z.array(patternSchema).max(50).default([]),
});

/** How a service is healed. The config file, the construct and scenarios all take these keys. */
export const healingSchema = z.strictObject({
  mode: z.enum(['enforce', 'shadow']).default('enforce'),
  restart: permissionSchema.default('auto'),
  rollback: permissionSchema.default('auto'),
  restartBudget: z.int().min(0).max(MAX_RESTART_BUDGET).default(2),
  budgetWindow: createDurationSchema('1m', '30d').default('24h'),
  restartsBeforeRollback: z.int().min(0).max(MAX_RESTART_BUDGET).default(0),
  soak: createDurationSchema('0s', '7d').default('10m'),
  verify: createDurationSchema('1s', '1d').default('5m'),
  rollbackWindow: createDurationSchema('0s', '30d').default('6h'),
  playbook: z.boolean().default(true),
  advisor: advisorSchema.prefault({}),
});

/** The part of a policy that the state keeps a copy of, so that the fleet's status takes one query. */
export const limitsSchema = z.object(
  healingSchema.pick({ restartBudget: true, budgetWindow: true, soak: true, verify: true }).shape,
);

const alarmNameSchema = z
  .string()
  .min(1)
  .max(255)
  .refine((name) => !/^arn:aws[\w-]*:cloudwatch:/.test(name), "must be the alarm's name, not its ARN");
const logGroupSchema = z.string().regex(/^[\w./#-]{1,512}$/, "must be the log group's name, not its ARN");

/** A protected service: its target, alarms, log groups and healing settings. */
export const serviceSchema = healingSchema
  .extend({
    ...targetConfigShape,
    alarms: z.array(alarmNameSchema).max(20).default([]),
    logGroups: z.array(logGroupSchema).max(5).default([]),
  })
  .superRefine((service, context) => {
    const definitions = TARGET_KINDS.filter((kind) => service[kind]).map((kind) => TARGET_DEFINITIONS[kind]);
    if (definitions.length !== 1)
      context.addIssue({ code: 'custom', message: `needs either ${TARGET_KEYS_TEXT}, and not both` });
    for (const { noun, requiresAlarm } of definitions) {
      const message = `${noun.indefinite} needs at least one alarm: the gate has no other failure signal for it`;
      if (requiresAlarm && service.alarms.length === 0) context.addIssue({ code: 'custom', message, path: ['alarms'] });
    }
  });

/** The stored form: the value of the parameter `/healgate/services/<name>`. */
export const policySchema = serviceSchema.safeExtend({
  v: z.literal(1),
  name: nameSchema,
  executorRole: z.string().min(1),
  logReaderRole: z.string().min(1).optional(),
});

export type Permission = z.output<typeof permissionSchema>;
export type LogPattern = z.output<typeof patternSchema>;
export type Limits = z.output<typeof limitsSchema>;
export type ServiceConfig = z.output<typeof serviceSchema>;
export type Policy = z.output<typeof policySchema>;

/** `JSON.stringify` of the result is stored as `policy.target`, so `kind` must stay the first key. */
export function getTarget(service: ServiceConfig): Target {
  const kind = getTargetKind(service);
  return { kind, ...service[kind] } as Target;
}
