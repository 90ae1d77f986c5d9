export type ProgressCallback = (doneCount: number, totalCount: number) => void;

const UPDATE_INTERVAL_MS = 100;

/** Shows a counter on stderr while `task` runs, if stderr is a TTY. */
export async function withProgress<Result>(
  label: string,
  task: (progress: ProgressCallback) => Promise<Result>,
): Promise<Result> {
  if (!process.stderr.isTTY) return task(() => {});
  const writeStatusLine = (text: string): boolean => process.stderr.write(`\r\x1b[K${text}`);
  let nextUpdateAt = 0;
  try {
    return await task((doneCount, totalCount) => {
      if (Date.now() < nextUpdateAt) return;
      nextUpdateAt = Date.now() + UPDATE_INTERVAL_MS;
      writeStatusLine(`${label}: ${doneCount} of ${Math.max(doneCount, totalCount)}`);
    });
  } finally {
    writeStatusLine('');
  }
}
