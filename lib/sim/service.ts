// One simulated target and its alarm. Independent of the gate's logic.

import { HOUR_MS, MINUTE_MS, parseDurationMs, SECOND_MS } from '../common/duration.ts';
import type {
  AlarmSnapshot,
  AlarmValue,
  InstanceFailure,
  ReleaseSnapshot,
  TargetSnapshot,
} from '../core/model/observation.ts';
import type { ChangeEvent } from '../healing/queue-messages.ts';
import type { Target } from '../targets/definitions.ts';
import { TARGET_SIMULATORS } from '../targets/simulators.ts';
import type { SimulatedTarget } from '../targets/types.ts';
import { type DeploymentAuthor, type DeploymentRecord, GroundTruth } from './ground-truth.ts';
import type { ReleaseBehavior, ScenarioEvent, ServiceSpec } from './scenario.ts';
import { RANK, type Scheduler } from './scheduler.ts';

const CRASH_INTERVAL_MS = 20 * SECOND_MS;
const STALE_READ_WINDOW_MS = 10 * SECOND_MS;
const CIRCUIT_BREAKER_EXIT_COUNT = 3;

interface Release {
  behaviour: ReleaseBehavior;
  retired: boolean;
  /** The number of times that the image tag has been moved. */
  retagCount: number;
}

interface Deployment extends DeploymentRecord {
  readonly id: string;
  readonly digest: string;
  rolledOut: boolean;
}

export interface SimulationContext {
  readonly scheduler: Scheduler;
  emitChangeEvent(event: ChangeEvent): void;
  /** Whether the current read returns the state before a recent change. */
  isStaleRead(): boolean;
  /** Adds an entry to the timeline of `healgate simulate`. */
  recordEvent(service: string, description: string): void;
}

export class SimulatedService {
  readonly releases = new Map<string, Release>();
  readonly logs: { at: number; text: string }[] = [];
  readonly truth = new GroundTruth();
  deployment: Deployment;
  silence: NonNullable<ScenarioEvent['silence']> = 'none';
  desired: number;
  healthy = true;

  #previousSnapshot: TargetSnapshot | undefined;
  #previousAlarmSnapshot: AlarmSnapshot | undefined;
  #behavior: ReleaseBehavior = 'healthy';
  #lastRolledOut: string;
  #deploymentCount = 0;
  #stopCount = 0;
  #instanceFailures: InstanceFailure[] = [];
  #weighted = false;
  #faults: { kind: 'hang' | 'dependency'; at: number }[] = [];
  #unhealthySince = 0;
  #pastUnhealthyMs = 0;
  #alarmFromHealth: AlarmValue = 'OK';
  #alarmOverride: AlarmValue | null = null;
  #alarm: { value: AlarmValue; since: number };

  readonly name: string;
  readonly spec: ServiceSpec;
  readonly model: SimulatedTarget<Target>;
  readonly #context: SimulationContext;
  readonly #alarmLagMs: number;

  constructor(name: string, spec: ServiceSpec, context: SimulationContext) {
    this.name = name;
    this.spec = spec;
    this.#context = context;
    this.#alarmLagMs = parseDurationMs(spec.alarmLag);
    this.model = TARGET_SIMULATORS[spec.kind].createSimulatedTarget(name, spec);
    this.desired = this.model.instances?.count ?? 1;
    this.deployment = { ...this.#createDeployment(spec.release, 'initial'), rolledOut: true };
    this.#lastRolledOut = spec.release;
    this.#alarm = { value: 'OK', since: this.#now };
    this.#recordSnapshot();
  }

  get alarmName(): string {
    return `${this.name}-errors`;
  }

  get rolloutMs(): number {
    return parseDurationMs(this.spec.rollout ?? this.model.defaultRollout);
  }

  get unhealthyMs(): number {
    return this.#pastUnhealthyMs + (this.healthy ? 0 : this.#now - this.#unhealthySince);
  }

  get #now(): number {
    return this.#context.scheduler.now();
  }

  #scheduleAfter(delayMs: number, run: () => void): void {
    this.#context.scheduler.at(this.#now + delayMs, RANK.service, run);
  }

  release(name: string): Release {
    return this.releases.getOrInsert(name, { behaviour: 'healthy', retired: false, retagCount: 0 });
  }

  #getDigest(release: string): string {
    return `sha256:${release}-${this.release(release).retagCount}`;
  }

  #createDeployment(release: string, author: DeploymentAuthor): Deployment {
    const id = `${this.name}/${++this.#deploymentCount}`;
    const { behaviour } = this.release(release);
    return { id, release, author, behaviour, at: this.#now, digest: this.#getDigest(release), rolledOut: false };
  }

  deploy(release: string, author: DeploymentAuthor = 'pipeline'): void {
    const deployment = this.#createDeployment(release, author);
    const { behaviour } = deployment;
    this.#previousSnapshot = this.getSnapshot();
    this.deployment = deployment;
    this.#recordSnapshot();
    // Without instances, a release that crashes fails its invocations.
    if (behaviour === 'crashes' && this.model.instances) {
      this.#behavior = behaviour;
      this.#updateHealth();
      this.#scheduleCrash(deployment, 1);
      return;
    }
    this.#scheduleAfter(this.rolloutMs, () => {
      if (this.deployment !== deployment) return;
      deployment.rolledOut = true;
      this.#recordSnapshot();
      this.#lastRolledOut = release;
      this.#behavior = behaviour;
      this.#faults = this.#faults.filter((fault) => fault.kind !== 'hang' || fault.at > deployment.at);
      this.#updateHealth();
    });
  }

  #scheduleCrash(deployment: Deployment, exitCount: number): void {
    this.#scheduleAfter(CRASH_INTERVAL_MS, () => {
      if (this.deployment !== deployment) return;
      if (this.desired > 0) this.stopInstance('exit-1');
      if (
        this.spec.circuitBreaker &&
        exitCount >= CIRCUIT_BREAKER_EXIT_COUNT &&
        deployment.release !== this.#lastRolledOut
      ) {
        this.#context.recordEvent(this.name, `ECS's circuit breaker goes back to ${this.#lastRolledOut}`);
        this.deploy(this.#lastRolledOut, 'circuit-breaker');
      }
      this.#scheduleCrash(deployment, exitCount + 1);
    });
  }

  stopInstance(reason: NonNullable<ScenarioEvent['stop']>): void {
    if (!this.model.instances) return;
    const task = { id: `task-${++this.#stopCount}`, release: this.deployment.release, at: this.#now };
    const cause = this.model.instances.failureCauses[reason];
    if (cause) {
      this.#instanceFailures = [...this.listInstanceFailures(), { ...task, cause }];
      this.truth.taskFailureTimes.push(this.#now);
    }
    this.#context.emitChangeEvent({ target: this.model.target });
  }

  injectFault(kind: 'hang' | 'dependency', durationMs: number | null): void {
    const fault = { kind, at: this.#now };
    this.#faults.push(fault);
    this.#updateHealth();
    if (durationMs === null) return;
    this.#scheduleAfter(durationMs, () => {
      this.#faults = this.#faults.filter((other) => other !== fault);
      this.#updateHealth();
    });
  }

  scale(desired: number): void {
    if (!this.model.instances) return;
    if (desired < this.desired) this.stopInstance('scale-in');
    this.desired = desired;
    this.#recordSnapshot();
    this.#updateHealth();
  }

  /** Changing an alias's weights gives it a new `RevisionId`. */
  setWeighted(weighted: boolean): void {
    if (!this.model.supportsWeights) return;
    this.#weighted = weighted;
    this.deploy(this.deployment.release, 'weights');
  }

  overrideAlarm(value: AlarmValue | null): void {
    this.#alarmOverride = value;
    this.#updateAlarm();
    this.#recordSnapshot();
  }

  setSilence(silence: SimulatedService['silence']): void {
    this.silence = silence;
    this.#recordSnapshot();
  }

  #updateHealth(): void {
    const healthy = this.desired === 0 || (this.#behavior === 'healthy' && this.#faults.length === 0);
    if (healthy === this.healthy) return;
    this.#pastUnhealthyMs = this.unhealthyMs;
    this.#unhealthySince = this.#now;
    this.healthy = healthy;
    this.#recordSnapshot();
    this.#context.recordEvent(this.name, healthy ? 'is healthy again' : 'starts failing');
    this.#scheduleAfter(this.#alarmLagMs, () => {
      this.#alarmFromHealth = healthy ? 'OK' : 'ALARM';
      this.#updateAlarm();
    });
  }

  #updateAlarm(): void {
    const value = this.#alarmOverride ?? this.#alarmFromHealth;
    if (value === this.#alarm.value || !this.spec.alarm) return;
    this.#previousAlarmSnapshot = this.getAlarmSnapshot();
    this.#alarm = { value, since: this.#now };
    this.#recordSnapshot();
    this.#context.emitChangeEvent({ alarm: this.alarmName });
  }

  #recordSnapshot(): void {
    this.truth.recordSnapshot(this.#now, {
      deployment: this.deployment,
      rolledOut: this.deployment.rolledOut,
      healthy: this.healthy,
      alarm: this.#alarm.value,
      alarmOverride: this.#alarmOverride,
      silenced: this.silence !== 'none',
      weighted: this.#weighted,
      desiredCount: this.desired,
    });
  }

  read(): TargetSnapshot {
    return (
      (this.#now - this.deployment.at < STALE_READ_WINDOW_MS &&
        this.#context.isStaleRead() &&
        this.#previousSnapshot) ||
      this.getSnapshot()
    );
  }

  readAlarm(): AlarmSnapshot {
    return (
      (this.#now - this.#alarm.since < STALE_READ_WINDOW_MS &&
        this.#context.isStaleRead() &&
        this.#previousAlarmSnapshot) ||
      this.getAlarmSnapshot()
    );
  }

  getSnapshot(): TargetSnapshot {
    const { id, release, rolledOut } = this.deployment;
    return {
      release,
      deployment: id,
      createdAt: null,
      desired: this.desired,
      running: rolledOut ? this.desired : 0,
      runningOld: rolledOut ? 0 : this.desired,
      ...this.model.describeRollout(this.deployment, this.#weighted),
    };
  }

  getAlarmSnapshot(): AlarmSnapshot {
    const { alarmName: name, silence } = this;
    const { value, since } = this.#alarm;
    return {
      name,
      value,
      since,
      // `alarmLag` is modeled as that many 1-minute periods.
      onset: value === 'ALARM' ? since - Math.max(0, this.#alarmLagMs - MINUTE_MS) : since,
      window: this.#alarmLagMs,
      actionsEnabled: silence !== 'disabled',
      suppressed: silence === 'suppressed',
    };
  }

  /** ECS retains a stopped task for about an hour. */
  listInstanceFailures(): InstanceFailure[] {
    return this.#instanceFailures.filter(({ at }) => this.#now - at < HOUR_MS);
  }

  describeRelease(name: string): ReleaseSnapshot {
    return this.model.describeRelease(name, this.release(name).retired, this.#getDigest(name));
  }
}
