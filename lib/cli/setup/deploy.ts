import { discoverCaller } from '../../aws/discover-caller.ts';
import { type AccountOptions, openAccount, throwAccountError } from '../../client/account.ts';
import type { Addresses } from '../../core/model/addresses.ts';
import { type Config, configSchema } from '../../core/model/config.ts';
import { GATE_PARAMETER, GATE_STACK } from '../../core/model/resource-names.ts';
import { getInputName, readText } from '../../files/input.ts';
import { assignStacks } from '../../infra/fleet-plan.ts';
import { isSandboxAlias } from '../../targets/lambda/sandbox.ts';
import type { ExitCode } from '../command.ts';
import { promptForConfirmation } from '../confirm-prompt.ts';
import { MAX_DOCUMENT_BYTES, parseDocumentText } from '../document.ts';
import { printStderr } from '../output.ts';
import { deployStacks, requireCdk, showChanges } from './deploy-cdk.ts';
import { type DeployedStacks, readDeployedStacks } from './deploy-stacks.ts';
import { type ConfigError, readTargets } from './deploy-targets.ts';

interface Options extends AccountOptions {
  readonly yes?: boolean;
  readonly prune?: boolean;
  readonly diff?: boolean;
}

function assertNoForeignStacks(deployed: DeployedStacks, region: string): void {
  if (deployed.foreignGate) {
    throw new Error(
      `${GATE_PARAMETER} belongs to a stack other than ${GATE_STACK}, and ${region} can have only one gate: ` +
        'protect these services from the CDK app that made it, or delete that stack',
    );
  }
  if (deployed.unmarkedStacks.length > 0) {
    throw new Error(
      `healgate did not make the stack ${deployed.unmarkedStacks.join(', ')}, and deploying over it would delete what it ` +
        'holds: protect these services from the app that made it, or delete that stack',
    );
  }
  if (deployed.gateStackServices.length > 0) {
    throw new Error(
      `the stack ${GATE_STACK} was made by another CDK app, and deploying over it would delete what it holds ` +
        `(${deployed.gateStackServices.join(', ')}): protect these services from that app`,
    );
  }
}

function findDurabilityErrors({ ephemeral }: Config, { durable }: DeployedStacks): ConfigError[] {
  const message = 'the deployed gate is durable, and this would make its ledger and state deletable: remove the key';
  return ephemeral && durable ? [{ path: ['ephemeral'], message }] : [];
}

function findServiceConflicts({ services }: Config, { conflictingServices, sandbox }: DeployedStacks): ConfigError[] {
  return Object.entries(services).flatMap(([name, service]) => {
    const path = ['services', name];
    if (isSandboxAlias(service, sandbox)) return { path, message: 'is the sandbox, which this deletes: remove it' };
    return conflictingServices.includes(name)
      ? { path, message: 'another stack already protects this name: remove it there or here' }
      : [];
  });
}

/** Parses `text` again with `errors` as schema issues, so that each is reported with its line number. */
function assertNoConfigErrors(file: string, text: string, errors: readonly ConfigError[]): void {
  if (errors.length === 0) return;
  const failingSchema = configSchema.superRefine((_config, context) => {
    for (const error of errors) context.addIssue({ code: 'custom', ...error });
  });
  parseDocumentText(getInputName(file), text, failingSchema);
}

function printNextSteps(config: Config, { topics }: Addresses, region: string): void {
  const services = Object.values(config.services);
  const shadowCount = services.filter(({ mode }) => mode === 'shadow').length;
  const subscribe = `aws sns subscribe --region ${region} --topic-arn ${topics?.notify} --protocol email --notification-endpoint ADDRESS`;
  const steps = [
    !config.notify && `Subscribe to the gate's notices, if nobody has: ${subscribe}`,
    Object.keys(config.proposers).length === 0 &&
      'Add your role under `proposers` and deploy again: until then nobody can see the status, approve or pause.',
    'Check that healing would work: healgate doctor',
    shadowCount > 0 && 'Shadow mode never acts. When you agree with its notices, set `mode: enforce` and deploy again.',
  ].filter(Boolean);
  printStderr(`Deployed. Services: ${services.length - shadowCount} enforced, ${shadowCount} in shadow mode. Next:`);
  for (const [index, step] of steps.entries()) printStderr(`  ${index + 1}. ${step}`);
}

export async function runCommand(file: string | undefined = 'healgate.yaml', options: Options): Promise<ExitCode> {
  const text = await readText(file, MAX_DOCUMENT_BYTES);
  const config = parseDocumentText(getInputName(file), text, configSchema);
  requireCdk();
  if (!options.yes && !options.diff && !process.stdin.isTTY) {
    throw new Error('there is no terminal for the prompt: pass --yes to deploy, or --diff to see what would change');
  }

  const { region, getAddresses } = await openAccount(options);
  const { account } = await discoverCaller().catch(throwAccountError);
  const names = Object.keys(config.services);
  const deployed = await readDeployedStacks(names).catch(throwAccountError);
  assertNoForeignStacks(deployed, region);
  const { definitions, errors } = await readTargets(config, region).catch(throwAccountError);
  const conflicts = findServiceConflicts(config, deployed);
  assertNoConfigErrors(file, text, [...findDurabilityErrors(config, deployed), ...errors, ...conflicts]);
  if (!deployed.bootstrapped)
    throw new Error(
      `the account is not bootstrapped for the CDK. Run once: npx cdk bootstrap aws://${account}/${region}`,
    );

  const plan = { env: { account, region }, config, definitions, stacks: assignStacks(names, deployed.stacks) };
  if (options.diff || !options.yes) showChanges(plan, options.diff ? process.stdout : process.stderr);
  const removedServices = Object.values(deployed.stacks)
    .flat()
    .filter((name) => !Object.hasOwn(config.services, name));
  if (removedServices.length > 0)
    printStderr(`Not in ${getInputName(file)}, so deploying it ends their protection: ${removedServices.join(', ')}`);
  if (deployed.sandbox) {
    printStderr("Deploying keeps the sandbox's gate, and deletes its service.");
    printStderr('It also drops the subscription from `-c email`, if any: subscribe again afterwards.');
    printStderr('It also drops the proposer from `-c operator`, if any: to keep that role, list it under `proposers`.');
  }
  if (options.diff) return 0;
  if (options.yes && !options.prune && removedServices.length > 0) {
    throw new Error(
      '--yes does not remove protection: check the file, and add --prune to remove it. Nothing was changed.',
    );
  }
  if (!options.yes && !(await promptForConfirmation(`Deploy this to account ${account}, ${region}?`))) {
    printStderr('Nothing was changed.');
    return 1;
  }
  deployStacks(plan);
  printNextSteps(config, await getAddresses(), region);
  return 0;
}
