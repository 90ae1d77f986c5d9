import { access, constants, lstat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { discoverAlarms } from '../../aws/discover-alarms.ts';
import { discoverCaller } from '../../aws/discover-caller.ts';
import { type AccountOptions, openAccount, throwAccountError } from '../../client/account.ts';
import { TARGET_DEFINITIONS, TARGET_KINDS } from '../../targets/definitions.ts';
import { TARGET_DISCOVERIES } from '../../targets/discoveries.ts';
import type { ExitCode } from '../command.ts';
import { pluralize, printStderr } from '../output.ts';
import { withProgress } from '../progress.ts';
import { type ConfigDraft, type DraftEntry, draftConfig } from './init-config.ts';

const DEFAULT_FILE = 'healgate.yaml';

function throwWriteError(file: string, { code, message }: Pick<NodeJS.ErrnoException, 'code' | 'message'>): never {
  if (code === 'EEXIST') throw new Error(`${file} already exists, and init never overwrites: name another file`);
  throw new Error(`cannot write ${file}: ${code === 'ENOENT' ? 'its directory does not exist' : message}`);
}

/** Reading a large account takes minutes, so `file` is checked before any AWS call. */
async function requireWritable(file: string): Promise<void> {
  if (file === '') throw new Error('the file name is empty');
  const existing = await lstat(file).catch((error) => {
    if (error.code !== 'ENOENT') throwWriteError(file, error);
  });
  if (existing) throwWriteError(file, { code: 'EEXIST', message: '' });
  await access(dirname(file), constants.W_OK).catch((error) => throwWriteError(file, error));
}

async function discoverConfig(region: string): Promise<ConfigDraft> {
  const caller = await discoverCaller();
  const services = await Array.fromAsync(Object.values(TARGET_DISCOVERIES), ({ progressLabel, discoverTargets }) =>
    withProgress(progressLabel, discoverTargets),
  );
  return draftConfig(await discoverAlarms(services.flat(), caller.account), caller, region);
}

const quoteShellWord = (text: string): string =>
  /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

function formatDiscoverySummary({ entries, hasOperator }: ConfigDraft, region: string): string[] {
  const sumEntries = (getValue: (entry: DraftEntry) => number | boolean): number =>
    entries.reduce((total, entry) => total + Number(getValue(entry)), 0);
  const counts = TARGET_KINDS.map((kind) => {
    const count = sumEntries((entry) => entry.kind === kind);
    return `${count} ${TARGET_DEFINITIONS[kind].noun[count === 1 ? 'singular' : 'plural']}`;
  });
  const alarms = sumEntries((entry) => entry.alarms);
  const notes: [number, string][] = [
    [sumEntries(({ exclusionReason }) => Boolean(exclusionReason)), 'Services commented out, with the reason'],
    [sumEntries(({ commentedAlarmCount }) => commentedAlarmCount), 'Alarms listed only as comments, for you to judge'],
    [
      sumEntries((entry) => !entry.exclusionReason && entry.alarms === 0),
      'ECS services with no alarm, in which only crashes are detected',
    ],
  ];
  return [
    `Found ${counts.join(' and ')} in ${region}, with ${pluralize(alarms, 'alarm')} to watch.`,
    ...notes.filter(([count]) => count > 0).map(([count, label]) => `${label}: ${count}.`),
    hasOperator
      ? 'You are listed as the first operator.'
      : 'You are not signed in as an IAM role or user, so no operator is listed: add one under `proposers`.',
  ];
}

export async function runCommand(fileArgument: string | undefined, options: AccountOptions): Promise<ExitCode> {
  const file = fileArgument ?? DEFAULT_FILE;
  if (file !== '-') await requireWritable(file);
  const { region } = await openAccount(options);
  const draft = await discoverConfig(region).catch(throwAccountError);
  if (file === '-') process.stdout.write(draft.text);
  else await writeFile(file, draft.text, { flag: 'wx' }).catch((error) => throwWriteError(file, error));

  for (const line of formatDiscoverySummary(draft, region)) printStderr(line);
  if (file === '-') return 0;
  const serviceCount = draft.entries.filter(({ exclusionReason }) => !exclusionReason).length;
  printStderr(`Wrote ${file} with ${pluralize(serviceCount, 'service')}${serviceCount > 0 ? ' in shadow mode' : ''}.`);
  if (serviceCount === 0) printStderr('Add a service to it, or remove it and try another --region or --profile.');
  const flags = (['profile', 'region'] as const).flatMap((key) => (options[key] ? [`--${key}`, options[key]] : []));
  const formatCommand = (...words: string[]): string => ['healgate', ...words, ...flags].map(quoteShellWord).join(' ');
  const deploy = file === DEFAULT_FILE ? formatCommand('deploy') : formatCommand('deploy', file);
  printStderr(`Next: read it, then run \`${deploy}\` and \`${formatCommand('doctor')}\`.`);
  return 0;
}
