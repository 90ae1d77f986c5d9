import { readService } from '../../client/read-service.ts';
import { connectToGate } from '../../client/signed-client.ts';
import type { ExitCode } from '../command.ts';
import { printJson, printLines } from '../output.ts';
import { renderFleet } from './fleet-view.ts';
import type { GateOptions } from './gate-options.ts';
import { renderService } from './service-view.ts';

export async function runCommand(
  name: string | undefined,
  options: GateOptions & { all?: boolean },
): Promise<ExitCode> {
  const client = await connectToGate(options);
  const { status, service } =
    name === undefined ? { status: await client('status', {}), service: null } : await readService(client, name);
  if (options.json) printJson(status);
  else printLines(...(service ? renderService(status, service) : renderFleet(status, options.all)));
  return 0;
}
