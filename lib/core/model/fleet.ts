// The stored state of the fleet, in format 2. Times are milliseconds since 1970.

import * as z from 'zod';
import { actionSchema } from './proposal.ts';
import { pauseSchema } from './state.ts';

const timeSchema = z.number();

const stormStateSchema = z.strictObject({
  action: actionSchema,
  since: timeSchema,
  /** A failure that opens within `storm.window` of this time joins the storm. */
  lastAdmittedAt: timeSchema,
  /** The services whose action the storm has allowed, and whose results decide whether it releases more. */
  wave: z.array(
    z.strictObject({
      service: z.string(),
      at: timeSchema,
      /** The service's last action of this kind before its release. `null` for the actions that preceded the storm. */
      previousActionId: z.string().nullable(),
    }),
  ),
  /** How many held actions the next wave releases. 1 before the first verified action, and 0 after an ineffective action. */
  nextWaveSize: z.int(),
  /** Incidents that opened earlier belong to an earlier cause, and no wave releases them. */
  releasesFrom: timeSchema,
  /** A page has reported it, so its end sends a notice. */
  paged: z.boolean(),
});

export const fleetSchema = z.strictObject({
  v: z.literal(2),
  /** The digest of the settings last recorded. */
  settings: z.string().nullable(),
  pause: pauseSchema.nullable(),
  /** Each service's latest allowed action of each kind, oldest first. */
  recentActions: z.array(z.strictObject({ service: z.string(), action: actionSchema, at: timeSchema })),
  storms: z.array(stormStateSchema),
  /** The services that paged last, oldest first. */
  recentPages: z.array(z.strictObject({ service: z.string(), at: timeSchema })),
  lastMergedPageAt: timeSchema.nullable(),
  /** When a merged page included each queued page, by the queued page's key. */
  mergedPageTimes: z.record(z.string(), timeSchema),
  /** Since when every sweep, or every reconciliation of the fleet, has failed. */
  apiErrorSince: timeSchema.nullable(),
  apiErrorPagedAt: timeSchema.nullable(),
});
export type FleetState = z.output<typeof fleetSchema>;
export type StormState = z.output<typeof stormStateSchema>;

/** The keys are in the schema's order, so that an unchanged state serializes to its stored text. */
export function createInitialFleet(): FleetState {
  return {
    v: 2,
    settings: null,
    pause: null,
    recentActions: [],
    storms: [],
    recentPages: [],
    lastMergedPageAt: null,
    mergedPageTimes: {},
    apiErrorSince: null,
    apiErrorPagedAt: null,
  };
}
