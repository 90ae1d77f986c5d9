// Converts the state items of release 0.1.0 to format 2 as they are read. Fields that keep their name and meaning pass
// through `looseObject`, and the caller validates the result against the format 2 schema.

import * as z from 'zod';
import { DAY_MS, MINUTE_MS } from '../../common/duration.ts';
import { createInitialFleet } from './fleet.ts';
import { isTainted, proposerSchema } from './proposer.ts';
import { isLaterRevision } from './revisions.ts';
import { createInitialState } from './state.ts';

const APPROVAL_TTL_MS = 30 * MINUTE_MS;

const timeSchema = z.number();
const holdSchema = z.object({ by: z.string(), reason: z.string(), release: z.string() }).nullable();

const format1StateSchema = z.looseObject({
  protectedAt: timeSchema,
  live: z
    .looseObject({
      release: z.string(),
      arrivedAt: timeSchema,
      seenAt: timeSchema,
      rolledOutAt: timeSchema.nullable(),
      upSince: timeSchema.nullable(),
    })
    .nullable(),
  alarms: z.array(z.looseObject({ name: z.string(), value: z.string(), since: timeSchema })),
  confirmed: z.array(z.looseObject({ release: z.string(), at: timeSchema, lifted: holdSchema })),
  candidatesSince: timeSchema.nullable(),
  escalatedAt: timeSchema.nullable(),
  incident: z
    .looseObject({
      since: timeSchema,
      progressAt: timeSchema,
      restarts: z.int(),
      escalation: z.object({ cause: z.string(), pagedAt: timeSchema }).nullable(),
    })
    .nullable(),
  confirmations: z.array(z.looseObject({ at: timeSchema, proposer: proposerSchema, reasons: z.array(z.string()) })),
  hold: holdSchema,
});
type Format1State = z.output<typeof format1StateSchema>;

const isCandidate = ({ live, confirmed }: Format1State): boolean => live?.release !== confirmed[0]?.release;

function migrateLiveRelease(state: Format1State): object | null {
  if (!state.live) return null;
  const { arrivedAt, exits, undid, idle, replaced, seenAt, ours, dormant, waking, obstacle, ...unchanged } = state.live;
  return {
    ...unchanged,
    // Format 1 kept a candidate's exits after its confirmation, and ignored them.
    ...(isCandidate(state) ? { failedTaskIds: exits } : { failedTaskIds: [], crashedAt: null }),
    earliestDeployedAt: arrivedAt,
    rolledBackFrom: undid,
    latestFixOnset: arrivedAt,
    noTraffic: idle ?? false,
    previousDeploymentId: replaced,
    firstObservedAt: seenAt,
    startedByGate: ours,
    images: null,
    serving: unchanged.upSince !== null,
    scaledToZero: dormant,
    scaledUpAt: null,
    warmingUp: waking,
    blockedActions: obstacle === null ? {} : { restart: obstacle, rollback: obstacle },
  };
}

/** Format 1 has no arrival time for a confirmed release. Its confirmation follows its arrival by about `soak`. */
function buildReleaseHistory({ live, confirmed, candidatesSince }: Format1State): object[] {
  const history = confirmed.toReversed().map(({ release, at }) => ({
    release,
    earliestDeployedAt: release === live?.release ? Math.min(at, live.arrivedAt) : at,
    arrivedAt: at,
  }));
  // A live release that is not the last entry is a revert, which the next reconciliation records.
  if (!live || history.some(({ release }) => release === live.release || isLaterRevision(release, live.release)))
    return history;
  const earliestDeployedAt = candidatesSince ?? live.arrivedAt;
  return [...history, { release: live.release, earliestDeployedAt, arrivedAt: live.seenAt }];
}

/** `lifted` is the hold that a release's confirmation ended, so it separates that release from all earlier ones. */
function migrateRollbackHolds({ confirmed, hold }: Format1State): object[] {
  const boundaries = [hold, ...confirmed.map(({ lifted }) => lifted)].flatMap((boundary, index) => {
    if (!boundary) return [];
    const releases = new Set([boundary.release, ...confirmed.slice(index).map(({ release }) => release)]);
    return { by: boundary.by, reason: boundary.reason, releases: [...releases] };
  });
  return boundaries.toReversed();
}

function getOnsetRelease({ live, confirmed, candidatesSince }: Format1State, since: number): string | null {
  if (live && live.arrivedAt < since) return live.release;
  return (candidatesSince !== null && since <= candidatesSince && confirmed[0]?.release) || null;
}

function migrateIncident(state: Format1State): object | null {
  if (!state.incident) return null;
  const {
    progressAt,
    troubleAt,
    restarts,
    lost,
    escalation,
    flapping: _,
    resumed,
    asked,
    told,
    ...unchanged
  } = state.incident;
  const { live, attempt } = state;
  const unhealthyAlarms = state.alarms.filter(({ value }) => value !== 'OK');
  const pagedRequest = state.confirmations.find(
    ({ proposer, reasons }) => !isTainted(proposer) && !reasons.includes('storm'),
  );
  const pagedAt = escalation?.pagedAt ?? pagedRequest?.at;
  const alarms = unhealthyAlarms.map(({ name }) => name);
  return {
    ...unchanged,
    openedAt: unchanged.since,
    onsetRelease: getOnsetRelease(state, unchanged.since),
    unhealthySince: Math.max(unchanged.since, ...unhealthyAlarms.map(({ since }) => since)),
    recoveredAt: null,
    lastFailureAt: troubleAt,
    restartCount: restarts,
    actionCount: Math.max(restarts, attempt ? 1 : 0),
    failedActionCount: lost,
    retryAt: null,
    rolledBack: Boolean(live?.undid && live.arrivedAt >= unchanged.since),
    escalationCause: escalation?.cause ?? null,
    escalationDetail: null,
    resumedAt: resumed ? progressAt : null,
    closedApprovalKeys: asked,
    notified: told,
    heldNoticeAt: unchanged.blockedBy === 'suppressed' ? progressAt : null,
    backoffUntil: 0,
    page: pagedAt === undefined ? null : { at: pagedAt, reason: escalation ? 'escalated' : 'approval', alarms },
    queuedPage: null,
  };
}

function migrateState(state: Format1State): object {
  const { blind, candidatesSince: _, rolledBack, restarts, escalatedAt, confirmations, hold: __, ...unchanged } = state;
  return {
    ...createInitialState(),
    ...unchanged,
    v: 2,
    observationError: blind,
    live: migrateLiveRelease(state),
    alarms: state.alarms.map((alarm) => ({ ...alarm, onset: alarm.since })),
    releaseHistory: buildReleaseHistory(state),
    confirmed: state.confirmed.map(({ standing, lifted: _lifted, ...confirmed }) => ({
      ...confirmed,
      availability: standing,
      suspect: false,
    })),
    rolledBackReleases: rolledBack,
    undoneReleases: rolledBack,
    restartTimes: restarts,
    lastPagedAt: escalatedAt,
    backoffUntil: escalatedAt === null ? 0 : escalatedAt + DAY_MS,
    lastIncidentIdTime: state.incident?.since ?? 0,
    incident: migrateIncident(state),
    approvalRequests: confirmations.map((request) => ({
      ...request,
      expiresAt:
        request.reasons.includes('storm') && !isTainted(request.proposer) ? null : request.at + APPROVAL_TTL_MS,
    })),
  };
}

/** Format 1 kept a release confirmed after someone reverted it and the earlier revision was confirmed again. */
function dropRevertedReleases(state: Format1State): Format1State {
  const confirmed = state.confirmed.filter(
    ({ release }, index) => !state.confirmed.slice(0, index).some((newer) => isLaterRevision(release, newer.release)),
  );
  return { ...state, confirmed };
}

export const stateMigration: z.ZodType<object> = format1StateSchema.transform((state) => ({
  ...migrateState(dropRevertedReleases(state)),
  // A dropped release can carry a hold on the releases before it.
  rollbackHolds: migrateRollbackHolds(state),
}));

export const fleetMigration: z.ZodType<object> = z
  .looseObject({ storms: z.array(z.object({ action: z.string(), since: timeSchema })) })
  .transform(({ recent, storms, ...unchanged }) => ({
    ...createInitialFleet(),
    ...unchanged,
    v: 2,
    recentActions: recent,
    storms: storms.map((storm) => ({
      ...storm,
      lastAdmittedAt: storm.since,
      wave: [],
      nextWaveSize: 0,
      releasesFrom: 0,
      paged: true,
    })),
  }));
