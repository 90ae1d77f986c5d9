// Runs the real functions on the real SDK adapters, against a simulation that is served on loopback.

import { setTimeout as sleep } from 'node:timers/promises';
import { createActionRequestStore } from '../lib/aws/action-requests.ts';
import { createActuatorFactory } from '../lib/aws/actuators.ts';
import { createS3Archive } from '../lib/aws/archive.ts';
import { createLambdaInvoker } from '../lib/aws/lambda-invoker.ts';
import { createLogReader } from '../lib/aws/logs.ts';
import { createSnsNotifier } from '../lib/aws/notifications/notifier.ts';
import { createObserverPorts } from '../lib/aws/observer.ts';
import { createSqsQueue } from '../lib/aws/queue.ts';
import { handleDiagnosisRequest } from '../lib/healing/advisor/advisor.ts';
import { handleExecutionRequest } from '../lib/healing/executor/executor.ts';
import { createGate } from '../lib/healing/gate/queue-handler.ts';
import type { Clock, Logger } from '../lib/healing/ports.ts';
import type { ChangeEvent } from '../lib/healing/queue-messages.ts';
import { createTriage } from '../lib/healing/triage/triage.ts';
import type { Simulation } from '../lib/sim/simulation.ts';
import { createAccountHandlers } from './aws/account.ts';
import { type AwsCall, startAwsServer } from './aws/server.ts';

/** The billable usage of one simulated minute. */
export interface MinuteUsage {
  readonly startedAt: number;
  readonly invocations: string[];
  readonly metrics: string[];
  readonly calls: AwsCall[];
  logLineCount: number;
}

/** Runs the next minute's alarm events, with `delayMs` added to each of their calls, and then its sweep. */
export type RunMinute = (options?: { delayMs?: number }) => Promise<MinuteUsage>;

const createUsage = (): MinuteUsage => ({
  startedAt: performance.now(),
  invocations: [],
  metrics: [],
  calls: [],
  logLineCount: 0,
});

/** Returns the handlers, by the name of the queue or trigger that invokes them. */
function createFunctions(clock: Clock, log: Logger) {
  const createPorts = () => ({ ...createObserverPorts('bench'), clock, log });
  const triage = createTriage({
    ...createPorts(),
    queue: createSqsQueue('proposals'),
    diagnosisQueue: createSqsQueue('cases'),
  });
  const gate = createGate({
    ...createPorts(),
    archive: createS3Archive('ledger'),
    notifier: createSnsNotifier({ notify: 'notify', page: 'page' }),
    startExecutor: createLambdaInvoker('executor'),
  });
  const executor = {
    clock,
    log,
    actionRequests: createActionRequestStore('table'),
    actuators: createActuatorFactory(),
  };
  const advisor = {
    ...createPorts(),
    logs: createLogReader(),
    model: () => Promise.reject(new Error('The benchmark configures no model.')),
    queue: createSqsQueue('diagnoses'),
  };
  return {
    sweep: () => triage.sweep(),
    events: (event: ChangeEvent) => triage.handleEvents([event]),
    proposals: (body: string) => gate.handleQueueMessage('triage', body, 1),
    diagnoses: (body: string) => gate.handleQueueMessage('advisor', body, 1),
    cases: (body: string) => handleDiagnosisRequest(advisor, body),
    executor: (payload: unknown) => handleExecutionRequest(executor, payload),
  };
}

/** Calls `task` with a function that advances `simulation` by one minute and runs the real functions on it. */
export async function runWithFunctions<T>(
  simulation: Simulation,
  homeDirectory: string,
  task: (runMinute: RunMinute) => Promise<T>,
): Promise<T> {
  const events: ChangeEvent[] = [];
  Object.assign(simulation.platform, { emitChangeEvent: (event: ChangeEvent) => events.push(event), sweep: () => {} });

  let usage = createUsage();
  const errors: string[] = [];
  const pendingInvocations: Promise<unknown>[] = [];
  const log: Logger = {
    info: () => usage.logLineCount++,
    error: (message, fields) => errors.push(`${message}: ${JSON.stringify(fields)}`),
    metric(name) {
      usage.logLineCount++;
      usage.metrics.push(name);
    },
  };
  type Trigger = keyof ReturnType<typeof createFunctions>;
  function invokeFunction(trigger: Trigger, input?: unknown): void {
    usage.invocations.push(trigger);
    pendingInvocations.push(functions[trigger](input as never).catch((error) => errors.push(error.stack)));
  }
  async function waitForInvocations(): Promise<void> {
    while (pendingInvocations.length > 0) await pendingInvocations.shift();
    if (errors.length > 0) throw new Error(`A function failed: ${errors[0]}`);
  }

  using aws = await startAwsServer(
    {
      ...createAccountHandlers(simulation),
      Invoke: (_, { body }) => invokeFunction('executor', JSON.parse(body)),
      SendMessageBatch({ QueueUrl, Entries }: { QueueUrl: Trigger; Entries: { MessageBody: string }[] }) {
        for (const { MessageBody } of Entries) invokeFunction(QueueUrl, MessageBody);
      },
    },
    homeDirectory,
  );
  const originalEnv = process.env;
  process.env = { ...aws.env, TABLE: 'table' };
  const functions = createFunctions({ now: () => simulation.scheduler.now(), sleep }, log);

  const runMinute: RunMinute = async ({ delayMs = 0 } = {}) => {
    await simulation.run(simulation.scheduler.now() - simulation.start + 60_000);
    usage = createUsage();
    aws.delayMs = delayMs;
    for (const event of events.splice(0)) invokeFunction('events', event);
    await waitForInvocations();
    aws.delayMs = 0;
    invokeFunction('sweep');
    await waitForInvocations();
    return { ...usage, calls: aws.takeCalls() };
  };

  try {
    return await task(runMinute);
  } finally {
    process.env = originalEnv;
  }
}
