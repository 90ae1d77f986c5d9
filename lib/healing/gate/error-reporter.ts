// Pages for an error that persists. The table counts errors; if it is unreachable, each container counts its own.

import { DAY_MS, MINUTE_MS } from '../../common/duration.ts';
import { redactSecrets } from '../../common/redact.ts';
import { InvalidStoredDataError, parseSettings, parseState } from '../../core/model/deserialize.ts';
import { createInitialFleet } from '../../core/model/fleet.ts';
import { FLEET } from '../../core/model/resource-names.ts';
import { API_ERROR_PAGE_AFTER_MS, recordFleetError, recordServiceError } from '../../core/reconcile/api-errors.ts';
import { buildUnrecordedErrorNotice } from '../../messages/fleet-notices.ts';
import { formatError } from '../errors.ts';
import type { GatePorts } from '../ports.ts';
import { runTransaction } from './commit.ts';
import { updateFleetState } from './transaction.ts';

/** Each sweep causes a failure while the table is unreachable. A read may still succeed, so only a gap ends the outage. */
const MAX_FAILURE_GAP_MS = 3.5 * MINUTE_MS;

export interface ErrorReporter {
  /** `service` is `FLEET` for a failed sweep. `isPermanent`: a retry cannot succeed, so the page does not wait. */
  reportError(ports: GatePorts, service: string, cause: string, isPermanent: boolean): Promise<void>;
  /** For an error that no state item can hold. Pages once a day for each `key`, in each container. */
  pageDirectly(ports: GatePorts, key: string, service: string, cause: string): Promise<void>;
}

/** Reads only the service's item, because the error may be in reading its policy. */
function storeServiceError(ports: GatePorts, service: string, cause: string, isPermanent: boolean): Promise<void> {
  return runTransaction(ports, async () => {
    const item = await ports.store.read(service);
    const state = parseState(service, item?.state);
    const context = {
      service,
      now: ports.clock.now(),
      seq: item?.seq ?? 0,
      state,
      fleet: createInitialFleet(),
      events: [],
      fleetEvents: [],
    };
    return {
      result: recordServiceError(context, cause, isPermanent),
      context,
      readSet: { item, fleetItem: undefined },
    };
  });
}

export function createErrorReporter(): ErrorReporter {
  const pageTimes = new Map<string, number>();
  let tableOutage: { since: number; lastFailureAt: number } | undefined;

  async function pageDirectly(ports: GatePorts, key: string, service: string, cause: string): Promise<void> {
    const now = ports.clock.now();
    if (now - (pageTimes.get(key) ?? 0) < DAY_MS) return;
    pageTimes.set(key, now);
    await ports.notifier.send(buildUnrecordedErrorNotice(service, cause, now)).catch((error: unknown) => {
      pageTimes.delete(key);
      throw error;
    });
  }

  async function reportTableError(ports: GatePorts, error: unknown): Promise<void> {
    const now = ports.clock.now();
    const since = tableOutage && now - tableOutage.lastFailureAt <= MAX_FAILURE_GAP_MS ? tableOutage.since : now;
    tableOutage = { since, lastFailureAt: now };
    if (now - since >= API_ERROR_PAGE_AFTER_MS)
      await pageDirectly(ports, `table ${since}`, FLEET, `its state cannot be read or written (${formatError(error)})`);
  }

  async function reportError(ports: GatePorts, service: string, message: string, isPermanent: boolean): Promise<void> {
    // The error may be in reading the settings themselves.
    const settings = await ports.policies
      .getSettings()
      .then(parseSettings)
      .catch(() => undefined);
    const cause = redactSecrets(message, settings?.internalNames);
    try {
      await (service === FLEET
        ? updateFleetState(ports, (context) => recordFleetError(context, cause, isPermanent))
        : storeServiceError(ports, service, cause, isPermanent));
    } catch (error) {
      if (!(error instanceof InvalidStoredDataError)) await reportTableError(ports, error);
      // The fleet's reconciliation pages for a service's invalid item.
      else if (service === FLEET) await pageDirectly(ports, error.message, FLEET, error.message);
    }
  }

  return { reportError, pageDirectly };
}
