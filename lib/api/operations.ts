// The gate's API. The CLI, the console and the MCP server all use `OPERATIONS`.

import * as z from 'zod';
import { createDurationSchema } from '../common/duration.ts';
import { MAX_LABEL_LENGTH } from '../common/sanitize.ts';
import { decisionIdInputSchema } from '../core/model/action-request.ts';
import { ApiError } from '../core/model/api-error.ts';
import { diagnosisSchema } from '../core/model/diagnosis.ts';
import { nameSchema } from '../core/model/policy.ts';
import { actionSchema } from '../core/model/proposal.ts';
import { recordSchema } from '../core/model/record.ts';
import { FLEET } from '../core/model/resource-names.ts';
import { ruleNameSchema } from '../core/model/rule-names.ts';
import { type Role, roleSchema } from '../core/model/settings.ts';
import { serviceStatusSchema, statusSchema } from './status.ts';

export const MAX_BODY_BYTES = 64 * 1024;
/** For each response, which Lambda limits to 6 MB. */
export const MAX_RECORD_COUNT = 500;
/** Lowers the caller's role to at most `agent`. */
export const AS_AGENT_HEADER = 'x-healgate-as-agent';

const ALL_ROLES: readonly Role[] = roleSchema.options;

const service = nameSchema;
const reason = z.string().trim().min(1, 'is empty').max(MAX_LABEL_LENGTH);

/** Returns the service part of `id`. Throws an `ApiError` of kind `unknown` if it is not a valid service name. */
export function getDecisionService(id: string): string {
  const name = id.slice(0, id.lastIndexOf('.'));
  if (nameSchema.safeParse(name).success) return name;
  const quotedId = JSON.stringify(id.slice(0, MAX_LABEL_LENGTH));
  throw new ApiError('unknown', `decision ${quotedId} was not found: its service part is not a valid service name`);
}

const decisionSchema = z.object({
  id: z.string(),
  decision: z.enum(['allow', 'confirm', 'deny']),
  rule: ruleNameSchema.nullable(),
  reasons: z.array(ruleNameSchema),
  action: actionSchema.nullable(),
  target: z.string().nullable(),
  /** The service is in shadow mode, so an `allow` runs nothing. */
  shadow: z.boolean(),
  /** The id of the pending approval request. */
  waiting: z.string().nullable(),
});

/** An operation that changes state. In its response, `recorded` is the formatted ledger event. */
function defineCommand<Shape extends z.ZodRawShape>(inputShape: Shape, roles: readonly Role[] = ['operator']) {
  return { roles, input: z.strictObject(inputShape), output: z.object({ recorded: z.string() }) };
}

/** Where `service` is `null`, the operation is for the whole fleet. */
export const OPERATIONS = {
  status: { roles: ALL_ROLES, input: z.strictObject({ service: service.optional() }), output: statusSchema },
  /** The service's open or latest incident. */
  incident: {
    roles: ALL_ROLES,
    input: z.strictObject({ service }),
    output: z.object({
      service: serviceStatusSchema,
      /** Oldest first. A tainted decision's `note` is filled in from the evidence, until that expires. */
      records: z.array(recordSchema),
      /** The advisor's latest diagnosis, until its evidence expires. Untrusted. */
      diagnosis: diagnosisSchema.nullable(),
    }),
  },
  /** The head of each chain, and its last archived `seq`. */
  heads: {
    roles: ALL_ROLES,
    input: z.strictObject({}),
    output: z.object({
      heads: z.array(z.object({ service: z.string(), seq: z.int(), hash: z.string(), archived: z.int() })),
    }),
  },
  /** For each range, its records' lines exactly as they are stored. */
  records: {
    roles: ALL_ROLES,
    input: z.strictObject({
      ranges: z
        .array(z.strictObject({ service: z.union([service, z.literal(FLEET)]), first: z.int().min(1), last: z.int() }))
        .refine(
          (ranges) =>
            ranges.reduce((sum, { first, last }) => sum + Math.max(1, last - first + 1), 0) <= MAX_RECORD_COUNT,
          `must cover at most ${MAX_RECORD_COUNT} records`,
        ),
    }),
    output: z.object({ lines: z.array(z.array(z.string())) }),
  },
  // Every role may call it, so that the rules `schema` and `role` decide and their denial is recorded.
  propose: { roles: ALL_ROLES, input: z.strictObject({ service, proposal: z.unknown() }), output: decisionSchema },
  approve: { roles: ['operator'], input: z.strictObject({ id: decisionIdInputSchema }), output: decisionSchema },
  reject: defineCommand({ id: decisionIdInputSchema, reason: reason.optional() }),
  pause: defineCommand({ service: service.nullable(), reason, for: createDurationSchema('1m', '365d').optional() }),
  resume: defineCommand({ service: service.nullable() }),
  'reset-budget': defineCommand({ service }),
  'hold-rollback': defineCommand({ service, reason }, ['deployer', 'operator']),
  'lift-hold': defineCommand({ service }),
  revoke: defineCommand({ service, release: z.string().min(1).max(MAX_LABEL_LENGTH) }),
} as const satisfies Record<string, { roles: readonly Role[]; input: z.ZodType; output: z.ZodType }>;

export type Operation = keyof typeof OPERATIONS;
export type OperationInput<Name extends Operation> = z.output<(typeof OPERATIONS)[Name]['input']>;
export type OperationOutput<Name extends Operation> = z.output<(typeof OPERATIONS)[Name]['output']>;
