import type { Command } from 'commander';
import { addAccountOptions, createCommandFactory } from '../command.ts';

export function addSetupCommands(root: Command): void {
  const addCommand = createCommandFactory(root, addAccountOptions);
  root.commandsGroup('Set up:');
  addCommand(
    'init [file]',
    "write the account's services to a config (default: healgate.yaml; - prints it)",
    'init',
    () => import('./init.ts'),
  );

  addCommand(
    'deploy [file]',
    'deploy a config (default: healgate.yaml) with CDK',
    'deploy',
    () => import('./deploy.ts'),
  )
    .option('--yes', 'skip the prompt')
    .option('--prune', 'with --yes, end the protection of services that the file does not name')
    .option('--diff', 'only show what would change');

  addCommand('doctor [service]', 'check that healing would work', 'doctor', () => import('./doctor.ts'))
    .option('--all', 'list every finding, and not five for each check')
    .option('--json', 'print JSON');

  addCommand('drill [service]', "break the sandbox's service, and watch it heal", 'drill', () => import('./drill.ts'))
    .option('--timeout <duration>', 'the total timeout', '20m')
    .option('--interval <duration>', 'how often to invoke the service and poll the gate', '2s')
    .option('--json', 'print the result as JSON');
}
