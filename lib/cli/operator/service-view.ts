import type { ServiceStatus, Status } from '../../api/status.ts';
import { toPrintable } from '../../common/escape.ts';
import { getCondition } from '../../messages/condition.ts';
import { formatAction } from '../../messages/events.ts';
import { formatServiceFacts } from '../../messages/service-facts.ts';
import { formatDiagnosis, formatPendingApproval } from '../../messages/status.ts';
import { applyColor } from '../output.ts';
import { formatFleetWarnings } from './fleet-view.ts';
import { getFleetCommands, getServiceCommands, renderSuggestedCommands } from './suggested-commands.ts';

function formatFactLines(service: ServiceStatus, now: string): string[] {
  const { alarms, diagnosis, action } = service;
  return [
    ...Object.entries(formatServiceFacts(service, now)),
    ...alarms.map(
      ({ name, value, silenced }) => ['alarm', `${name} is ${value}${silenced ? ', and silenced' : ''}`] as const,
    ),
    ['diagnosis', diagnosis && formatDiagnosis(diagnosis)] as const,
    ['action', action && `${action.id}: ${formatAction(action.action, action.release)} (${action.stage})`] as const,
  ].flatMap(([label, text]) => (text ? `  ${label.padEnd(18)}${text}` : []));
}

export function renderService(status: Status, service: ServiceStatus): string[] {
  const { state, detail } = getCondition(service, status.at);
  const waiting = service.waiting.flatMap((approval) => ['', ...formatPendingApproval(approval, status.at)]);
  return [
    applyColor('bold', toPrintable(`${service.name}: ${state}${detail && `, ${detail}`}`)),
    ...formatFleetWarnings(status),
    ...[...formatFactLines(service, status.at), ...waiting].map(toPrintable),
    ...renderSuggestedCommands([...getServiceCommands(service), ...getFleetCommands(status)]),
  ];
}
