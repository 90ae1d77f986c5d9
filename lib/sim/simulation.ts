import { MINUTE_MS, parseDurationMs } from '../common/duration.ts';
import { formatError } from '../healing/errors.ts';
import { Chaos } from './chaos.ts';
import { Cloud } from './cloud.ts';
import { proposeAction, runOperatorCommand } from './operator.ts';
import { Platform } from './platform.ts';
import type { Scenario, ScenarioEvent } from './scenario.ts';
import { RANK, Scheduler } from './scheduler.ts';

/** Fixed, so that the same seed gives the same ledger. */
const DEFAULT_START_MS = Date.UTC(2027, 0, 1);

/** A change in a simulated service, as opposed to a ledger record. */
export interface SimulationEvent {
  readonly at: number;
  readonly service: string;
  readonly what: string;
  /** The length of the service's chain at `at`, which orders this event among the records. */
  readonly seq: number;
}

export class Simulation {
  readonly scenario: Scenario;
  readonly start: number;
  readonly scheduler: Scheduler;
  readonly cloud: Cloud;
  readonly platform: Platform;
  readonly chaos: Chaos;
  readonly events: SimulationEvent[] = [];

  constructor(scenario: Scenario, seed: number, start: number = DEFAULT_START_MS) {
    this.scenario = scenario;
    this.start = start;
    const soakDurationsMs = Object.values(scenario.services).map(({ policy, alarmLag }) =>
      Math.max(parseDurationMs(policy.soak), parseDurationMs(alarmLag)),
    );
    const warmupStart = start - Math.max(...soakDurationsMs) - 2 * MINUTE_MS;
    this.scheduler = new Scheduler(warmupStart);
    this.chaos = new Chaos(scenario.chaos, seed, this.scheduler, start);
    this.cloud = new Cloud(scenario, {
      scheduler: this.scheduler,
      emitChangeEvent: (event) => this.platform.emitChangeEvent(event),
      isStaleRead: () => this.chaos.shouldInject('stale'),
      recordEvent: (service, what) => this.#recordEvent(service, what),
    });
    this.platform = new Platform(this.scheduler, this.cloud, this.chaos);

    // Two sweeps confirm the initial releases: one observes them, and one follows the soak.
    for (const at of [warmupStart, start - MINUTE_MS]) this.scheduler.at(at, RANK.sweep, () => this.platform.sweep());
    for (const event of scenario.events)
      this.scheduler.at(start + parseDurationMs(event.at), RANK.service, () => this.#applyEvent(event));
    this.#scheduleSweep(start);
  }

  /** Runs until `elapsedMs` after `start`, which defaults to the scenario's `duration`. */
  async run(elapsedMs: number = parseDurationMs(this.scenario.duration)): Promise<this> {
    await this.scheduler.runUntil(this.start + elapsedMs);
    return this;
  }

  #scheduleSweep(at: number): void {
    this.scheduler.at(at, RANK.sweep, () => {
      this.platform.sweep();
      this.#scheduleSweep(at + MINUTE_MS);
    });
  }

  #recordEvent(service: string, what: string): void {
    const seq = this.cloud.store.items.get(service)?.seq ?? 0;
    this.events.push({ at: this.scheduler.now(), service, what, seq });
  }

  #applyEvent(event: ScenarioEvent): void {
    const { at: _, service: name, ...rest } = event;
    const service = this.cloud.service(name);
    const { deploy, behaviour, fault, log, alarm, retire, retag, scale, stop, silence, weighted, operator } = event;
    const recordEvent = (what: string): void => this.#recordEvent(name, what);
    if (deploy) {
      const release = Object.assign(service.release(deploy), { retired: false }, behaviour && { behaviour });
      recordEvent(
        `the pipeline deploys ${deploy}${release.behaviour === 'healthy' ? '' : `, which ${release.behaviour}`}`,
      );
      service.deploy(deploy);
    } else if (fault) {
      recordEvent(`${fault === 'hang' ? 'hangs' : 'loses a dependency'}${event.for ? ` for ${event.for}` : ''}`);
      service.injectFault(fault, event.for ? parseDurationMs(event.for) : null);
    } else if (operator) {
      runOperatorCommand(this.platform, name, operator).catch((error: unknown) =>
        recordEvent(`the operator's ${operator} fails: ${formatError(error)}`),
      );
    } else if (event.agent) {
      proposeAction(this.platform, name, 'agent', event.agent).catch((error: unknown) =>
        recordEvent(`the agent fails: ${formatError(error)}`),
      );
    } else {
      recordEvent(Object.entries(rest).flat().join(': '));
    }
    if (log !== undefined) service.logs.push({ at: this.scheduler.now(), text: log });
    if (alarm) service.overrideAlarm(alarm === 'auto' ? null : alarm);
    if (retire) service.release(retire).retired = true;
    if (retag) service.release(retag).retagCount += 1;
    if (scale !== undefined) service.scale(scale);
    if (stop) service.stopInstance(stop);
    if (silence) service.setSilence(silence);
    if (weighted !== undefined) service.setWeighted(weighted);
    if (event.corrupt) this.cloud.corrupt(name, event.corrupt);
    if (event.protected !== undefined) this.cloud.protect(name, event.protected);
  }
}
