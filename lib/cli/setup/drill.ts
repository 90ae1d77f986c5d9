import { createSsmPolicies } from '../../aws/policies.ts';
import { createDynamoStore } from '../../aws/store.ts';
import { type AccountOptions, openAccount, toAccountError } from '../../client/account.ts';
import { formatDuration } from '../../common/duration.ts';
import { toPrintable } from '../../common/escape.ts';
import { parsePolicy, parseStoredJson } from '../../core/model/deserialize.ts';
import { nameSchema } from '../../core/model/policy.ts';
import { SANDBOX } from '../../core/model/resource-names.ts';
import { createDrillService } from '../../targets/lambda/sandbox.ts';
import type { ExitCode } from '../command.ts';
import { parseDurationOption } from '../duration-option.ts';
import { printJson, printLines } from '../output.ts';
import { type DrillResult, runDrill } from './drill-steps.ts';

type Options = AccountOptions & { timeout: string; interval: string; json?: boolean };

const SCOPE_MESSAGE = 'drill breaks only the service that `npx cdk deploy` makes in a clone of healgate';

function throwDrillError(error: Error): never {
  throw '$metadata' in error ? toAccountError(error) : error;
}

function createStopSignal(timeoutMs: number): AbortSignal {
  const controller = new AbortController();
  const stopDrill = (result: DrillResult['result'], detail: string): void => controller.abort({ result, detail });
  setTimeout(() => stopDrill('timed_out', `no rollback within ${formatDuration(timeoutMs)}`), timeoutMs).unref();
  // Not `process.once`: npx forwards SIGINT, so it can arrive twice.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(signal, () => stopDrill('interrupted', 'interrupted before a rollback'));
  return controller.signal;
}

export async function runCommand(serviceArgument: string | undefined, options: Options): Promise<ExitCode> {
  const name = parseStoredJson(nameSchema, JSON.stringify(serviceArgument ?? SANDBOX.service), "the service's name");
  const timeoutMs = parseDurationOption('--timeout', options.timeout, '1h');
  // The alarm needs a call in each minute.
  const intervalMs = parseDurationOption('--interval', options.interval, '30s');

  const { table } = await (await openAccount(options)).getAddresses();
  const text = await createSsmPolicies().get(name).catch(throwDrillError);
  if (text === undefined) throw new Error(`the gate protects no service named ${name}: ${SCOPE_MESSAGE}`);
  const policy = parsePolicy(name, text);
  const service = await createDrillService(policy).catch(throwDrillError);
  if (!service) throw new Error(`${name} is not the sandbox's service: ${SCOPE_MESSAGE}`);

  const stopSignal = createStopSignal(timeoutMs);
  const drill = { policy, service, store: createDynamoStore(table), intervalMs, stopSignal };
  const result = await runDrill(drill).catch(throwDrillError);
  if (options.json) printJson({ service: name, ...result });
  else printLines(toPrintable(`${name}: ${result.detail}`));
  return result.result === 'rolled_back' ? 0 : 1;
}
