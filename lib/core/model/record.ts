// The ledger's records. A record is a `LedgerEvent` plus its position in a chain.

import * as z from 'zod';
import { decisionFactsSchema } from './decision-facts.ts';
import { findingSchema } from './diagnosis.ts';
import { policySchema } from './policy.ts';
import { actionSchema } from './proposal.ts';
import { proposerSchema } from './proposer.ts';
import { ruleNameSchema } from './rule-names.ts';
import { settingsSchema } from './settings.ts';
import {
  actionResultSchema,
  availabilitySchema,
  escalationCauseSchema,
  pageReasonSchema,
  secondaryReadSchema,
} from './state.ts';

const type = z.literal;
const text = z.string();

const decisionEventSchema = z.object({
  type: type('decision'),
  id: text,
  proposer: proposerSchema,
  /** From an untrusted proposer, a short identifier or a digest. `action` is `null` for a malformed proposal. */
  action: text.nullable(),
  target: text.nullable(),
  source: text.nullable(),
  note: text.nullable(),
  /** The SHA-256 of an untrusted proposer's note, which is stored with the expiring evidence. */
  noteDigest: text.optional(),
  /** The version of the rules that decided. Absent for version 1. */
  rulesVersion: z.int().optional(),
  decision: z.enum(['allow', 'confirm', 'deny']),
  rule: ruleNameSchema.nullable(),
  /** Why an approval is needed; on an `allow`, the reasons that an operator approved. */
  reasons: z.array(ruleNameSchema),
  approval: z.object({ of: text, by: text, reasons: z.array(ruleNameSchema) }).nullable(),
  shadow: z.boolean(),
  facts: decisionFactsSchema.nullable(),
});

export const ledgerEventSchema = z.discriminatedUnion('type', [
  z.object({ type: type('policy'), policy: policySchema }),
  z.object({
    type: type('settings'),
    settings: settingsSchema.extend({ internalNames: z.array(text).optional() }),
    internalNameCount: z.int().optional(),
  }),
  z.object({ type: type('removed') }),
  z.object({ type: type('blind'), cause: text.nullable() }),
  z.object({ type: type('release'), release: text, previous: text.nullable(), candidate: z.boolean() }),
  /** Someone other than the gate reverted to `to`. `revoked` lists the confirmed releases that this undid. */
  z.object({ type: type('reverted'), release: text, to: text, revoked: z.array(text) }),
  z.object({ type: type('confirmed'), release: text }),
  z.object({ type: type('overdue'), release: text, why: text }),
  z.object({ type: type('standing'), release: text, standing: availabilitySchema }),
  z.object({
    type: type('exits'),
    release: text,
    total: z.int(),
    exits: z.array(z.object({ task: text, at: text, cause: text })),
  }),
  z.object({ type: type('alarm'), alarm: text, value: text, since: text }),
  z.object({ type: type('opened'), since: text, alarms: z.array(text), crashing: z.boolean() }),
  z.object({
    type: type('closed'),
    since: text,
    healthyAt: text.nullable(),
    reason: z.enum(['policy_removed', 'target_replaced']).optional(),
  }),
  z.object({
    type: type('diagnosis'),
    id: text,
    ...findingSchema.shape,
    /** The SHA-256 of each text in the expiring evidence. */
    digests: z.object({ summary: text, evidence: z.array(text) }),
  }),
  decisionEventSchema,
  z.object({
    type: type('outcome'),
    of: text,
    action: actionSchema,
    release: text,
    result: actionResultSchema,
    detail: text.nullable(),
  }),
  z.object({ type: type('escalated'), cause: escalationCauseSchema, why: text, reminder: z.boolean() }),
  /** `merged`: the page is in the fleet's chain. */
  z.object({ type: type('paged'), reason: pageReasonSchema, merged: z.boolean() }),
  z.object({ type: type('merged_page'), reason: z.enum(['failure', 'storm', 'error']), services: z.array(text) }),
  z.object({ type: type('held'), alarms: z.array(text) }),
  /** AWS's message may hold any name, so only the page and the function's log have it. */
  z.object({ type: type('api_error') }),
  /** `resources` are alarm names or image references. Only the function's log has AWS's message. */
  z.object({ type: type('read_failed'), read: secondaryReadSchema, resources: z.array(text) }),
  z.object({ type: type('lapsed'), of: text, why: text }),
  z.object({ type: type('storm'), action: actionSchema, stage: z.enum(['began', 'lasts', 'ended']) }),
  z.object({ type: type('operator'), operation: text, by: text, detail: text.nullable() }),
  z.object({ type: type('refused'), caller: text, operation: text, why: text }),
]);

const chainPositionSchema = z.object({
  v: z.literal(1),
  service: text,
  seq: z.int().min(1),
  at: z.iso.datetime(),
  incident: text.optional(),
  prev: text,
});

export const recordSchema = z.intersection(chainPositionSchema, ledgerEventSchema);

export type LedgerEvent = z.output<typeof ledgerEventSchema>;
export type LedgerEventOfType<Type extends LedgerEvent['type']> = Extract<LedgerEvent, { type: Type }>;
export type LedgerRecord = z.output<typeof recordSchema>;

export type ApprovalEndReason =
  'expired' | 'incident_closed' | 'release_changed' | 'target_changed' | 'action_taken' | 'storm_released';

/** An event as the core emits it: a reason code or a value replaces each `why`, which the gate formats at commit. */
export type StateEvent =
  | Exclude<LedgerEvent, { type: 'escalated' | 'lapsed' | 'overdue' }>
  | (Pick<LedgerEventOfType<'escalated'>, 'type' | 'cause'> & { readonly detail: string | null })
  | (Pick<LedgerEventOfType<'lapsed'>, 'type' | 'of'> & { readonly reason: ApprovalEndReason })
  | Pick<LedgerEventOfType<'overdue'>, 'type' | 'release'>;
