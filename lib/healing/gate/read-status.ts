// The `status` operation. It commits nothing.

import type { ServiceStatus, Status } from '../../api/status.ts';
import { formatTimestamp } from '../../common/duration.ts';
import { InvalidStoredDataError, parseFleet } from '../../core/model/deserialize.ts';
import type { FleetState } from '../../core/model/fleet.ts';
import { isInScope, type Proposer } from '../../core/model/proposer.ts';
import { findFleetItem, parseServiceItems } from '../items.ts';
import type { GatePorts } from '../ports.ts';
import { buildErrorStatus, buildFleetStatus, buildServiceStatus } from './build-status.ts';
import { previewServiceState, requireKnown } from './transaction.ts';

type StatusRead = [FleetState, (ServiceStatus | undefined)[]];

async function readStoredStatus(ports: GatePorts, isVisible: (service: string) => boolean): Promise<StatusRead> {
  const items = await ports.store.list();
  const services = [...parseServiceItems(items.filter(({ name }) => isVisible(name)))].map(([name, state]) =>
    state instanceof Error ? buildErrorStatus(name, state.message) : buildServiceStatus(name, state, ports.clock.now()),
  );
  return [parseFleet(findFleetItem(items)?.state), services];
}

/** Observes the service, because a pipeline asks as soon as it has deployed, before any sweep has seen the release. */
async function readServiceStatus(ports: GatePorts, service: string): Promise<StatusRead> {
  try {
    const context = await previewServiceState(ports, service);
    requireKnown(context);
    return [context.fleet, [buildServiceStatus(service, context.state, context.now)]];
  } catch (error) {
    if (!(error instanceof InvalidStoredDataError)) throw error;
    const [fleet] = await readStoredStatus(ports, () => false);
    return [fleet, [buildErrorStatus(service, error.message)]];
  }
}

export async function readStatus(ports: GatePorts, caller: Proposer, service: string | undefined): Promise<Status> {
  const [fleet, services] = await (service === undefined
    ? readStoredStatus(ports, (name) => isInScope(caller, name))
    : readServiceStatus(ports, service));
  const now = ports.clock.now();
  return {
    at: formatTimestamp(now),
    caller: { name: caller.name, role: caller.role },
    fleet: buildFleetStatus(fleet, now),
    services: services.filter((status) => status !== undefined).sort((a, b) => a.name.localeCompare(b.name)),
  };
}
