// The commands that work on files alone.

import { hash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildCliCommand } from '../cli-command.ts';
import { generateFlappingHistory } from '../inputs/history.ts';
import { writeLedger } from '../inputs/ledger.ts';
import { GATE_STATE, writeProposals } from '../inputs/proposals.ts';
import { createRandom } from '../inputs/random.ts';
import { type Measurement, measureCpuSeconds, measurePair, measurePeakMiB, startCpuTimer } from '../measure.ts';
import type { BenchmarkOptions, Row } from '../row.ts';

async function measureMemory(args: string[], largePath: string, smallPath: string): Promise<string> {
  return `${await measurePeakMiB(buildCliCommand(...args, largePath))} MiB, and ${await measurePeakMiB(buildCliCommand(...args, smallPath))} at 200,000`;
}

async function measureGate({ directory, seed, peer }: BenchmarkOptions): Promise<Row> {
  const statePath = join(directory, 'statePath');
  const [largePath, smallPath] = [join(directory, 'proposals-1m'), join(directory, 'proposals-200k')];
  const [outputPath, peerOutputPath] = [join(directory, 'gate-output'), join(directory, 'peer-output')];
  writeFileSync(statePath, JSON.stringify(GATE_STATE));
  await Promise.all([writeProposals(largePath, 1e6, seed), writeProposals(smallPath, 2e5, seed)]);
  const memory = await measureMemory(['gate', statePath], largePath, smallPath);
  const row = {
    workload: '`healgate gate`, 1M proposals',
    against: 'the Rust original',
    target: '1.0x CPU, flat memory',
  };
  if (!peer) return { ...row, figure: `no --peer; ${memory}`, isMet: null };
  const { ratio } = await measurePair(
    () => measureCpuSeconds(buildCliCommand('gate', statePath, largePath), { output: outputPath }),
    () => measureCpuSeconds([peer, statePath, largePath], { output: peerOutputPath }),
  );
  if (!readFileSync(outputPath).equals(readFileSync(peerOutputPath)))
    throw new Error(`The output of healgate gate differs from that of --peer ${peer}.`);
  return { ...row, figure: `${ratio.toFixed(2)}x; ${memory}`, isMet: ratio <= 1 };
}

/** CPU seconds of the two library calls that verifying makes for a record, on lines that are already in memory. */
function measureParseAndHash(lines: string[], count: number): number {
  const getElapsedMicroseconds = startCpuTimer();
  for (let index = 0; index < count; index++) {
    const line = lines[index % lines.length] as string;
    JSON.parse(line);
    hash('sha256', line);
  }
  return getElapsedMicroseconds() / 1e6;
}

async function measureVerify({ directory, seed }: BenchmarkOptions): Promise<Row> {
  const [largePath, smallPath] = [join(directory, 'ledger-1m'), join(directory, 'ledger-200k')];
  await writeLedger(largePath, 1e6, seed);
  await writeLedger(smallPath, 2e5, seed);
  const files = readdirSync(largePath).map((file) => join(largePath, file));
  const compareWithSha256sum = async (measure: Measurement) =>
    (await measurePair(measure, () => measureCpuSeconds(['sha256sum', ...files]))).ratio;
  const ratio = await compareWithSha256sum(() =>
    measureCpuSeconds(buildCliCommand('ledger', 'verify', largePath), { output: join(directory, 'verify-output') }),
  );
  const lines = readFileSync(join(smallPath, 'service-0.jsonl'), 'utf8').split('\n', 1000);
  const libraryRatio = await compareWithSha256sum(() => measureParseAndHash(lines, 1e6));
  if (!readFileSync(join(directory, 'verify-output'), 'utf8').startsWith('Consistent'))
    throw new Error(`ledger verify did not report ${largePath} as consistent.`);
  const memory = await measureMemory(['ledger', 'verify'], largePath, smallPath);
  const figure = `${ratio.toFixed(2)}x (parsing and hashing alone, ${libraryRatio.toFixed(2)}x); ${memory}`;
  return {
    workload: '`ledger verify`, 1M records',
    against: '`sha256sum`',
    target: '2.5x CPU, flat memory',
    figure,
    isMet: ratio <= 2.5,
  };
}

async function measureBacktest({ directory, seed }: BenchmarkOptions): Promise<Row> {
  const random = createRandom(seed);
  function measureAlarms(alarmCount: number) {
    const AlarmHistoryItems = Array.from({ length: alarmCount }, (_, index) =>
      generateFlappingHistory(random, `cpu-${index}`),
    )
      .flat()
      .map(({ alarm, at, value }) => ({
        AlarmName: alarm,
        Timestamp: new Date(at),
        HistoryItemType: 'StateUpdate',
        HistoryData: JSON.stringify({ newState: { stateValue: value } }),
      }));
    writeFileSync(join(directory, 'history'), JSON.stringify({ AlarmHistoryItems }));
    return measureCpuSeconds(buildCliCommand('backtest', join(directory, 'history')));
  }
  const [singleAlarmSeconds, hundredAlarmSeconds] = [await measureAlarms(1), await measureAlarms(100)];
  const figure = `${singleAlarmSeconds.toFixed(1)} s; 100 alarms take ${(hundredAlarmSeconds / singleAlarmSeconds).toFixed(0)}x that`;
  return {
    workload: '`backtest`, 14 days, 1 alarm and 100',
    against: 'itself',
    target: 'about 2 s; linear',
    figure,
    isMet: singleAlarmSeconds <= 2.5 && hundredAlarmSeconds <= 100 * singleAlarmSeconds,
  };
}

export async function measureRows(options: BenchmarkOptions): Promise<Row[]> {
  return [await measureGate(options), await measureVerify(options), await measureBacktest(options)];
}
