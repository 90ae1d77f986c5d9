import * as z from 'zod';
import { parseBoundedJson } from '../../common/json.ts';

export const actionSchema = z.enum(['restart', 'rollback']);
export type Action = z.output<typeof actionSchema>;

export const blockReasonSchema = z.enum(['controller', 'weighted']);
/** Why each action cannot run on a target now. An action that can run has no key. */
export const blockedActionsSchema = z.partialRecord(actionSchema, blockReasonSchema);
export type BlockedActions = z.output<typeof blockedActionsSchema>;

export const blockAllActions = (reason: z.output<typeof blockReasonSchema> | null): BlockedActions =>
  reason ? { restart: reason, rollback: reason } : {};

export function isAction(action: string | null): action is Action {
  return action === 'restart' || action === 'rollback';
}

/** The deployed gate's input. `source` is only a label: the queue or the IAM caller identifies the proposer. */
export const proposalSchema = z.strictObject({
  source: z.string(),
  action: z.string(),
  target: z.string().nullish(),
  service: z.string().nullish(),
  note: z.string().nullish(),
});
export type Proposal = z.output<typeof proposalSchema>;

/** The rules' input. It omits `note`, so that free text cannot affect a decision. */
export interface Request {
  /** `null` when the proposal is not well-formed. */
  readonly action: string | null;
  readonly target: string | null;
}

/** Adds the labels that select the proposer and the scope when there is no queue or IAM caller. */
export interface ParsedProposal extends Request {
  readonly source: string | null;
  readonly service: string | null;
}

const MALFORMED_PROPOSAL: ParsedProposal = { action: null, target: null, source: null, service: null };
const lenientSchema = z.object({ source: z.string(), action: z.string() });
const toStringOrNull = (value: unknown): string | null => (typeof value === 'string' ? value : null);

/** Unless `strict` is set, unknown keys are ignored, and a `target` that is not a string becomes `null`. */
export function toParsedProposal(value: unknown, strict: boolean): ParsedProposal {
  if (!(strict ? proposalSchema : lenientSchema).safeParse(value).success) return MALFORMED_PROPOSAL;
  const { source, action, target, service } = value as Proposal;
  return { action, target: toStringOrNull(target), source, service: toStringOrNull(service) };
}

/** Reads one line of JSON. It never throws: a malformed proposal has no action, and the rule `schema` denies it. */
export function parseProposal(line: string, { strict = false }: { readonly strict?: boolean } = {}): ParsedProposal {
  return toParsedProposal(parseBoundedJson(line.replace(/^\ufeff/, '')).value, strict);
}
