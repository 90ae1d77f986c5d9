import { resolve } from 'node:path';
import type { Command } from './measure.ts';

/** Returns the command that runs the built CLI with `args`. */
export const buildCliCommand = (...args: string[]): Command => [
  process.execPath,
  resolve('dist/cli/healgate.js'),
  ...args,
];
