// Splits a byte stream into lines, and buffers at most `MAX_BUFFERED_BYTES` of an incomplete line.

import { isUtf8 } from 'node:buffer';
import { MAX_JSON_BYTES, TOO_LONG_MESSAGE } from '../common/json.ts';

/** A line without its terminator, or the limit that it violates. */
export type Line = string | { readonly limit: string };

const NEWLINE = 0x0a;
/** A byte order mark (3 bytes) and a carriage return (1 byte) do not count toward `MAX_JSON_BYTES`. */
const MAX_BUFFERED_BYTES = MAX_JSON_BYTES + 4;

function decodeLines(block: Buffer): Line[] {
  if (isUtf8(block)) return block.toString().split('\n');
  return block
    .toString('latin1')
    .split('\n')
    .map((line) => Buffer.from(line, 'latin1'))
    .map((bytes) => (isUtf8(bytes) ? bytes.toString() : { limit: 'is not UTF-8' }));
}

/**
 * Yields the lines that each chunk completes. `exact` is for hashed bytes: it preserves a byte order mark and carriage
 * returns, and requires a final newline.
 */
export async function* readLines(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  { exact = false } = {},
): AsyncGenerator<Line[]> {
  let buffered: Buffer[] = [];
  let byteCount = 0;
  let mayHaveBom = !exact;

  const bufferBytes = (bytes: Buffer): void => {
    byteCount += bytes.length;
    if (byteCount <= MAX_BUFFERED_BYTES) buffered.push(bytes);
  };
  const flushLine = (): Line[] => {
    const [line = ''] =
      byteCount > MAX_BUFFERED_BYTES ? [{ limit: TOO_LONG_MESSAGE }] : decodeLines(Buffer.concat(buffered));
    const withoutBom = mayHaveBom && typeof line === 'string' ? line.replace(/^\ufeff/, '') : line;
    [buffered, byteCount, mayHaveBom] = [[], 0, false];
    return [withoutBom];
  };
  const stripCarriageReturn = (line: Line): Line =>
    !exact && typeof line === 'string' && line.endsWith('\r') ? line.slice(0, -1) : line;

  for await (const chunk of chunks) {
    const start = chunk.indexOf(NEWLINE);
    const end = chunk.lastIndexOf(NEWLINE);
    if (start >= 0) {
      bufferBytes(chunk.subarray(0, start));
      yield flushLine()
        .concat(end > start ? decodeLines(chunk.subarray(start + 1, end)) : [])
        .map(stripCarriageReturn);
    }
    bufferBytes(chunk.subarray(end + 1));
  }
  if (byteCount > 0)
    yield exact && byteCount <= MAX_BUFFERED_BYTES
      ? [{ limit: 'is cut short: it has no newline' }]
      : flushLine().map(stripCarriageReturn);
}
