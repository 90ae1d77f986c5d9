// Injects faults between the functions and the simulated cloud. All randomness derives from one seed.

import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { MINUTE_MS, parseDurationMs, SECOND_MS } from '../common/duration.ts';
import { getRetryDelayMs, getTransientCause, markTransient, type TransientCause } from '../common/retry.ts';
import type { Clock } from '../healing/ports.ts';
import { interceptCalls } from './intercept.ts';
import type { Scenario } from './scenario.ts';
import type { Scheduler } from './scheduler.ts';

type ChaosConfig = Scenario['chaos'];
type FaultKind = Exclude<keyof ChaosConfig, 'until' | 'outages' | 'skew'>;
export type Dependency = ChaosConfig['outages'][number]['of'];

export const MAX_DELAY_MS = 5 * MINUTE_MS;
const MAX_LATENCY_MS = 3 * SECOND_MS;

/** The state of one Lambda execution environment. After `hasCrashed` is set, all of its calls fail. */
export interface ContainerState {
  hasCrashed: boolean;
  /** The current invocation retries no request after this time. */
  retryDeadline: number;
}

const createError = (name: string, cause: TransientCause): Error =>
  markTransient(Object.assign(new Error('simulated'), { name }), cause);

export class Chaos {
  /** No fault is injected from this time on. */
  readonly endsAt: number;
  readonly #config: ChaosConfig;
  readonly #scheduler: Scheduler;
  /** No fault is injected before this time, while the initial releases are being confirmed. */
  readonly #start: number;
  readonly #outages: { of: Dependency; from: number; to: number }[];
  readonly #randomFaultsEndAt: number;
  readonly #hasCallFaults: boolean;
  readonly #random: ReturnType<typeof xoroshiro128plus>;

  constructor(config: ChaosConfig, seed: number, scheduler: Scheduler, start: number) {
    const { until, outages, skew: _, ...probabilities } = config;
    this.#config = config;
    this.#scheduler = scheduler;
    this.#start = start;
    this.#outages = outages.map(({ of, at, for: duration }) => {
      return { of, from: start + parseDurationMs(at), to: start + parseDurationMs(at) + parseDurationMs(duration) };
    });
    const end = until === undefined ? Number.POSITIVE_INFINITY : start + parseDurationMs(until);
    this.#randomFaultsEndAt = Object.values(probabilities).some((probability) => probability > 0) ? end : start;
    this.endsAt = Math.max(this.#randomFaultsEndAt, ...this.#outages.map(({ to }) => to));
    this.#hasCallFaults = outages.length > 0 || config.crash + config.slow + config.lose + config.throttle > 0;
    this.#random = xoroshiro128plus(seed);
    // Without `jump()`, adjacent seeds produce correlated first values.
    this.#random.jump();
  }

  #sampleInteger(limit: number): number {
    return Math.floor(uniformFloat64(this.#random) * limit);
  }

  shouldInject(kind: FaultKind): boolean {
    const now = this.#scheduler.now();
    const active = now >= this.#start && now < this.#randomFaultsEndAt;
    return active && this.#config[kind] > 0 && uniformFloat64(this.#random) < this.#config[kind];
  }

  /** The delay of each delivery of one message: none if it is dropped, two if it is duplicated. */
  sampleDeliveryDelays(): number[] {
    const copyCount = this.shouldInject('drop') ? 0 : this.shouldInject('duplicate') ? 2 : 1;
    return Array.from({ length: copyCount }, () =>
      this.shouldInject('delay') ? this.#sampleInteger(MAX_DELAY_MS) : 0,
    );
  }

  /** Each clock has a fixed random offset of at most `skew`. */
  createClock(): Clock {
    const scheduler = this.#scheduler;
    const skew = parseDurationMs(this.#config.skew);
    if (skew === 0) return scheduler;
    const offsetMs = this.#sampleInteger(2 * skew) - skew;
    return {
      now: () => scheduler.now() + (scheduler.now() < this.#start ? 0 : offsetMs),
      sleep: (duration) => scheduler.sleep(duration),
    };
  }

  /** Other invocations run while a `slow` call sleeps. */
  async #callWithFaults<Result>(
    container: ContainerState,
    of: Dependency | undefined,
    run: () => Promise<Result>,
  ): Promise<Result> {
    const crashes = !container.hasCrashed && this.shouldInject('crash');
    if (this.shouldInject('slow')) await this.#scheduler.sleep(this.#sampleInteger(MAX_LATENCY_MS));
    if (container.hasCrashed || (crashes && this.#sampleInteger(2) === 0)) return this.#crashContainer(container);
    const now = this.#scheduler.now();
    if (this.#outages.some((outage) => outage.of === of && outage.from <= now && now < outage.to))
      throw createError('ServiceUnavailable', 'failure');
    if (this.shouldInject('throttle')) throw createError('ThrottlingException', 'throttling');
    const result = await run();
    if (this.shouldInject('slow')) await this.#scheduler.sleep(this.#sampleInteger(MAX_LATENCY_MS));
    if (crashes) this.#crashContainer(container);
    if (this.shouldInject('lose')) throw createError('TimeoutError', 'failure');
    return result;
  }

  #crashContainer(container: ContainerState): never {
    container.hasCrashed = true;
    throw new Error('the function crashed');
  }

  /** Models the SDK's retry strategy, without its jitter. */
  async #callWithRetries<Result>(container: ContainerState, call: () => Promise<Result>): Promise<Result> {
    const startedAt = this.#scheduler.now();
    for (let attemptCount = 1; ; attemptCount++) {
      try {
        return await call();
      } catch (error) {
        const cause = getTransientCause(error);
        const now = this.#scheduler.now();
        const timing = { elapsedMs: now - startedAt, remainingMs: container.retryDeadline - now };
        const delayMs = cause ? getRetryDelayMs({ cause, attemptCount, ...timing }) : null;
        if (delayMs === null) throw error;
        await this.#scheduler.sleep(delayMs);
      }
    }
  }

  /** Injects faults into each call to `port`, without retries. Returns `port` itself if no call fault is configured. */
  wrapSingleAttempt<Port extends object>(container: ContainerState, port: Port, of?: Dependency): Port {
    if (!this.#hasCallFaults) return port;
    return interceptCalls(port, (run) =>
      this.#scheduler.now() >= this.endsAt && !container.hasCrashed ? run() : this.#callWithFaults(container, of, run),
    );
  }

  wrap<Port extends object>(container: ContainerState, port: Port, of?: Dependency): Port {
    if (!this.#hasCallFaults) return port;
    return interceptCalls(this.wrapSingleAttempt(container, port, of), (call) =>
      this.#callWithRetries(container, call),
    );
  }
}
