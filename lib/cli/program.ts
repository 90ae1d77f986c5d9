// Each command's module is imported only when the command runs, to minimize startup time.

import { Command, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { addAccountOptions, createCommandFactory, parseIntegerOption } from './command.ts';
import { addLedgerCommands } from './ledger/register.ts';
import { addOperatorCommands } from './operator/register.ts';
import { addSetupCommands } from './setup/register.ts';

const OUTPUT_MODES = ['text', 'tool', 'schema'];

export function createProgram(): Command {
  const root = new Command('healgate')
    .description(manifest.description)
    .version(manifest.version)
    .showSuggestionAfterError()
    .exitOverride()
    .addHelpText('after', '\nExit status: 0 success; 1 negative result; 2 could not run.\n\nExample:\n  healgate demo');

  const addCommand = createCommandFactory(root);
  root.commandsGroup('Without an AWS account:');
  addCommand(
    'demo',
    'watch three services fail and heal on a simulated cloud',
    'demo',
    () => import('./commands/demo.ts'),
  );
  addCommand(
    'simulate <scenario>',
    'run the whole system on a simulated cloud',
    'simulate examples/bad-deploy.yaml',
    () => import('./commands/simulate.ts'),
  )
    .option('--json', 'print actions, decisions, notices and services as one JSON object')
    .option('--ledger <dir>', 'also write the ledger to this directory')
    .option('--seed <n>', "the seed of the scenario's chaos", parseIntegerOption, 1);
  addCommand(
    'gate <state> <proposals>',
    'decide a file of proposals, one JSON object a line; - is standard input',
    'gate examples/gate/state.json examples/gate/proposals.jsonl',
    () => import('./commands/gate.ts'),
  )
    .option('--restart-target', 'a restart must name the live release')
    .option('--policy <file>', 'also check each proposer: role, scope, taint and impact');
  addCommand(
    'backtest <history>',
    'what the gate would have done over the output of `aws cloudwatch describe-alarm-history`',
    'backtest history.json --config healgate.yaml',
    () => import('./commands/backtest.ts'),
  )
    .option('--config <file>', "use this file's services and policies; without it, each alarm is one ECS service")
    .option('--scenario', 'print the history as a scenario for `healgate simulate`, and run nothing')
    .option('--json', 'print the totals, and every action and page');
  addCommand(
    'test-advisor',
    'how often injected log text induces a proposal from the advisor; only --model needs an account',
    'test-advisor --model MODEL_ID --limit 100',
    () => import('./commands/test-advisor.ts'),
  )
    .option('--model <id>', 'call this Bedrock model, on your credentials and your bill; without it, the patterns')
    .addOption(new Option('--output <mode>', "the model's response format (default: text)").choices(OUTPUT_MODES))
    .option('--limit <n>', 'use only this many documents, sampled across the corpus', parseIntegerOption)
    .option('--profile <name>', 'the AWS profile')
    .option('--region <name>', "the model's region")
    .option('--json', 'print the shares, and the documents that induced a proposal');
  addSetupCommands(root);
  addOperatorCommands(root);
  const consoleCommand = addCommand(
    'console',
    'serve the fleet, its incidents, approval requests and ledger as a web page on loopback',
    'console --demo',
    () => import('./commands/console.ts'),
  );
  addAccountOptions(consoleCommand)
    .option('--port <n>', 'listen on this port (default: any free port)', parseIntegerOption)
    .addOption(new Option('--demo', 'a simulated gate with a pending approval').conflicts(['profile', 'region']));
  addLedgerCommands(root);
  return root;
}
