import { verifyLedger } from '../../audit/ledger.ts';
import { openS3Ledger } from '../../audit/s3-ledger.ts';
import { type AccountOptions, openAccount } from '../../client/account.ts';
import { createSignedClient } from '../../client/signed-client.ts';
import type { Backend } from '../../console/app.ts';
import { createDemoBackend } from '../../console/demo.ts';
import { startServer } from '../../console/server.ts';
import type { ExitCode } from '../command.ts';
import { printLines, printStderr } from '../output.ts';

const MAX_PORT = 65_535;

async function createAccountBackend(options: AccountOptions): Promise<Backend> {
  const account = await openAccount(options);
  return {
    client: await createSignedClient(account),
    region: account.region,
    verify: async (service) => verifyLedger(await openS3Ledger(account), { service }),
  };
}

export async function runCommand(options: AccountOptions & { demo?: boolean; port?: number }): Promise<ExitCode> {
  const { demo, port = 0 } = options;
  if (port > MAX_PORT) throw new Error(`--port must be at most ${MAX_PORT}`);
  const { url } = await startServer(await (demo ? createDemoBackend() : createAccountBackend(options)), port);
  printLines(url);
  printStderr(
    demo ? 'Open this address: it shows a simulated gate.' : 'Open this address. Whoever has it can act as you.',
  );
  printStderr('Ctrl-C stops the console.');
  return 0;
}
