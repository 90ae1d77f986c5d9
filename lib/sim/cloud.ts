// The simulated AWS account: in-memory implementations of the ports.

import type { ActionRequest } from '../core/model/action-request.ts';
import type { Notice } from '../core/model/notice.ts';
import type { ExecutionResult } from '../core/model/observation.ts';
import { type Policy, policySchema } from '../core/model/policy.ts';
import type { Action } from '../core/model/proposal.ts';
import { roleSchema, type Settings } from '../core/model/settings.ts';
import type { Actuator, Alarms, LogReader, Model, Notifier, Policies, Targets } from '../healing/ports.ts';
import type { Target } from '../targets/definitions.ts';
import { TARGET_SIMULATORS } from '../targets/simulators.ts';
import { MemoryArchive } from './archive.ts';
import { getRoleArn } from './identities.ts';
import type { Scenario } from './scenario.ts';
import { SimulatedService, type SimulationContext } from './service.ts';
import { MemoryStore } from './store.ts';

/** A call that the cloud received from the executor. */
export interface ActionCall {
  readonly at: number;
  readonly service: string;
  readonly action: Action;
  readonly target: string;
}

/** An `ActionCall` with the fields that the invariant checks need. */
export interface RecordedCall extends ActionCall {
  readonly decisionId: string;
  /** Whether the decision's record was in the table at the time of the call. */
  readonly recorded: boolean;
}

/** `at` is the time of delivery. Every delivery of one notice has the same `createdAt`. */
export interface DeliveredNotice extends Notice {
  readonly createdAt: number;
}

function buildPolicy({ name, spec, alarmName, model }: SimulatedService): Policy {
  const { kind, ...address } = model.target;
  const alarms = spec.alarm ? [alarmName] : [];
  const logGroups = [`/simulated/${name}`];
  const executorRole = `executor-of-${name}`;
  return policySchema.parse({ v: 1, name, [kind]: address, alarms, logGroups, executorRole, ...spec.policy });
}

export class Cloud {
  readonly services = new Map<string, SimulatedService>();
  readonly parameters = new Map<string, string>();
  readonly store = new MemoryStore();
  readonly archive = new MemoryArchive();
  readonly recordedCalls: RecordedCall[] = [];
  readonly notices: DeliveredNotice[] = [];
  settings: string | undefined;

  readonly #servicesByAlarm = new Map<string, SimulatedService>();
  readonly #context: SimulationContext;

  constructor({ services, storm, internalNames }: Scenario, context: SimulationContext) {
    this.#context = context;
    const proposers = Object.fromEntries(
      roleSchema.options.map((role) => [role, { role, principal: getRoleArn(role) }]),
    );
    this.settings = JSON.stringify({ v: 1, storm, internalNames, proposers } satisfies Settings);
    for (const [name, spec] of Object.entries(services)) {
      const service = new SimulatedService(name, spec, context);
      this.services.set(name, service);
      this.#servicesByAlarm.set(service.alarmName, service);
      this.protect(name, true);
    }
  }

  service(name: string): SimulatedService {
    const service = this.services.get(name);
    if (!service) throw new Error(`the simulated cloud has no service ${name}`);
    return service;
  }

  protect(name: string, isProtected: boolean): void {
    if (isProtected) this.parameters.set(name, JSON.stringify(buildPolicy(this.service(name))));
    else this.parameters.delete(name);
  }

  corrupt(name: string, resource: 'policy' | 'state'): void {
    const item = this.store.items.get(name);
    if (resource === 'policy') this.parameters.set(name, '{');
    else if (item) this.store.items.set(name, { ...item, version: item.version + 1, state: '{' });
  }

  #getServiceByTarget(target: Target): SimulatedService {
    return this.service(TARGET_SIMULATORS[target.kind].getServiceName(target));
  }

  readonly policies: Policies = {
    getSettings: async () => this.settings,
    get: async (name) => this.parameters.get(name),
    list: async () => new Map(this.parameters),
  };

  readonly targets: Targets = {
    describe: async (targets) => targets.map((target) => this.#getServiceByTarget(target).read()),
    listInstanceFailures: async (target) => this.#getServiceByTarget(target).listInstanceFailures(),
    describeRelease: async (target, release) => this.#getServiceByTarget(target).describeRelease(release),
    getSoakEvidence: async (target) => {
      const { spec, model, deployment } = this.#getServiceByTarget(target);
      const invoked = model.hasTraffic || deployment.release === spec.release;
      return { invoked, images: { [deployment.release]: deployment.digest } };
    },
  };

  readonly alarms: Alarms = {
    describe: async (names) => names.flatMap((name) => this.#servicesByAlarm.get(name)?.readAlarm() ?? []),
    listMuted: async (names) => ({
      muted: names.filter((name) => this.#servicesByAlarm.get(name)?.silence === 'muted'),
      errors: new Map(),
    }),
  };

  readonly logs: LogReader = async ({ name, logGroups: [source = ''] }, since) =>
    this.service(name)
      .logs.filter(({ at }) => at >= since)
      .map(({ text }) => ({ source, text }))
      .reverse();

  /** Tests and commands may replace this. */
  model: Model = () => Promise.reject(new Error('the simulator has no model'));

  readonly notifier: Notifier = {
    send: async (notice) => {
      this.notices.push({ ...notice, createdAt: notice.at, at: this.#context.scheduler.now() });
    },
  };

  get calls(): ActionCall[] {
    return this.recordedCalls.map(({ decisionId: _order, recorded: _recorded, ...call }) => call);
  }

  actuator({ id, target, action, release, replaces }: ActionRequest): Actuator {
    const service = this.#getServiceByTarget(target);
    return {
      describe: async () => service.read(),
      send: async (): Promise<ExecutionResult> => {
        // As on AWS: an alias is changed by compare-and-swap, and an ECS restart keeps whatever release it finds.
        if (service.model.usesCompareAndSwap && service.deployment.id !== replaces)
          return { result: 'refused', detail: 'stale RevisionId' };
        if (action === 'rollback' && service.release(release).retired)
          return { result: 'refused', detail: `${release} is retired` };
        const nextRelease = action === 'restart' ? service.deployment.release : release;
        const call = { at: this.#context.scheduler.now(), service: service.name, action, target: nextRelease };
        const recorded =
          this.store.chains.get(service.name)?.some(({ line }) => line.includes(`"id":"${id}"`)) ?? false;
        this.recordedCalls.push({ ...call, decisionId: id, recorded });
        service.deploy(nextRelease, 'gate');
        return { result: 'sent', detail: service.deployment.id };
      },
    };
  }
}
