import { submitProposal } from '../../client/propose.ts';
import { connectToGate } from '../../client/signed-client.ts';
import { toPrintable } from '../../common/escape.ts';
import { formatDecisionResponse } from '../../messages/status.ts';
import type { ExitCode } from '../command.ts';
import { printJson, printLines } from '../output.ts';
import type { GateOptions } from './gate-options.ts';

export async function runCommand(
  service: string,
  action: string,
  options: GateOptions & { target?: string; note?: string },
): Promise<ExitCode> {
  const client = await connectToGate(options);
  const { target, note } = options;
  const response = await submitProposal(client, service, { source: 'cli', action, target, note });
  if (options.json) printJson(response);
  else printLines(toPrintable(formatDecisionResponse(response)));
  return response.decision === 'allow' ? 0 : 1;
}
