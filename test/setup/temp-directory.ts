import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Sets `TMPDIR` to a directory that is deleted at teardown, because the CDK does not delete its temporary files. */
export default function createTempDirectory() {
  const parentDirectory = tmpdir();
  // A short name, because Chromium creates a socket two levels below it, and a socket path is limited to 107 bytes.
  const runDirectory = mkdtempSync(join(parentDirectory, 'hg-'));
  process.env.TMPDIR = runDirectory;
  return () => {
    // In watch mode, a change of the config starts another run in this process.
    process.env.TMPDIR = parentDirectory;
    rmSync(runDirectory, { recursive: true, force: true, maxRetries: 3 });
  };
}
