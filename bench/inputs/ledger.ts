// Generates an exported ledger from a seed, by sampling the records of simulated example scenarios.
import { hash } from 'node:crypto';
import { createWriteStream, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { buildCliCommand } from '../cli-command.ts';
import { runCommand } from '../measure.ts';
import { createRandom } from './random.ts';

const SCENARIOS = ['bad-deploy', 'crash-loop', 'hang', 'outage'];
const CHAIN_COUNT = 10;
const START_TIME_MS = Date.UTC(2027, 0, 1);

async function simulateRecords(name: string, directory: string): Promise<object[]> {
  await runCommand(buildCliCommand('simulate', `examples/${name}.yaml`, '--ledger', directory));
  const files = readdirSync(directory).filter((file) => file.endsWith('.jsonl'));
  const lines = files.sort().flatMap((file) => readFileSync(join(directory, file), 'utf8').trimEnd().split('\n'));
  rmSync(directory, { recursive: true });
  return lines.map((line) => JSON.parse(line));
}

export async function writeLedger(directory: string, recordCount: number, seed: number): Promise<void> {
  const { sampleItem } = createRandom(seed);
  mkdirSync(directory, { recursive: true });
  const records = (await Promise.all(SCENARIOS.map((name) => simulateRecords(name, join(directory, name))))).flat();
  const heads: Record<string, { seq: number; hash: string }> = {};
  function* generateChain(service: string, length: number) {
    let prev = '0'.repeat(64);
    for (let seq = 1; seq <= length; seq++) {
      const at = new Date(START_TIME_MS + seq * 60_000).toISOString();
      const line = JSON.stringify({ ...sampleItem(records), service, seq, at, prev });
      prev = hash('sha256', line);
      yield `${line}\n`;
    }
    heads[service] = { seq: length, hash: prev };
  }
  for (let index = 0; index < CHAIN_COUNT; index++) {
    const service = `service-${index}`;
    const lines = generateChain(service, Math.floor((recordCount + index) / CHAIN_COUNT));
    await pipeline(lines, createWriteStream(join(directory, `${service}.jsonl`), { highWaterMark: 2 ** 20 }));
  }
  writeFileSync(join(directory, 'heads.json'), JSON.stringify(heads));
}
