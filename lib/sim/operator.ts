// Runs a scenario's `operator` and `agent` events through the gate's HTTP handler.

import type { Operation, OperationInput } from '../api/operations.ts';
import { type ServiceStatus, statusSchema } from '../api/status.ts';
import { parseStoredJson } from '../core/model/deserialize.ts';
import type { Role } from '../core/model/settings.ts';
import { getRoleArn } from './identities.ts';
import type { Platform } from './platform.ts';
import type { ScenarioEvent } from './scenario.ts';

async function callGate<Name extends Operation>(
  platform: Platform,
  role: Role,
  operation: Name,
  input: OperationInput<Name>,
): Promise<string> {
  const request = { operation, body: JSON.stringify(input), callerArn: getRoleArn(role), asAgent: false };
  const { status, body } = await platform.sendHttpRequest(request);
  if (status !== 200) throw new Error(JSON.parse(body).error);
  return body;
}

async function getServiceStatus(platform: Platform, role: Role, service: string): Promise<ServiceStatus | undefined> {
  return parseStoredJson(statusSchema, await callGate(platform, role, 'status', { service }), 'the status').services[0];
}

export async function proposeAction(platform: Platform, service: string, role: Role, action: string): Promise<unknown> {
  const status = await getServiceStatus(platform, role, service);
  const target = action === 'rollback' ? status?.confirmed : status?.release;
  const note = 'the scenario\u2028says so';
  return callGate(platform, role, 'propose', { service, proposal: { source: role, action, target, note } });
}

/** `approve` and `reject` select the first untainted approval request, or else the first tainted one. */
export async function runOperatorCommand(
  platform: Platform,
  service: string,
  command: NonNullable<ScenarioEvent['operator']>,
): Promise<unknown> {
  const reason = 'the scenario says so';
  if (command === 'restart' || command === 'rollback') return proposeAction(platform, service, 'operator', command);
  if (command === 'pause') return callGate(platform, 'operator', command, { service, reason });
  if (command === 'hold-rollback') {
    await callGate(platform, 'operator', command, { service, reason });
    return platform.recordRestriction(service, null);
  }
  if (command === 'resume' || command === 'reset-budget') return callGate(platform, 'operator', command, { service });
  const status = await getServiceStatus(platform, 'operator', service);
  if (command === 'revoke') {
    const release = status?.confirmed ?? 'none';
    await callGate(platform, 'operator', command, { service, release });
    return platform.recordRestriction(service, release);
  }
  const approvalRequest = status?.waiting.find(({ tainted }) => !tainted) ?? status?.waiting[0];
  if (!approvalRequest) throw new Error(`${service} has no pending approval request`);
  if (command === 'approve') platform.approvals.add(approvalRequest.id);
  return callGate(platform, 'operator', command, { id: approvalRequest.id });
}
