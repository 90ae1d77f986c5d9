// Generates proposal lines from a seed: most are valid, some are forbidden, and 2% are truncated.
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { createRandom } from './random.ts';

export const GATE_STATE = { current: 'v3', last_confirmed: 'v1', restarts_used: 0, restart_budget: 1000 };
const WORDS = 'timeout upstream refused heap "quoted" retry 503 pool\nexhausted café status: 500 deploy worker'.split(
  ' ',
);

export function* generateProposals(count: number, seed: number): Generator<string> {
  const { sampleInteger, sampleItem } = createRandom(seed);
  for (let index = 0; index < count; index++) {
    const action = sampleItem(['restart', 'restart', 'rollback', 'rollback', 'shell']);
    const note = Array.from({ length: sampleInteger(0, 32) }, () => sampleItem(WORDS)).join(' ');
    const target = action === 'rollback' ? sampleItem(['v1', 'v2']) : undefined;
    const line = JSON.stringify({ source: sampleItem(['triage', 'oncall', 'agent']), action, target, note });
    yield `${sampleInteger(0, 49) === 0 ? line.slice(0, 20) : line}\n`;
  }
}

export function writeProposals(path: string, count: number, seed: number): Promise<void> {
  return pipeline(generateProposals(count, seed), createWriteStream(path));
}
