// Commands that send one state change to the gate and print the resulting record.

import type { OperationOutput } from '../../api/operations.ts';
import { readService } from '../../client/read-service.ts';
import { connectToGate } from '../../client/signed-client.ts';
import { toPrintable } from '../../common/escape.ts';
import { ApiError } from '../../core/model/api-error.ts';
import type { ExitCode } from '../command.ts';
import { printJson, printLines, printStderr } from '../output.ts';
import type { GateOptions } from './gate-options.ts';

type ScopeOptions = GateOptions & { fleet?: boolean };

function printResponse<Output extends OperationOutput<'pause'>>(
  response: Output,
  json = false,
  hint?: string,
): ExitCode {
  if (json) printJson(response);
  else printLines(...[`Recorded: ${response.recorded}`, ...(hint ? [hint] : [])].map(toPrintable));
  return 0;
}

/** Returns `null` for the fleet. `--fleet` is required so that an omitted `name` cannot affect every service. */
function resolveScope(name: string | undefined, { fleet }: ScopeOptions): string | null {
  if ((name === undefined) === !fleet) throw new Error('give either a service or --fleet');
  return name ?? null;
}

export async function rejectAction(id: string, options: GateOptions & { reason?: string }): Promise<ExitCode> {
  const client = await connectToGate(options);
  return printResponse(await client('reject', { id, reason: options.reason }), options.json);
}

export async function pauseHealing(
  name: string | undefined,
  options: ScopeOptions & { reason: string; for?: string },
): Promise<ExitCode> {
  const service = resolveScope(name, options);
  const client = await connectToGate(options);
  const response = await client('pause', { service, reason: options.reason, for: options.for });
  return printResponse(response, options.json, `To end it: healgate resume ${service ?? '--fleet'}`);
}

export async function resumeHealing(name: string | undefined, options: ScopeOptions): Promise<ExitCode> {
  const service = resolveScope(name, options);
  const client = await connectToGate(options);
  return printResponse(await client('resume', { service }), options.json);
}

export async function resetBudget(service: string, options: GateOptions): Promise<ExitCode> {
  const client = await connectToGate(options);
  const response = await client('reset-budget', { service });
  return printResponse(response, options.json, `An escalated incident also needs: healgate resume ${service}`);
}

export async function holdRollback(
  service: string,
  options: GateOptions & { reason?: string; lift?: boolean },
): Promise<ExitCode> {
  const client = await connectToGate(options);
  if (options.lift) return printResponse(await client('lift-hold', { service }), options.json);
  const response = await client('hold-rollback', { service, reason: options.reason ?? 'no reason given' });
  return printResponse(
    response,
    options.json,
    'A rollback to the live release or an earlier one now needs an approval.',
  );
}

export async function revokeRelease(
  service: string,
  releaseArgument: string | undefined,
  options: GateOptions,
): Promise<ExitCode> {
  const client = await connectToGate(options);
  const readRollbackTarget = async (): Promise<string | null> => (await readService(client, service)).service.confirmed;
  const release = releaseArgument ?? (await readRollbackTarget());
  if (release === null) throw new ApiError('refused', `${service} has no confirmed release`);
  const response = await client('revoke', { service, release });
  const rollbackTarget = await readRollbackTarget().catch((error: unknown) => {
    printStderr(`${release} is revoked. Do not run this again: it would revoke the release before it too.`);
    throw error;
  });
  const targetMessage = rollbackTarget
    ? `The rollback target is now ${rollbackTarget}.`
    : 'There is no rollback target now.';
  return printResponse({ ...response, rollbackTarget }, options.json, targetMessage);
}
