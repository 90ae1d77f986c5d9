// The stored state of a service, in format 2. Times are milliseconds since 1970.

import * as z from 'zod';
import { findingSchema, sourceSchema } from './diagnosis.ts';
import { limitsSchema } from './policy.ts';
import { actionSchema, blockedActionsSchema } from './proposal.ts';
import { proposerSchema } from './proposer.ts';
import { ruleNameSchema } from './rule-names.ts';

const timeSchema = z.number();
export const availabilitySchema = z.enum(['available', 'inactive', 'missing', 'image_gone', 'image_moved']);
/** A read whose failure does not stop healing. */
export const secondaryReadSchema = z.enum(['mute_rules', 'images']);
export const pauseSchema = z.strictObject({ by: z.string(), reason: z.string(), until: timeSchema.nullable() });
export const actionResultSchema = z.enum(['started', 'verified', 'ineffective', 'superseded', 'refused', 'lost']);
/** Image reference to the digest that the release's tasks ran. */
const imagesSchema = z.record(z.string(), z.string());

const liveReleaseSchema = z.strictObject({
  release: z.string(),
  /** The earliest time at which the release can have become live. */
  earliestDeployedAt: timeSchema,
  /** The tasks whose exits have been counted, up to the crash threshold. */
  failedTaskIds: z.array(z.string()),
  lastExitAt: timeSchema.nullable(),
  crashedAt: timeSchema.nullable(),
  /** An operator revoked its confirmation, so it is not confirmed again while it stays live. */
  revoked: z.boolean(),
  /** The `overdue` notice has been sent. */
  overdue: z.boolean(),
  /** The release that a rollback or a revert replaced with this one. */
  rolledBackFrom: z.string().nullable(),
  /** A failure whose onset is at or before this time may predate the release, so the playbook first waits for `verify`. */
  latestFixOnset: timeSchema,
  /** A whole soak passed without an invocation. */
  noTraffic: z.boolean(),

  deployment: z.string(),
  /** `previousDeploymentId`, `firstObservedAt` and `changedAt` (AWS's own time) detect a stale read. */
  previousDeploymentId: z.string().nullable(),
  firstObservedAt: timeSchema,
  changedAt: timeSchema.nullable(),
  startedByGate: z.boolean(),
  rolledOutAt: timeSchema.nullable(),
  /** The platform marked the rollout as failed. */
  failed: z.boolean(),
  /** `null` until the deployment has rolled out and had traffic. */
  images: imagesSchema.nullable(),
  /** Since when this deployment has had a running task. */
  upSince: timeSchema.nullable(),
  /** This deployment or an older one has a running task. */
  serving: z.boolean(),
  scaledToZero: z.boolean(),
  /** When the service last scaled up from zero tasks. */
  scaledUpAt: timeSchema.nullable(),
  /** It was scaled to zero, and has not yet had tasks for `verify`. */
  warmingUp: z.boolean(),
  blockedActions: blockedActionsSchema,
});

const releaseHistoryEntrySchema = z.strictObject({
  release: z.string(),
  earliestDeployedAt: timeSchema,
  /** The start of `rollbackWindow`. `null` if the gate first saw the release as the target of a revert. */
  arrivedAt: timeSchema.nullable(),
});

const confirmedReleaseSchema = z.strictObject({
  release: z.string(),
  at: timeSchema,
  /** Its last deployment that soaked. */
  deployment: z.string(),
  images: imagesSchema,
  /** `null` while it is live. */
  lastLiveAt: timeSchema.nullable(),
  availability: availabilitySchema,
  /** It was replaced during a failure that began while it was live. */
  suspect: z.boolean(),
});

const replacedCandidateSchema = z.strictObject({
  release: z.string(),
  deployment: z.string(),
  images: imagesSchema,
  healthySince: timeSchema,
  lastLiveAt: timeSchema,
});

const rollbackHoldSchema = z.strictObject({
  by: z.string(),
  reason: z.string(),
  /** The releases that predate the hold. A rollback to one of them needs an approval. */
  releases: z.array(z.string()),
});

const alarmSchema = z.strictObject({
  name: z.string(),
  value: z.enum(['OK', 'ALARM', 'INSUFFICIENT_DATA']),
  since: timeSchema,
  onset: timeSchema,
  window: z.number(),
  /** Its actions are disabled or suppressed. */
  silenced: z.boolean(),
  muted: z.boolean(),
});

export const escalationCauseSchema = z.enum([
  ...ruleNameSchema.options,
  'inherited',
  'nothing_confirmed',
  'crash_loop',
  'action_failed',
  'restarts_failed',
  'rollback_ineffective',
  // Only release 0.1.0 stored this cause.
  'stalled',
  'unanswered',
  'rejected',
  'shadow',
]);

export const pageReasonSchema = z.enum([
  'escalated',
  'approval',
  'storm',
  'deadline',
  'intermittent',
  'slow_rollout',
  'redeployed',
  'new_alarm',
  'resumed',
  'reminder',
]);

/** An incident is the gate's record of one failure. */
const incidentSchema = z.strictObject({
  id: z.string(),
  since: timeSchema,
  openedAt: timeSchema,
  /** The release that was live at the failure's onset, until it is replaced. `null` if unknown. */
  onsetRelease: z.string().nullable(),
  /** The start of the current or latest continuous unhealthy period. */
  unhealthySince: timeSchema,
  /** `null` while the service is unhealthy. */
  recoveredAt: timeSchema.nullable(),
  /** When it opened or an action last proved ineffective. Each triggers a new diagnosis. */
  lastFailureAt: timeSchema,
  /** Since the live release arrived. */
  restartCount: z.int(),
  /** Every allowed action, whatever its result. */
  actionCount: z.int(),
  /** Actions that AWS rejected for a cause that is not transient. */
  failedActionCount: z.int(),
  /** Set while the latest action never reached the target: the playbook waits until this time. */
  retryAt: timeSchema.nullable(),
  /** A rollback has reached the target. */
  rolledBack: z.boolean(),
  escalationCause: escalationCauseSchema.nullable(),
  /** AWS's message, for the cause `action_failed`. */
  escalationDetail: z.string().nullable(),
  /** When an operator last returned it to the playbook. */
  resumedAt: timeSchema.nullable(),
  /** The playbook's last transient denial. It is recorded once. */
  blockedBy: ruleNameSchema.nullable(),
  /** The action of the storm that holds it. */
  storm: actionSchema.nullable(),
  /** The keys of tainted approval requests that were answered or expired. */
  closedApprovalKeys: z.array(z.string()),
  /** A notice has been sent, so its closing sends one too. */
  notified: z.boolean(),
  heldNoticeAt: timeSchema.nullable(),
  /** Until this time, its page waits until the service has been continuously unhealthy for 20 minutes. */
  backoffUntil: timeSchema,
  /** Its latest page, and the alarms that its pages have reported. */
  page: z.strictObject({ at: timeSchema, reason: pageReasonSchema, alarms: z.array(z.string()) }).nullable(),
  /** A page that waits for the fleet's next merged page. */
  queuedPage: z.strictObject({ at: timeSchema, reason: pageReasonSchema, deadline: timeSchema }).nullable(),
});

const attemptSchema = z.strictObject({
  /** The decision's id. */
  id: z.string(),
  action: actionSchema,
  release: z.string(),
  at: timeSchema,
  /** `in_flight` until its deployment shows on the target. A `shadow` attempt never ran. */
  stage: z.enum(['in_flight', 'verifying', 'shadow']),
});

const approvalRequestSchema = z.strictObject({
  /** The id of the `confirm` decision. */
  id: z.string(),
  at: timeSchema,
  /** `null` while a storm holds it. */
  expiresAt: timeSchema.nullable(),
  proposer: proposerSchema,
  action: actionSchema,
  target: z.string(),
  /** The live release and the incident that it is bound to. An operator's request may have no incident. */
  release: z.string(),
  incident: z.string().nullable(),
  reasons: z.array(ruleNameSchema),
  note: z.string().nullable(),
  /** What the proposer read, if the gate knows. */
  sources: z.array(sourceSchema),
});

const lastActionSchema = z.strictObject({ id: z.string(), result: actionResultSchema }).nullable();

export const stateSchema = z.strictObject({
  v: z.literal(2),
  /** The policy last recorded, and since when its mode has applied. `null` if the service is not protected. */
  policy: z
    .strictObject({
      digest: z.string(),
      target: z.string(),
      shadow: z.boolean(),
      since: timeSchema,
      limits: limitsSchema,
    })
    .nullable(),
  /** Set while the policy is absent and the release history is retained. */
  removedPolicy: z.strictObject({ at: timeSchema, target: z.string() }).nullable(),
  /** When the gate first saw the target, and its creation time in AWS. */
  protectedAt: timeSchema,
  createdAt: timeSchema.nullable(),
  observedAt: timeSchema,
  /** The policy is invalid, or the target or an alarm does not exist. */
  observationError: z.strictObject({ cause: z.string(), pagedAt: timeSchema }).nullable(),
  /** Every reconciliation since `since` has failed. The fleet pages for it once it is `persistent`. */
  apiError: z.strictObject({ since: timeSchema, cause: z.string(), persistent: z.boolean() }).nullable(),
  /** The secondary reads that failed in the last detailed observation. Absent if none did. */
  failedReads: z.array(secondaryReadSchema).optional(),
  live: liveReleaseSchema.nullable(),
  alarms: z.array(alarmSchema),
  /** In order of arrival, ending with the live release. A rollback or a revert removes the releases that it undoes. */
  releaseHistory: z.array(releaseHistoryEntrySchema),
  /** Newest first. */
  confirmed: z.array(confirmedReleaseSchema),
  /** Candidates that continue soaking after their replacement, oldest first. */
  replacedCandidates: z.array(replacedCandidateSchema),
  /** Releases that the gate has rolled back from. */
  rolledBackReleases: z.array(z.string()),
  /** Releases that a rollback, a revert or a revocation removed from `releaseHistory`. Deploying one is an arrival. */
  undoneReleases: z.array(z.string()),
  /** The duration of the last rollout that the gate saw from start to end. */
  lastRolloutMs: z.number(),
  restartTimes: z.array(timeSchema),
  lastActions: z.strictObject({ restart: lastActionSchema, rollback: lastActionSchema }),
  lastPagedAt: timeSchema.nullable(),
  /** The `backoffUntil` of the next incident. */
  backoffUntil: timeSchema,
  /** Finished unhealthy periods in the last 3 hours, oldest first. */
  unhealthyPeriods: z.array(z.strictObject({ endedAt: timeSchema, durationMs: z.number() })),
  /** The time in the id of the latest incident. */
  lastIncidentIdTime: timeSchema,
  incident: incidentSchema.nullable(),
  attempt: attemptSchema.nullable(),
  /** The advisor's latest diagnosis of the open incident. No rule and no playbook step reads it. */
  diagnosis: findingSchema
    .extend({ id: z.string(), incident: z.string(), at: timeSchema, summary: z.string() })
    .nullable(),
  approvalRequests: z.array(approvalRequestSchema),
  pause: pauseSchema.nullable(),
  /** Oldest first. */
  rollbackHolds: z.array(rollbackHoldSchema),
});

export type ServiceState = z.output<typeof stateSchema>;
export type LiveRelease = z.output<typeof liveReleaseSchema>;
export type ConfirmedRelease = z.output<typeof confirmedReleaseSchema>;
export type ReleaseAvailability = z.output<typeof availabilitySchema>;
export type RollbackHold = z.output<typeof rollbackHoldSchema>;
export type Alarm = z.output<typeof alarmSchema>;
export type Incident = z.output<typeof incidentSchema>;
export type Attempt = z.output<typeof attemptSchema>;
export type ActionResult = z.output<typeof actionResultSchema>;
export type ApprovalRequest = z.output<typeof approvalRequestSchema>;
export type EscalationCause = z.output<typeof escalationCauseSchema>;
export type PageReason = z.output<typeof pageReasonSchema>;
export type Pause = z.output<typeof pauseSchema>;

/** The keys are in the schema's order, so that an unchanged state serializes to its stored text. */
export function createInitialState(): ServiceState {
  return {
    v: 2,
    policy: null,
    removedPolicy: null,
    protectedAt: 0,
    createdAt: null,
    observedAt: 0,
    observationError: null,
    apiError: null,
    live: null,
    alarms: [],
    releaseHistory: [],
    confirmed: [],
    replacedCandidates: [],
    rolledBackReleases: [],
    undoneReleases: [],
    lastRolloutMs: 0,
    restartTimes: [],
    lastActions: { restart: null, rollback: null },
    lastPagedAt: null,
    backoffUntil: 0,
    unhealthyPeriods: [],
    lastIncidentIdTime: 0,
    incident: null,
    attempt: null,
    diagnosis: null,
    approvalRequests: [],
    pause: null,
    rollbackHolds: [],
  };
}
