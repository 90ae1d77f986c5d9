// An exported ledger: `<service>.jsonl` for each chain, and `heads.json` with each chain's last `seq` and hash.

import { closeSync, openSync, readSync } from 'node:fs';
import { appendFile, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { computeSha256 } from '../common/hash.ts';
import { type ChainHead, EMPTY_HEAD } from '../core/ledger/chain.ts';
import { formatFirstIssue } from '../core/model/deserialize.ts';
import { MIB, readText } from '../files/input.ts';
import { readLines } from '../files/lines.ts';
import { type Chain, type Ledger, type VerificationResult, type VerifyOptions, verifyLedger } from './ledger.ts';

const HEADS_FILE = 'heads.json';
const CHAIN_SUFFIX = '.jsonl';
const BLOCK_BYTES = 64 * 1024;
const MAX_HEADS_BYTES = 16 * MIB;

const headsSchema = z.record(z.string(), z.strictObject({ seq: z.int().min(0), hash: z.hash('sha256') }));

const isExportFile = (file: string): boolean => file === HEADS_FILE || file.endsWith(CHAIN_SUFFIX);

/** Writes the lines of `chain` to `path` and yields them, then calls `onHead` with the head to export. */
async function* copyChain(chain: Chain, path: string, onHead: (head: ChainHead) => void): ReturnType<Chain['lines']> {
  let seq = 0;
  let lastLine: string | undefined;
  for await (const batch of chain.lines()) {
    const lines = batch.filter((line) => typeof line === 'string');
    seq += lines.length;
    lastLine = lines.at(-1) ?? lastLine;
    const bytes = batch.flatMap((line) => (typeof line === 'string' ? Buffer.from(`${line}\n`) : (line.bytes ?? [])));
    await appendFile(path, Buffer.concat(bytes));
    yield batch;
  }
  const { head } = chain;
  // Prefer the source's head: one computed from the lines would hide a truncated or edited tail.
  if (head && (seq === head.seq || seq < head.archived)) onHead({ seq: head.seq, hash: head.hash });
  else onHead(lastLine === undefined ? EMPTY_HEAD : { seq, hash: computeSha256(lastLine) });
}

/**
 * Copies `ledger` unchanged, even if invalid, and verifies it. `heads.json` is written last, to mark a complete export.
 * Throws if `directory` already contains a ledger, which may be the only copy.
 */
export async function writeExport(
  directory: string,
  ledger: Ledger,
  options: VerifyOptions = {},
): Promise<VerificationResult> {
  await mkdir(directory, { recursive: true });
  const existingFile = (await readdir(directory)).find(isExportFile);
  if (existingFile) throw new Error(`${directory} already holds ${existingFile}: name an empty or new directory`);
  const heads = new Map<string, ChainHead>();
  const createdPaths: string[] = [];
  const createFile = async (file: string): Promise<string> => {
    const path = join(directory, file);
    await writeFile(path, '', { flag: 'wx' });
    createdPaths.push(path);
    return path;
  };
  const chains = ledger.chains.map((chain) => ({
    ...chain,
    async *lines() {
      yield* copyChain(chain, await createFile(chain.name + CHAIN_SUFFIX), (head) => heads.set(chain.name, head));
    },
  }));
  try {
    const result = await verifyLedger({ ...ledger, chains }, options);
    await appendFile(await createFile(HEADS_FILE), `${JSON.stringify(Object.fromEntries(heads), null, 2)}\n`);
    return result;
  } catch (error) {
    for (const path of createdPaths) await rm(path);
    throw error;
  }
}

/** Synchronous, because a stream's thread pool calls add about 10% to the CPU time of verification. */
function* readBlocks(path: string): Generator<Buffer> {
  const file = openSync(path, 'r');
  try {
    for (;;) {
      const block = Buffer.allocUnsafe(BLOCK_BYTES);
      const size = readSync(file, block);
      if (size === 0) return;
      yield block.subarray(0, size);
    }
  } finally {
    closeSync(file);
  }
}

/** Returns the heads by chain name, or an error message if `HEADS_FILE` is missing or invalid. */
async function readHeads(directory: string, files: ReadonlySet<string>): Promise<Map<string, ChainHead> | string> {
  if (!files.has(HEADS_FILE)) return 'is missing: the export did not finish, or the file was removed';
  const text = await readText(join(directory, HEADS_FILE), MAX_HEADS_BYTES);
  try {
    return new Map(Object.entries(headsSchema.parse(JSON.parse(text))));
  } catch (error) {
    return error instanceof z.ZodError ? `is invalid (${formatFirstIssue(error)})` : 'is not JSON';
  }
}

export async function openExportedLedger(directory: string): Promise<Ledger> {
  const entries = await readdir(directory).catch(({ code, message }: NodeJS.ErrnoException) => {
    throw new Error(code === 'ENOENT' || code === 'ENOTDIR' ? `directory ${directory} does not exist` : message);
  });
  const files = new Set(entries.filter(isExportFile));
  if (files.size === 0)
    throw new Error(`${directory} holds no ledger: it has no ${HEADS_FILE} and no ${CHAIN_SUFFIX} file`);
  const headsOrError = await readHeads(directory, files);
  const heads = typeof headsOrError === 'string' ? new Map<string, ChainHead>() : headsOrError;
  const chainNames = [...files]
    .filter((file) => file !== HEADS_FILE)
    .map((file) => file.slice(0, -CHAIN_SUFFIX.length));
  return {
    headSource: HEADS_FILE,
    faults: typeof headsOrError === 'string' ? [{ service: HEADS_FILE, seq: null, what: headsOrError }] : [],
    chains: [...new Set([...chainNames, ...heads.keys()])].sort().map((name) => {
      const head = heads.get(name);
      const file = name + CHAIN_SUFFIX;
      return {
        name,
        head: head && { ...head, archived: head.seq },
        async *lines() {
          if (!files.has(file)) return yield [{ seq: null, what: `is in ${HEADS_FILE}, but ${file} is missing` }];
          for await (const batch of readLines(readBlocks(join(directory, file)), { exact: true }))
            yield batch.map((line) => (typeof line === 'string' ? line : { what: line.limit }));
        },
      };
    }),
  };
}
