// A storage-independent ledger interface, and its verification.

import type { ChainHead } from '../core/ledger/chain.ts';
import { type ChainError, ChainVerifier } from '../core/ledger/verify.ts';

export interface LedgerError extends ChainError {
  readonly service: string;
}

/** A storage error in a chain. `bytes` is the content that was stored instead of a valid line, if any. */
export interface RecordError {
  readonly what: string;
  /** Defaults to the `seq` of the next line. */
  readonly seq?: number | null;
  readonly bytes?: Uint8Array;
}

export interface Chain {
  readonly name: string;
  /** Read before any line. Records after `archived` may not be in S3 yet. */
  readonly head: (ChainHead & { readonly archived: number }) | undefined;
  /** In order and in batches, without their newlines. */
  lines(): AsyncIterable<readonly (string | RecordError)[]>;
  /** Reads the current head. Defined only for a chain that can grow. */
  readLatestHead?(): Promise<ChainHead | undefined>;
}

export interface Ledger {
  /** The location of the chain heads, for error messages. */
  readonly headSource: string;
  readonly chains: readonly Chain[];
  /** Errors that belong to no chain. */
  readonly faults: readonly LedgerError[];
}

export interface VerificationResult {
  ok: boolean;
  chains: number;
  records: number;
  /** In the table, and not yet in S3. */
  pending: number;
  faults: LedgerError[];
}

export interface VerifyOptions {
  readonly service?: string | undefined;
  /** Called with the count of records read and the expected total. */
  readonly progress?: ((done: number, total: number) => void) | undefined;
}

async function checkChain(
  chain: Chain,
  headSource: string,
  onProgress: (count: number) => void,
): Promise<ChainVerifier> {
  const { head } = chain;
  const verifier = new ChainVerifier(chain.name);
  if (head?.seq === 0) verifier.verifyHead(head, headSource);
  for await (const batch of chain.lines()) {
    for (const line of batch) {
      if (typeof line !== 'string') {
        verifier.reportError(line.seq === undefined ? verifier.count + 1 : line.seq, line.what);
        continue;
      }
      verifier.addLine(line);
      if (verifier.count === head?.seq) verifier.verifyHead(head, headSource);
    }
    onProgress(verifier.count);
  }
  if (verifier.error) return verifier;
  const { count } = verifier;
  if (head && count < head.archived)
    verifier.reportError(count + 1, `is missing: the chain ends at ${count}, and ${headSource} says ${head.archived}`);
  if (head && count <= head.seq) return verifier;
  const latest = chain.readLatestHead ? await chain.readLatestHead() : head;
  if (!latest) verifier.reportError(null, `has no head in ${headSource}: the chain was added, or its head removed`);
  else if (latest.seq === count) verifier.verifyHead(latest, headSource);
  else if (latest.seq < count)
    verifier.reportError(
      latest.seq + 1,
      `is past the head in ${headSource}: records were added, or the head was set back`,
    );
  return verifier;
}

/** Reads every line, even after an error, and reports the first error of each chain. */
export async function verifyLedger(
  ledger: Ledger,
  { service, progress }: VerifyOptions = {},
): Promise<VerificationResult> {
  const chains = ledger.chains.filter(({ name }) => service === undefined || name === service);
  const faults = [...ledger.faults];
  if (chains.length === 0 && (service !== undefined || faults.length === 0))
    throw new Error(service === undefined ? 'the ledger is empty' : `the ledger has no chain for ${service}`);
  const total = chains.reduce((sum, { head }) => sum + (head?.seq ?? 0), 0);
  let records = 0;
  let pending = 0;
  for (const chain of chains) {
    const { count, error } = await checkChain(chain, ledger.headSource, (readCount) =>
      progress?.(records + readCount, total),
    );
    records += count;
    if (chain.head) pending += Math.max(0, chain.head.seq - Math.max(count, chain.head.archived));
    // If the head source is itself invalid, a missing head is a redundant error.
    const isRedundant = error?.seq === null && ledger.faults.some((fault) => fault.service === ledger.headSource);
    if (error && !isRedundant) faults.push({ service: chain.name, ...error });
  }
  return { ok: faults.length === 0, chains: chains.length, records, pending, faults };
}

async function* readValidLines(chain: Chain | undefined): AsyncGenerator<string> {
  for await (const batch of chain?.lines() ?? []) yield* batch.filter((line) => typeof line === 'string');
}

/** Verifies `copy` and `original`, and that their chains are identical. */
export async function verifyCopy(
  copy: Ledger,
  original: Ledger,
  options: VerifyOptions = {},
): Promise<VerificationResult> {
  const copyResult = await verifyLedger(copy, options);
  const unread = new Map(copy.chains.map((chain) => [chain.name, chain]));
  const differences: LedgerError[] = [];

  async function* compareChain(chain: Chain): ReturnType<Chain['lines']> {
    const copyLines = readValidLines(unread.get(chain.name));
    unread.delete(chain.name);
    let seq = 0;
    let difference: Omit<LedgerError, 'service'> | undefined;
    for await (const batch of chain.lines()) {
      for (const line of batch.filter((entry) => typeof entry === 'string')) {
        const { done, value } = await copyLines.next();
        seq += 1;
        if (done) difference ??= { seq, what: 'is in S3 and not in the export, which is older or was cut short' };
        else if (value !== line) difference ??= { seq, what: 'is not the record that S3 holds' };
      }
      yield batch;
    }
    if (!(await copyLines.next()).done) difference ??= { seq: seq + 1, what: 'is not in S3' };
    await copyLines.return(undefined);
    if (difference) differences.push({ service: chain.name, ...difference });
  }

  const chains = original.chains.map((chain) => ({ ...chain, lines: () => compareChain(chain) }));
  const originalResult = await verifyLedger({ ...original, chains }, options);
  for (const service of unread.keys())
    if ((options.service ?? service) === service) differences.push({ service, seq: null, what: 'is not in S3' });
  const differing = new Set(differences.map(({ service }) => service));
  const faults = [
    ...differences,
    ...copyResult.faults.filter(({ service }) => !differing.has(service)),
    ...originalResult.faults.map((fault) => ({ ...fault, what: `in S3, ${fault.what}` })),
  ];
  return { ...copyResult, ok: faults.length === 0, pending: originalResult.pending, faults };
}
