import { randomInt } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { GetObjectCommand, ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { inject } from 'vitest';
import { MINUTE_MS } from '../../../lib/common/duration.ts';
import { LEDGER_PREFIX } from '../../../lib/core/model/resource-names.ts';
import { buildLoopbackEnv } from '../../setup/loopback.ts';
import { startContainer } from './container.ts';
import { createAlarmMiddleware, createAliasRevisionMiddleware, createEcsRolloutMiddleware } from './middlewares.ts';
import { createJsonReply, startProxy } from './proxy.ts';
import { openQueue } from './queue.ts';
import { createStack, type StackCustomizer } from './stack.ts';

export const emulator = inject('emulator');
/** LocalStack's free image has no ECS. */
export const hasEcs = emulator?.kind === 'moto';

const MAX_DELIVERY_ROUNDS = 100;

export type Cloud = Awaited<ReturnType<typeof startCloud>>;

/** Deploys a gate to a new emulated account. Handlers run only when the test triggers them. */
export async function startCloud(customizeStack: StackCustomizer = () => {}) {
  if (!emulator) throw new Error('no emulator: guard the test with skipIf');
  const account = String(randomInt(1e11, 1e12));
  const proxy = await startProxy(emulator.endpoint, account);
  const { endpoint, calls, addMiddleware } = proxy;
  const outdir = mkdtempSync(join(tmpdir(), 'healgate-'));
  const clockOffsetMs = new Float64Array(new SharedArrayBuffer(8));
  const now = () => Date.now() + clockOffsetMs[0];
  const logs: string[] = [];

  const { template, specs } = await createStack({ endpoint, account }, outdir, customizeStack);
  const functions = await Promise.all(
    specs.map(async (spec) => {
      const env = { ...buildLoopbackEnv({}, endpoint, spec.name), ...spec.variables };
      return {
        ...spec,
        queues: await Promise.all(spec.queues.map(({ arn, batchSize }) => openQueue(endpoint, arn, batchSize))),
        containers: [] as ReturnType<typeof startContainer>[],
        start: () => startContainer({ ...spec, env }, clockOffsetMs, (line) => logs.push(`${spec.name} ${line}`)),
      };
    }),
  );
  function getFunction(name: string) {
    const found = functions.find((candidate) => [candidate.name, candidate.physicalName].includes(name));
    if (!found) throw new Error(`the template has no function ${name}`);
    return found;
  }

  /** Runs a handler. Each `container` number is a copy of the function with its own memory. */
  async function invoke(name: string, event: unknown, container = 0) {
    const { containers, start } = getFunction(name);
    containers[container] ??= start();
    return containers[container].invoke(event).catch((error) => {
      logs.push(`${name} threw ${error.message}`);
      throw error;
    });
  }

  /** Asynchronous invocations that Lambda has accepted and not yet run. */
  const pending: { name: string; event: unknown }[] = [];
  addMiddleware(createEcsRolloutMiddleware(now));
  addMiddleware(createAlarmMiddleware(now));
  if (emulator.kind === 'moto') addMiddleware(createAliasRevisionMiddleware());
  addMiddleware((call, next) => {
    if (call.action !== 'lambda:Invoke') return next();
    pending.push({ name: getFunction(call.path.split(/[/:]/).at(-2) ?? '').name, event: JSON.parse(call.input) });
    return createJsonReply({}, 202);
  });

  /** Delivers messages and invocations until there are none. */
  async function drainQueues() {
    for (let round = 0; round < MAX_DELIVERY_ROUNDS; round++) {
      let delivered = false;
      for (const { name, queues } of functions) {
        for (const queue of queues) if (await queue.deliver((event) => invoke(name, event))) delivered = true;
      }
      if (!delivered && pending.length === 0) return;
      for (const { name, event } of pending.splice(0)) await invoke(name, event);
    }
    throw new Error(`queues were not empty after ${MAX_DELIVERY_ROUNDS} rounds`);
  }

  async function runSweep() {
    for (const { name, scheduled } of functions) for (const event of scheduled) await invoke(name, event);
    await drainQueues();
  }

  function advanceClock(durationMs: number) {
    clockOffsetMs[0] += durationMs;
  }

  const gate = getFunction('gate').variables;
  const s3 = new S3Client({ endpoint, forcePathStyle: true });

  return {
    account,
    endpoint,
    template,
    calls,
    logs,
    pending,
    addMiddleware,
    getFunction,
    now,
    advanceClock,
    invoke,
    drainQueues,
    runSweep,

    /** Moves the clock a minute at a time, with the sweep that the schedule would start. */
    async advanceMinutes(minutes: number) {
      for (let minute = 0; minute < minutes; minute++) {
        advanceClock(MINUTE_MS);
        await runSweep();
      }
    },

    /** Puts an event on the bus, for the template's rules to route. */
    async emitEvent(event: { source: string; 'detail-type': string; detail: unknown }) {
      const entry = { Source: event.source, DetailType: event['detail-type'], Detail: JSON.stringify(event.detail) };
      await new EventBridgeClient({ endpoint }).send(new PutEventsCommand({ Entries: [entry] }));
    },

    /** The notices that SNS accepted. */
    listNotices: () =>
      calls
        .filter(({ action, status }) => action === 'sns:Publish' && status === 200)
        .map(({ input }) => ({
          kind: input['MessageAttributes.entry.1.Value.StringValue'],
          page: input.TopicArn === gate.PAGE_TOPIC,
          text: input.Message,
        })),

    /** The bodies of a chain's objects in S3, by key. */
    async readLedgerObjects(name: string) {
      const Bucket = gate.BUCKET;
      const { Contents = [] } = await s3.send(new ListObjectsV2Command({ Bucket, Prefix: `${LEDGER_PREFIX}${name}/` }));
      const bodies: string[] = [];
      for (const { Key } of Contents) {
        bodies.push((await (await s3.send(new GetObjectCommand({ Bucket, Key }))).Body?.transformToString()) ?? '');
      }
      return bodies;
    },

    async stop() {
      await Promise.all(functions.flatMap(({ containers }) => containers.map((container) => container.stop())));
      proxy.stop();
      rmSync(outdir, { recursive: true });
    },
  };
}
