// Creates a service's context from what is stored. The gate and triage both start here.

import { InvalidStoredDataError, parsePolicy } from '../core/model/deserialize.ts';
import type { FleetState } from '../core/model/fleet.ts';
import type { Policy } from '../core/model/policy.ts';
import type { Settings } from '../core/model/settings.ts';
import type { ServiceState } from '../core/model/state.ts';
import type { ReconcileContext, ServiceContext } from '../core/reconcile/context.ts';
import { applyPolicy, removePolicy, setObservationError } from '../core/reconcile/policy-lifecycle.ts';

/** A service's policy; why it is invalid; or `undefined` if it has none. */
export type PolicyRead = Policy | InvalidStoredDataError | undefined;

export function readPolicy(service: string, text: string | undefined): PolicyRead {
  try {
    return text === undefined ? undefined : parsePolicy(service, text);
  } catch (error) {
    if (error instanceof InvalidStoredDataError) return error;
    throw error;
  }
}

export function isPolicy(read: PolicyRead): read is Policy {
  return read !== undefined && !(read instanceof InvalidStoredDataError);
}

export interface ContextInput {
  readonly service: string;
  readonly now: number;
  readonly seq: number;
  readonly state: ServiceState;
  readonly fleet: FleetState;
  readonly policy: PolicyRead;
  readonly settings: Settings;
}

export function createContext({ service, now, seq, state, fleet, policy, settings }: ContextInput): ServiceContext {
  const context: ServiceContext = {
    service,
    now,
    seq,
    state,
    fleet,
    internalNames: settings.internalNames,
    events: [],
    fleetEvents: [],
  };
  if (isPolicy(policy)) applyPolicy(Object.assign(context, { policy, storm: settings.storm }));
  else if (policy) setObservationError(context, policy.message);
  else removePolicy(context);
  return context;
}

export function hasPolicy(context: ServiceContext): context is ReconcileContext {
  return context.policy !== undefined;
}
