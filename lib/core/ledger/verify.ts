// Verifies a chain line by line, and reports its first invalid record.

import { encodeLine, escapeCodeUnit } from '../../common/escape.ts';
import { computeSha256 } from '../../common/hash.ts';
import { type ChainHead, EMPTY_HEAD } from './chain.ts';

export interface ChainError {
  /** `null` if the error belongs to no single record. */
  readonly seq: number | null;
  readonly what: string;
}

type ChainPosition = Partial<Record<'v' | 'service' | 'seq' | 'prev', unknown>>;

const MAX_QUOTED_LENGTH = 80;
/** An array or an object is not serialized, because its depth could overflow the stack. */
const formatScalar = (value: unknown): string =>
  value && typeof value === 'object' ? '(nested)' : encodeLine(value ?? null);

/**
 * Formats a field of a line for a message. A string always keeps both quotes and is escaped to ASCII, so that neither
 * truncation nor a character that resembles a quote can make its content read as part of the message.
 */
function formatField(value: unknown): string {
  if (typeof value !== 'string') return formatScalar(value);
  const literal = encodeLine(value.slice(0, MAX_QUOTED_LENGTH)).replace(/[^ -~]/g, escapeCodeUnit);
  return value.length > MAX_QUOTED_LENGTH ? `${literal} (truncated)` : literal;
}

/** Returns an error message if `line` is not a JSON object, or has a CRLF or a BOM, which change its hash. */
function parseChainPosition(line: string): ChainPosition | string {
  if (line.endsWith('\r')) return 'ends in CRLF: the file was saved with Windows line endings';
  if (line.startsWith('\ufeff')) return 'begins with a byte order mark: an editor saved the file';
  try {
    const value: unknown = JSON.parse(line);
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : 'is not a JSON object';
  } catch {
    return line.trim() === '' ? 'is a blank line, which no ledger holds' : 'is not JSON';
  }
}

export class ChainVerifier {
  /** The number of lines added, valid or not. */
  count = 0;
  readonly #service: string;
  #hash = EMPTY_HEAD.hash;
  #error: ChainError | undefined;
  /** After a `prev` mismatch: the hash that the record would have with the expected `prev`. */
  #repairedHash: string | undefined;

  constructor(service: string) {
    this.#service = service;
  }

  get error(): ChainError | undefined {
    return this.#error;
  }

  /** Keeps the error with the lowest `seq`. */
  reportError(seq: number | null, what: string): void {
    if (!this.#error || (seq ?? Infinity) < (this.#error.seq ?? Infinity)) this.#error = { seq, what };
  }

  addLine(line: string): void {
    const seq = ++this.count;
    const isValidSoFar = (this.#error?.seq ?? Infinity) >= seq;
    if (!isValidSoFar && !this.#repairedHash) return;
    const position = parseChainPosition(line);
    if (this.#repairedHash) this.#resolveMismatch(typeof position === 'string' ? undefined : position.prev, seq - 1);
    if (typeof position === 'string') this.reportError(seq, position);
    else if (position.v !== 1)
      this.reportError(seq, `has the format ${formatField(position.v)}, and this healgate knows only 1`);
    else if (position.service !== this.#service)
      this.reportError(seq, `belongs to another service, ${formatField(position.service)}`);
    else if (position.seq !== seq)
      this.reportError(seq, `is missing or out of order: its position has seq ${formatField(position.seq)}`);
    else if (position.prev !== this.#hash && isValidSoFar) this.#reportMismatch(line, position.prev);
    this.#hash = computeSha256(line);
  }

  /** Compares the hash of the last added line with the head that `headSource` stores. */
  verifyHead({ hash }: ChainHead, headSource: string): void {
    if (this.#repairedHash) this.#resolveMismatch(hash, this.count);
    if (hash !== this.#hash)
      this.reportError(this.count || null, `does not have the hash in ${headSource}: one of them was edited`);
  }

  #reportMismatch(line: string, prev: unknown): void {
    if (this.count === 1) {
      this.reportError(1, 'was edited: the first prev must be 64 zeros');
      return;
    }
    this.reportError(this.count - 1, `was edited: its hash is not the prev of record ${this.count}`);
    this.#repairedHash = computeSha256(line.replace(`"prev":${formatScalar(prev)}`, `"prev":"${this.#hash}"`));
  }

  /** Editing either of two records causes a `prev` mismatch. The next `prev`, or the head, shows which was edited. */
  #resolveMismatch(expectedHash: unknown, seq: number): void {
    if (expectedHash === this.#repairedHash && this.#error?.seq === seq - 1)
      this.#error = { seq, what: `was edited: its prev is not the hash of record ${seq - 1}` };
    this.#repairedHash = undefined;
  }
}
