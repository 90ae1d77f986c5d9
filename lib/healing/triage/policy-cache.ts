// What a warm triage container caches, so that a sweep parses only what has changed.

import { parseSettings, parseState } from '../../core/model/deserialize.ts';
import type { FleetState } from '../../core/model/fleet.ts';
import type { BaseObservation, DeploymentSighting } from '../../core/model/observation.ts';
import { nameSchema, type Policy } from '../../core/model/policy.ts';
import type { Settings } from '../../core/model/settings.ts';
import type { ServiceState } from '../../core/model/state.ts';
import type { ServiceContext } from '../../core/reconcile/context.ts';
import { createContext, isPolicy, type PolicyRead, readPolicy } from '../create-context.ts';
import { isValidItem, parseServiceItem } from '../items.ts';
import type { InvalidItem, StateItem, TriagePorts } from '../ports.ts';

export interface PolicyCache {
  readonly at: number;
  readonly settings: Settings;
  readonly policies: ReadonlyMap<string, PolicyRead>;
  /** Unmodified states, with the text that each was parsed from. */
  readonly states: Map<string, { readonly text: string | undefined; readonly state: ServiceState }>;
  /** By service, the last sighting of the deployment that its stored state has as live. */
  readonly sightings: Map<string, DeploymentSighting>;
}

export async function refreshCache(
  { clock, policies }: TriagePorts,
  previousCache: PolicyCache | undefined,
): Promise<PolicyCache> {
  const at = clock.now();
  const [settingsText, texts] = await Promise.all([policies.getSettings(), policies.list()]);
  const validEntries = [...texts].filter(
    ([name]) => previousCache?.policies.has(name) || nameSchema.safeParse(name).success,
  );
  return {
    at,
    settings: parseSettings(settingsText),
    policies: new Map(validEntries.map(([name, text]) => [name, readPolicy(name, text)])),
    states: previousCache?.states ?? new Map(),
    sightings: previousCache?.sightings ?? new Map(),
  };
}

export function getValidPolicies(cache: PolicyCache): Policy[] {
  return [...cache.policies.values()].filter(isPolicy);
}

/** The caller must not modify the result. */
export function getCachedState({ states }: PolicyCache, item: StateItem | InvalidItem): ServiceState | Error {
  if (!isValidItem(item)) return item.error;
  const cached = states.get(item.name);
  if (cached && cached.text === item.state) return cached.state;
  const state = parseServiceItem(item);
  if (!(state instanceof Error)) states.set(item.name, { text: item.state, state });
  return state;
}

/** The caller may modify the state, so it leaves the cache until the caller puts it back. */
function takeState({ states }: PolicyCache, service: string, text: string | undefined): ServiceState {
  const cached = states.get(service);
  states.delete(service);
  return cached && cached.text === text ? cached.state : parseState(service, text);
}

export function createCachedContext(
  now: number,
  cache: PolicyCache,
  service: string,
  item: StateItem | undefined,
  fleet: FleetState,
): ServiceContext {
  return createContext({
    service,
    now,
    seq: item?.seq ?? 0,
    state: takeState(cache, service, item?.state),
    fleet: { ...fleet },
    policy: cache.policies.get(service),
    settings: cache.settings,
  });
}

/** Call before the dry run, while `state.live` is the stored one. */
export function recordSighting(
  { sightings }: PolicyCache,
  { service, state }: ServiceContext,
  { at, target }: BaseObservation,
): void {
  if (target && target.deployment === state.live?.deployment)
    sightings.set(service, { deployment: target.deployment, at });
}
