// The inputs of the checks. Each is read lazily, so a failed read affects only the checks that use it.

import type { Addresses } from '../core/model/addresses.ts';
import { parseState } from '../core/model/deserialize.ts';
import type { BaseObservation, ReleaseSnapshot } from '../core/model/observation.ts';
import { getTarget, type Policy } from '../core/model/policy.ts';
import { createInitialState, type ServiceState } from '../core/model/state.ts';
import type { ObserverPorts, Store } from '../healing/ports.ts';
import type { Statement } from './iam-policy.ts';
import type { Inspection } from './inspection.ts';

export interface DoctorPorts extends ObserverPorts {
  readonly store: Pick<Store, 'read' | 'list' | 'readExecutionResult' | 'readRecords'>;
  readonly inspection: Inspection;
}

export interface GateFacts extends DoctorPorts {
  readonly addresses: Addresses;
  /** The JSON text of each policy to check, by service name. */
  listPolicyTexts(): Promise<Map<string, string>>;
}

export interface ServiceFacts extends DoctorPorts {
  readonly policy: Policy;
  getObservation(): Promise<BaseObservation>;
  getState(): Promise<ServiceState>;
  getRelease(release: string): Promise<ReleaseSnapshot>;
  getExecutorStatements(): Promise<Statement[] | undefined>;
}

export function memoizeAsync<Value>(read: () => Promise<Value>): () => Promise<Value> {
  let value: Promise<Value> | undefined;
  return () => (value ??= read());
}

export function createServiceFacts(
  ports: DoctorPorts,
  policy: Policy,
  getObservation: ServiceFacts['getObservation'],
): ServiceFacts {
  const target = getTarget(policy);
  const releases = new Map<string, Promise<ReleaseSnapshot>>();
  return {
    ...ports,
    policy,
    getObservation,
    getState: memoizeAsync(async () => {
      const state = parseState(policy.name, (await ports.store.read(policy.name))?.state);
      // Releases confirmed for a former target do not apply to the current one.
      return state.policy?.target === JSON.stringify(target) ? state : { ...createInitialState(), pause: state.pause };
    }),
    getRelease: (release) =>
      releases.getOrInsertComputed(release, () => ports.targets.describeRelease(target, release)),
    getExecutorStatements: memoizeAsync(() => ports.inspection.listRoleStatements(policy.executorRole)),
  };
}
