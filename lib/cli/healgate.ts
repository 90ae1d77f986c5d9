#!/usr/bin/env node
import { CommanderError } from 'commander';
import { toPrintable } from '../common/escape.ts';
import type { ApiError } from '../core/model/api-error.ts';
import { createProgram } from './program.ts';

// EPIPE is not an error: a consumer such as `head` closed the pipe.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') process.stderr.write(`healgate: cannot write the output: ${error.message}\n`);
  process.exit(error.code === 'EPIPE' ? (process.exitCode ?? 0) : 2);
});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    const lines = (error instanceof Error ? error.message : String(error)).split('\n');
    // `instanceof ApiError` would make `healgate gate` load every operation's schema.
    process.exitCode = (error as Partial<ApiError>).kind === 'refused' ? 1 : 2;
    const message = lines.map((line) => `healgate: ${toPrintable(line)}\n`).join('');
    // Prefetches may still be in flight, so exit explicitly after both streams are flushed.
    process.stderr.write(message, () => process.stdout.write('', () => process.exit()));
  }
}
