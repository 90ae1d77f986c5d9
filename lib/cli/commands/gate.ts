import { once } from 'node:events';
import { readChunks } from '../../files/input.ts';
import { readLines } from '../../files/lines.ts';
import type { ExitCode } from '../command.ts';
import { readDocument } from '../document.ts';
import { FileGate } from '../gate/file-gate.ts';
import { policyFileSchema, readState } from '../gate/files.ts';

/** Encodes in one pass. Given a string, `stdout.write` would first compute its byte length. */
function encodeUtf8(text: string): Buffer {
  const bytes = Buffer.allocUnsafe(3 * text.length);
  return bytes.subarray(0, bytes.write(text));
}

export async function runCommand(
  statePath: string,
  proposalsPath: string,
  options: { policy?: string; restartTarget?: boolean },
): Promise<ExitCode> {
  if ([statePath, proposalsPath, options.policy].filter((path) => path === '-').length > 1)
    throw new Error('only one file can be standard input');
  const state = await readState(statePath);
  const policy = options.policy === undefined ? undefined : await readDocument(options.policy, policyFileSchema);
  const warn = (message: string): boolean => process.stderr.write(`gate: ${message}\n`);
  const gate = new FileGate(state, { ...options, policy, warn });
  // If stdout closes early (EPIPE), some proposals are undecided, so the exit code must not be 0.
  process.exitCode = 1;
  // `JSON.parse` throws on a malformed line, and capturing the stack trace would cost more than the decision.
  Error.stackTraceLimit = 0;

  for await (const lines of readLines(readChunks(proposalsPath))) {
    const output = lines.map((line) => gate.decideLine(line)).join('');
    process.stdout.write(encodeUtf8(output));
    for (const stream of [process.stdout, process.stderr]) if (stream.writableNeedDrain) await once(stream, 'drain');
  }
  process.stdout.write(`${gate.formatSummary()}\n`);
  return gate.counts.deny + gate.counts.confirm > 0 ? 1 : 0;
}
