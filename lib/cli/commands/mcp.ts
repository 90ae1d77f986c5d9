import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { AccountOptions } from '../../client/account.ts';
import { connectToGate } from '../../client/signed-client.ts';
import { createDemoClient } from '../../mcp/demo.ts';
import { createServer } from '../../mcp/server.ts';
import type { ExitCode } from '../command.ts';
import { printStderr } from '../output.ts';

export async function runCommand(options: AccountOptions & { demo?: boolean }): Promise<ExitCode> {
  const demo = options.demo ? await createDemoClient() : undefined;
  serveStdio(() => createServer(async () => demo ?? connectToGate(options, true)), {
    onerror: ({ message }) => printStderr(`healgate: ${message}`),
  });
  const gateName = demo ? 'a simulated gate' : 'the gate';
  printStderr(`Serving ${gateName} to an MCP client on standard input and output, as an agent.`);
  return 0;
}
