// Suggested commands contain only service names and decision ids, which need no shell quoting.

import type { PendingApproval, ServiceStatus, Status } from '../../api/status.ts';
import { toPrintable } from '../../common/escape.ts';
import { applyColor } from '../output.ts';

export const isHeldByStorm = ({ tainted, reasons }: PendingApproval): boolean => !tainted && reasons.includes('storm');

export function getFleetCommands({ fleet, services }: Status): string[] {
  return [
    ...(services.some(({ waiting }) => waiting.some(isHeldByStorm)) ? ['approve --all'] : []),
    ...(fleet.pause || fleet.storms.length > 0 ? ['resume --fleet'] : []),
  ];
}

export function getServiceCommands(service: ServiceStatus): string[] {
  const { name, incident, waiting, confirmed, unconfirmed } = service;
  const cause = incident?.escalated;
  const commands = waiting.flatMap(({ id }) => [`approve ${id}`, `reject ${id}`]);
  if (service.problem || service.standing !== 'available' || cause === 'action_failed') commands.push('doctor');
  if (cause === 'unanswered' || cause === 'rejected')
    commands.push(`propose ${name} ${unconfirmed && confirmed ? 'rollback' : 'restart'}`);
  if (cause === 'restart_budget') commands.push(`reset-budget ${name} && healgate resume ${name}`);
  else if (cause || service.pause) commands.push(`resume ${name}`);
  if (service.hold) commands.push(`hold-rollback ${name} --lift`);
  if (unconfirmed && !incident && !service.dormant) commands.push(`watch ${name}`);
  return commands;
}

export function renderSuggestedCommands(commands: readonly string[]): string[] {
  if (commands.length === 0) return [];
  return ['', applyColor('bold', 'Next:'), ...commands.map((command) => `  healgate ${toPrintable(command)}`)];
}
