import type { ObserverPorts, Store } from '../healing/ports.ts';
import { createTargetsPort } from '../targets/adapters.ts';
import { createCloudWatchAlarms } from './alarms.ts';
import { systemClock } from './clock.ts';
import { getRequiredEnv } from './environment.ts';
import { createJsonLogger } from './logger.ts';
import { createSsmPolicies } from './policies.ts';
import { createDynamoStore } from './store.ts';

/** The ports that triage and the gate share. */
export function createObserverPorts(name: string): ObserverPorts & { readonly store: Store } {
  return {
    clock: systemClock,
    log: createJsonLogger(name),
    policies: createSsmPolicies(),
    store: createDynamoStore(getRequiredEnv('TABLE')),
    targets: createTargetsPort(),
    alarms: createCloudWatchAlarms(),
  };
}
