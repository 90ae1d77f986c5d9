import type { Status } from '../../api/status.ts';
import { toPrintable } from '../../common/escape.ts';
import { countStates, formatServiceNotes, sortBySeverity } from '../../messages/condition.ts';
import { formatFleetStatus } from '../../messages/status.ts';
import { applyColor, formatTable } from '../output.ts';
import { getFleetCommands, renderSuggestedCommands } from './suggested-commands.ts';

/** Above this count, `ok` and `dormant` services are hidden so that unhealthy ones stay on screen. */
const MAX_LISTED_SERVICE_COUNT = 20;

export function formatFleetWarnings(status: Status): string[] {
  return formatFleetStatus(status).map((line) => applyColor('red', toPrintable(line)));
}

export function renderFleet(status: Status, showAll = false): string[] {
  const services = sortBySeverity(status);
  const abnormalServices = services.filter(({ state }) => state !== 'ok' && state !== 'dormant');
  const listedServices = showAll || services.length <= MAX_LISTED_SERVICE_COUNT ? services : abnormalServices;
  const rows = listedServices.map((service) => {
    const { name, state, release, budget } = service;
    return [name, state, release ?? '-', budget ? `${budget.used}/${budget.limit}` : '-', formatServiceNotes(service)];
  });
  const counts = countStates(services).map(([state, count]) => `${count} ${state}`);
  const hiddenCount = services.length - listedServices.length;
  const statusCommands = abnormalServices.slice(0, 1).map(({ name }) => `status ${name}`);
  return [
    ...(rows.length > 0 ? [formatTable(['service', 'state', 'release', 'restarts', 'detail'], rows), ''] : []),
    services.length === 0
      ? 'The gate protects no service that you may see.'
      : `${counts.join(', ')}.${hiddenCount > 0 ? ` --all also lists the ${hiddenCount} ok or dormant services.` : ''}`,
    ...formatFleetWarnings(status),
    ...renderSuggestedCommands([...statusCommands, ...getFleetCommands(status)]),
  ];
}
