import type { Command } from 'commander';
import { addGateOptions, createCommandFactory, parseIntegerOption } from '../command.ts';

export function addLedgerCommands(root: Command): void {
  root.commandsGroup('Audit:');
  const ledger = root
    .command('ledger')
    .description('show, export, verify and replay the ledger')
    .addHelpText('after', '\nExample:\n  healgate ledger verify');
  const addCommand = createCommandFactory(ledger, addGateOptions);

  addCommand(
    'show [service]',
    'the newest records, through the gate',
    'ledger show checkout --since 2h',
    () => import('./show.ts'),
  )
    .option('--service <name>', 'the same as the argument; _fleet is the chain of the fleet itself')
    .option('--since <time>', 'a duration ago, such as 2h, or a time, such as 2027-01-04T10:00Z')
    .option('--until <time>', 'the same formats as --since')
    .option('--incident <id>', "one incident's records")
    .option('--decision <which>', "allow, confirm or deny; or a decision's id, for it and its outcome")
    .option('--limit <n>', 'print only the newest n records', parseIntegerOption, 100)
    .option('-f, --follow', 'print new records as they are written');
  addCommand('export <dir>', 'copy the S3 ledger to a directory', 'ledger export audit', () => import('./export.ts'));
  addCommand(
    'verify [dir]',
    'check the ledger in S3 against the table; or that an export is consistent',
    'ledger verify audit --against-s3',
    () => import('./verify.ts'),
  )
    .option('--against-s3', 'also prove that the export is what S3 holds')
    .option('--service <name>', 'only this chain');
  addCommand(
    'replay [dir]',
    're-evaluate every recorded decision, and print an audit report',
    'ledger replay audit --config healgate.yaml',
    () => import('./replay.ts'),
  ).option('--config <file>', "list the decisions that this file's policies would change");
}
