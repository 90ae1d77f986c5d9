import { createReadStream } from 'node:fs';
import { getSystemErrorMap } from 'node:util';

export const MIB = 1024 * 1024;

export function getInputName(path: string): string {
  return path === '-' ? 'standard input' : path;
}

/** Streams the file at `path`, or standard input if `path` is `-`. */
export async function* readChunks(path: string): AsyncGenerator<Buffer> {
  try {
    yield* path === '-' ? process.stdin : createReadStream(path);
  } catch (error) {
    const { errno = 0, message } = error as NodeJS.ErrnoException;
    throw new Error(`cannot open ${getInputName(path)}: ${getSystemErrorMap().get(errno)?.[1] ?? message}`);
  }
}

/** Reads at most `maxBytes` as UTF-8, and strips the byte order mark. */
export async function readText(path: string, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let byteCount = 0;
  for await (const chunk of readChunks(path)) {
    byteCount += chunk.length;
    if (byteCount > maxBytes) throw new Error(`${getInputName(path)} is over the limit of ${maxBytes / MIB} MiB`);
    chunks.push(chunk);
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new Error(`${getInputName(path)} is not UTF-8 text: save it as UTF-8`);
  }
}
