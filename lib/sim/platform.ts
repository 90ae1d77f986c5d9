// Simulates Lambda, SQS and EventBridge delivery. The function handlers are the production code.

import { MINUTE_MS } from '../common/duration.ts';
import { DIAGNOSIS_RETRY_MS, RETRY_RESERVE_MS } from '../common/retry.ts';
import type { ActionRequest } from '../core/model/action-request.ts';
import { FUNCTION_TIMEOUTS_MS } from '../core/model/resource-names.ts';
import { handleDiagnosisRequest } from '../healing/advisor/advisor.ts';
import { handleExecutionRequest } from '../healing/executor/executor.ts';
import { type HttpRequest, type HttpResponse, handleHttpRequest } from '../healing/gate/http-handler.ts';
import { createGate, type Gate } from '../healing/gate/queue-handler.ts';
import type { AdvisorPorts, GatePorts, Logger, Model, ObserverPorts, Queue, Store } from '../healing/ports.ts';
import type { ChangeEvent } from '../healing/queue-messages.ts';
import { createTriage, type Triage } from '../healing/triage/triage.ts';
import type { Chaos, ContainerState } from './chaos.ts';
import type { Cloud } from './cloud.ts';
import { RANK, type Scheduler } from './scheduler.ts';

/** The delay before each redelivery: SQS's visibility timeout, and Lambda's two asynchronous retries. */
const QUEUE_RETRY_DELAYS_MS = Array<number>(4).fill(6 * MINUTE_MS);
const INVOKE_RETRY_DELAYS_MS = [MINUTE_MS, 2 * MINUTE_MS];

const GATE_ARN = 'arn:aws:lambda:us-east-1:111122223333:function:gate';

/** Reuses idle containers, one invocation at a time, and discards a container that has crashed. */
class ContainerPool<Handler> {
  readonly #idle: { container: ContainerState; handler: Handler }[] = [];
  readonly #create: (container: ContainerState) => Handler;

  constructor(create: (container: ContainerState) => Handler) {
    this.#create = create;
  }

  async run<Result>(retryDeadline: number, invokeHandler: (handler: Handler) => Promise<Result>): Promise<Result> {
    const container = { hasCrashed: false, retryDeadline };
    const instance = this.#idle.pop() ?? { container, handler: this.#create(container) };
    instance.container.retryDeadline = retryDeadline;
    try {
      const result = await invokeHandler(instance.handler);
      if (instance.container.hasCrashed) throw new Error('the function crashed');
      return result;
    } finally {
      if (!instance.container.hasCrashed) this.#idle.push(instance);
    }
  }
}

export interface RollbackRestriction {
  readonly at: number;
  readonly service: string;
  /** The release of a `revoke`, or `null` for a `hold-rollback`. */
  readonly revokedRelease: string | null;
}

export class Platform {
  /** The ids of the approval requests for which the scenario's operator has called `approve`. */
  readonly approvals = new Set<string>();
  /** The scenario's `hold-rollback` and `revoke` commands that the gate acknowledged. */
  readonly restrictions: RollbackRestriction[] = [];
  /** Shared by all functions. Discards its input. */
  readonly log: Logger = { info: () => {}, error: () => {}, metric: () => {} };
  readonly #scheduler: Scheduler;
  readonly #cloud: Cloud;
  readonly #chaos: Chaos;
  readonly #triage = new ContainerPool<Triage>((container) =>
    createTriage({
      ...this.#createObserverPorts(container),
      queue: this.#createQueue(container, (body) => this.enqueue(body)),
      diagnosisQueue: this.#createQueue(container, (body) =>
        this.#deliver([], () =>
          this.#invoke('advisor', this.#advisors, (ports) => handleDiagnosisRequest(ports, body)),
        ),
      ),
    }),
  );
  readonly #gates = new ContainerPool<Gate & { ports: GatePorts }>((container) => {
    const ports = {
      ...this.#createObserverPorts(container),
      archive: this.#chaos.wrap(container, this.#cloud.archive, 's3'),
      notifier: this.#chaos.wrap(container, this.#cloud.notifier, 'sns'),
      startExecutor: this.#chaos.wrap(container, async (payload: unknown) => this.startExecutor(payload)),
    };
    return { ...createGate(ports), ports };
  });
  readonly #advisors = new ContainerPool<AdvisorPorts>((container) => ({
    ...this.#createObserverPorts(container),
    logs: this.#chaos.wrap(container, this.#cloud.logs),
    model: this.#chaos.wrapSingleAttempt<Model>(container, (policy, prompt) => this.#cloud.model(policy, prompt)),
    queue: this.#createQueue(container, (body) => this.enqueue(body, 'advisor')),
  }));
  readonly #executors = new ContainerPool((container) => ({
    clock: this.#chaos.createClock(),
    log: this.log,
    actionRequests: this.#chaos.wrap(container, this.#cloud.store, 'dynamodb'),
    actuators: this.#chaos.wrap(container, async (actionRequest: ActionRequest) => {
      const { describe, send } = this.#cloud.actuator(actionRequest);
      return { describe: this.#chaos.wrap(container, describe), send: this.#chaos.wrapSingleAttempt(container, send) };
    }),
  }));

  constructor(scheduler: Scheduler, cloud: Cloud, chaos: Chaos) {
    this.#scheduler = scheduler;
    this.#cloud = cloud;
    this.#chaos = chaos;
  }

  /** `name` selects the retry deadline. */
  #invoke<Handler, Result>(
    name: keyof typeof FUNCTION_TIMEOUTS_MS,
    pool: ContainerPool<Handler>,
    invokeHandler: (handler: Handler) => Promise<Result>,
  ): Promise<Result> {
    const retryMs = name === 'advisor' ? DIAGNOSIS_RETRY_MS : FUNCTION_TIMEOUTS_MS[name] - RETRY_RESERVE_MS;
    return pool.run(this.#scheduler.now() + retryMs, invokeHandler);
  }

  #createObserverPorts(container: ContainerState): ObserverPorts & { readonly store: Store } {
    const { policies, store, targets, alarms } = this.#cloud;
    const wrap = <Port extends object>(port: Port): Port => this.#chaos.wrap(container, port);
    return {
      clock: this.#chaos.createClock(),
      log: this.log,
      policies: wrap(policies),
      store: this.#chaos.wrap(container, store, 'dynamodb'),
      targets: wrap(targets),
      alarms: wrap(alarms),
    };
  }

  #createQueue(container: ContainerState, handleMessage: (body: string) => void): Queue {
    return this.#chaos.wrap<Queue>(container, { send: async (bodies) => bodies.forEach(handleMessage) });
  }

  #deliver(retryDelaysMs: readonly number[], run: (attempt: number) => Promise<void>): void {
    const attempt = (attemptCount: number, delayMs: number): void =>
      this.#scheduler.at(this.#scheduler.now() + delayMs, RANK.work, () =>
        run(attemptCount).catch(() => {
          const retryDelayMs = retryDelaysMs[attemptCount - 1];
          if (retryDelayMs !== undefined) attempt(attemptCount + 1, retryDelayMs);
        }),
      );
    for (const delayMs of this.#chaos.sampleDeliveryDelays()) attempt(1, delayMs);
  }

  recordRestriction(service: string, revokedRelease: string | null): void {
    this.restrictions.push({ at: this.#scheduler.now(), service, revokedRelease });
  }

  emitChangeEvent(event: ChangeEvent): void {
    this.#deliver(QUEUE_RETRY_DELAYS_MS, () =>
      this.#invoke('triage', this.#triage, (triage) => triage.handleEvents([event])),
    );
  }

  sweep(): void {
    this.#deliver([], () => this.#invoke('triage', this.#triage, (triage) => triage.sweep()));
  }

  enqueue(body: string, sourceQueue: 'triage' | 'advisor' = 'triage'): void {
    this.#deliver(QUEUE_RETRY_DELAYS_MS, (attempt) =>
      this.#invoke(sourceQueue === 'advisor' ? 'advisor' : 'gate', this.#gates, (gate) =>
        gate.handleQueueMessage(sourceQueue, body, attempt),
      ),
    );
  }

  /** A request to the gate's URL. */
  sendHttpRequest(request: Omit<HttpRequest, 'method' | 'gateArn'>): Promise<HttpResponse> {
    return this.#invoke('gate', this.#gates, ({ ports }) =>
      handleHttpRequest(ports, { ...request, method: 'POST', gateArn: GATE_ARN }),
    );
  }

  startExecutor(payload: unknown): void {
    this.#deliver(INVOKE_RETRY_DELAYS_MS, () =>
      this.#invoke('executor', this.#executors, (ports) => handleExecutionRequest(ports, payload)),
    );
  }
}
