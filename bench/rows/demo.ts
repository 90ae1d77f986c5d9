// `demo` takes no input.

import { buildCliCommand } from '../cli-command.ts';
import { createTimedRun, measurePair, runCommand } from '../measure.ts';
import type { Row } from '../row.ts';

export async function measureRows(): Promise<Row[]> {
  const createCliRun = (command: string) => createTimedRun(() => runCommand(buildCliCommand(command)));
  const { subject, baseline } = await measurePair(createCliRun('demo'), createCliRun('--version'));
  const against = `\`--version\`: ${baseline.toFixed(2)} s`;
  return [{ workload: '`demo`', against, target: 'none', figure: `${subject.toFixed(2)} s`, isMet: null }];
}
