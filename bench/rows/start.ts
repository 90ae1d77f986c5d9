// From the start of Node to the end of a function's first event: its bundle, against its source files.

import { globSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { FIRING_ALIAS_HANDLERS } from '../aws/firing-alias.ts';
import { type AwsServer, startAwsServer } from '../aws/server.ts';
import { measureCpuSeconds, measurePair } from '../measure.ts';
import type { BenchmarkOptions, Row } from '../row.ts';

const TARGET_CPU_RATIO = 0.5;
const VARIABLE_NAMES =
  'TABLE BUCKET EXECUTOR QUEUE_URL DIAGNOSIS_QUEUE_URL NOTIFY_TOPIC PAGE_TOPIC TRIAGE_QUEUE_ARN ADVISOR_QUEUE_ARN';
const VARIABLES = Object.fromEntries(VARIABLE_NAMES.split(' ').map((name) => [name, name.toLowerCase()]));

const INVOKE_SCRIPT = `
const { handler } = await import(process.argv[1]);
await handler(JSON.parse(process.argv[2]), { getRemainingTimeInMillis: () => 60_000 });
console.log('peak', process.resourceUsage().maxRSS);`;

function buildSqsEvent(message: object) {
  const delivery = { eventSourceARN: VARIABLES.TRIAGE_QUEUE_ARN, attributes: { ApproximateReceiveCount: '1' } };
  return { Records: [{ ...delivery, messageId: '1', body: JSON.stringify(message) }] };
}

const alarm = { source: 'aws.cloudwatch', 'detail-type': 'CloudWatch Alarm State Change' };

/** Each function's first event, and the call that proves it handled the event. */
const FUNCTIONS = {
  triage: {
    buildEvent: () => buildSqsEvent({ ...alarm, detail: { alarmName: 'errors' } }),
    expectedOperation: 'SendMessageBatch',
  },
  gate: { buildEvent: () => buildSqsEvent({ service: 'checkout' }), expectedOperation: 'PutObject' },
  executor: { buildEvent: () => ({ decision: 'checkout.1' }), expectedOperation: 'UpdateAlias' },
  advisor: {
    buildEvent: () =>
      buildSqsEvent({ service: 'checkout', at: Date.now(), live: '2', confirmed: '1', firing: ['errors'] }),
    expectedOperation: 'FilterLogEvents',
  },
};

type FunctionName = keyof typeof FUNCTIONS;

async function transpileSources(directory: string): Promise<void> {
  await build({ entryPoints: ['functions/*.ts', 'lib/**/*.ts'], outdir: directory, format: 'esm', target: 'node26' });
  // Without bundling, esbuild keeps the `.ts` extension of each relative import.
  for (const file of globSync('**/*.js', { cwd: directory })) {
    const path = join(directory, file);
    writeFileSync(path, readFileSync(path, 'utf8').replace(/(?<="\.[^"]+)\.ts"/g, '.js"'));
  }
  writeFileSync(join(directory, 'package.json'), '{"type":"module"}');
  symlinkSync(resolve('node_modules'), join(directory, 'node_modules'));
}

async function measureStart(name: FunctionName, file: string, aws: AwsServer, output: string) {
  const { buildEvent, expectedOperation } = FUNCTIONS[name];
  const nodeArgs = [
    '--input-type=module',
    '--eval',
    INVOKE_SCRIPT,
    pathToFileURL(file).href,
    JSON.stringify(buildEvent()),
  ];
  const env = { ...aws.env, ...VARIABLES };
  const cpu = await measureCpuSeconds(['bash', '-c', '"$@" 2>&1', 'start', process.execPath, ...nodeArgs], {
    env,
    output,
  });
  const calls = aws.takeCalls().map(({ operation }) => operation);
  const log = readFileSync(output, 'utf8');
  const kibibytes = /^peak (\d+)$/m.exec(log)?.[1];
  if (!kibibytes || !calls.includes(expectedOperation) || log.includes('"level":"ERROR"'))
    throw new Error(`${file} did not handle its event. It called ${calls.join(', ')} and printed: ${log}`);
  return { cpuSeconds: cpu, peakMiB: Math.round(Number(kibibytes) / 1024), callCount: calls.length };
}

async function measureFunction(name: FunctionName, directory: string, aws: AwsServer): Promise<Row> {
  const files = { subject: `dist/functions/${name}/index.mjs`, baseline: join(directory, `functions/${name}.js`) };
  const lastRuns: Partial<Record<keyof typeof files, Awaited<ReturnType<typeof measureStart>>>> = {};
  const createMeasurement = (side: keyof typeof files) => async () => {
    lastRuns[side] = await measureStart(name, files[side], aws, join(directory, 'output'));
    return lastRuns[side].cpuSeconds;
  };
  const { subject, baseline, ratio } = await measurePair(createMeasurement('subject'), createMeasurement('baseline'));
  const cpu = `${ratio.toFixed(2)}x CPU (${subject.toFixed(2)} s against ${baseline.toFixed(2)} s)`;
  const bundleKiB = Math.round(statSync(files.subject).size / 1024);
  return {
    workload: `Start to first handled event, ${name} (${lastRuns.subject?.callCount} calls)`,
    against: 'the same code unbundled',
    target: `at most ${TARGET_CPU_RATIO}x CPU`,
    figure: `${cpu}; bundle ${bundleKiB} KiB; peak ${lastRuns.subject?.peakMiB} MiB against ${lastRuns.baseline?.peakMiB}`,
    isMet: ratio <= TARGET_CPU_RATIO,
  };
}

export async function measureRows({ directory }: BenchmarkOptions): Promise<Row[]> {
  await transpileSources(directory);
  using aws = await startAwsServer(FIRING_ALIAS_HANDLERS, directory);
  const rows = [];
  for (const name of Object.keys(FUNCTIONS) as FunctionName[]) rows.push(await measureFunction(name, directory, aws));
  return rows;
}
