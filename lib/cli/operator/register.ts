// Commands that call a deployed gate. Each imports its module, and the AWS SDK, only when it runs.

import { type Command, Option } from 'commander';
import { addAccountOptions, addGateOptions, type CommandLoader, createCommandFactory } from '../command.ts';

export function addOperatorCommands(root: Command): void {
  const addCommand = createCommandFactory(root, addGateOptions);
  const createLoader =
    (name: keyof typeof import('./state-commands.ts')): CommandLoader =>
    async () => ({ runCommand: (await import('./state-commands.ts'))[name] });

  root.commandsGroup('Operate a deployed gate:');
  addCommand(
    'status [service]',
    'the fleet, by severity; or one service in detail, with suggested commands',
    'status checkout',
    () => import('./status.ts'),
  ).option('--all', 'list the ok and dormant services of a large fleet too');
  addCommand(
    'incident <service>',
    "the records of a service's open or latest incident, and the advisor's evidence",
    'incident checkout',
    () => import('./incident.ts'),
  );
  addCommand(
    'watch <service>',
    'wait until a release is confirmed (0), or is rolled back, replaced or escalated, or the timeout expires (1)',
    'watch checkout --timeout 45m',
    () => import('./watch.ts'),
  )
    .option('--release <release>', 'the release to wait for, by name, ARN or revision number (default: the live one)')
    .option('--timeout <duration>', 'how long to wait', '30m')
    .option('--interval <duration>', 'the polling interval', '10s');
  addCommand(
    'propose <service> <action>',
    'propose a restart or a rollback',
    'propose checkout rollback --note "5xx since the deploy"',
    () => import('./propose.ts'),
  )
    .option('--target <release>', 'default: the live release for a restart, the last confirmed for a rollback')
    .option('--note <text>', 'the reason, recorded in the ledger');
  addCommand('approve [id]', 'review and approve a pending action', 'approve checkout.42', () => import('./approve.ts'))
    .option('--all', 'every untainted action that a storm holds')
    .option('-y, --yes', 'skip the prompt');
  addCommand('reject <id>', 'reject a pending action', 'reject checkout.42', createLoader('rejectAction')).option(
    '--reason <text>',
    'the reason, recorded in the ledger',
  );
  addCommand(
    'pause [service]',
    'stop all healing',
    'pause checkout --reason "load test" --for 2h',
    createLoader('pauseHealing'),
  )
    .option('--fleet', 'every service')
    .requiredOption('--reason <text>', 'the reason, shown in the status')
    .option('--for <duration>', 'resume automatically after this duration');
  addCommand(
    'resume [service]',
    'end a pause, and hand an escalated incident back to the gate',
    'resume checkout',
    createLoader('resumeHealing'),
  ).option('--fleet', "end the fleet's pause and its storms");
  addCommand(
    'reset-budget <service>',
    'refill the restart budget',
    'reset-budget checkout',
    createLoader('resetBudget'),
  );
  addCommand(
    'hold-rollback <service>',
    'require approval for rollbacks until a newer release is confirmed',
    'hold-rollback checkout --reason "migration 0042"',
    createLoader('holdRollback'),
  )
    .option('--reason <text>', 'the reason, shown in approval requests')
    .addOption(new Option('--lift', 'end the hold').conflicts('reason'));
  addCommand(
    'revoke <service> [release]',
    'revoke a confirmed release (default: the last), so that the one before it is the rollback target',
    'revoke checkout',
    createLoader('revokeRelease'),
  );
  const addAccountCommand = createCommandFactory(root, addAccountOptions);
  addAccountCommand(
    'mcp',
    'serve status, incident and propose to an agent, as MCP tools over stdio',
    'mcp --demo',
    () => import('../commands/mcp.ts'),
  ).addOption(new Option('--demo', 'a simulated gate with incidents open').conflicts(['profile', 'region']));
}
