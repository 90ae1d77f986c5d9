// Parses the benchmark's arguments, and validates all of them before the first row runs.
import { accessSync, constants, readdirSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { parseArgs } from 'node:util';

export const USAGE = 'npm run bench -- [--seed N] [--peer PATH] [NAME...]';

/** The random number generator uses a 32-bit seed. */
const MAX_SEED = 2 ** 32 - 1;
const OPTIONS = { seed: { type: 'string', default: '1' }, peer: { type: 'string' } } as const;

function parseSeed(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MAX_SEED) return Number(text);
  throw new Error(`--seed must be an integer from 0 to ${MAX_SEED}, not "${text}"`);
}

function resolveExecutable(path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new Error(`--peer "${path}" is not a file`);
  accessSync(path, constants.X_OK);
  return resolve(path);
}

export function parseOptions(args: string[]) {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const allNames = readdirSync(new URL('rows', import.meta.url)).map((file) => basename(file, '.ts'));
  const unknownName = positionals.find((name) => !allNames.includes(name));
  if (unknownName !== undefined)
    throw new Error(`no rows are named "${unknownName}": choose from ${allNames.join(', ')}`);
  return {
    names: positionals.length > 0 ? positionals : allNames,
    seed: parseSeed(values.seed),
    peer: values.peer === undefined ? undefined : resolveExecutable(values.peer),
  };
}
