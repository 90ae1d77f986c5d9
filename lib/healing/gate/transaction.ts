// The gate's transactions: read the state, observe the service, apply the request, and commit all of it together.

import { ApiError } from '../../core/model/api-error.ts';
import { parseFleet, parseSettings, parseState } from '../../core/model/deserialize.ts';
import type { Observation } from '../../core/model/observation.ts';
import { FLEET } from '../../core/model/resource-names.ts';
import { applyObservation } from '../../core/reconcile/apply-observation.ts';
import type { FleetContext, ReconcileContext, ServiceContext } from '../../core/reconcile/context.ts';
import {
  applyDecision,
  evaluateProposal,
  type ProposalInput,
  type SubmitResult,
} from '../../core/reconcile/proposals.ts';
import { hasServiceChanged } from '../change-detection.ts';
import { createContext, hasPolicy, readPolicy } from '../create-context.ts';
import { observeServiceDetails } from '../observe.ts';
import type { GatePorts } from '../ports.ts';
import { type ReadSet, runTransaction } from './commit.ts';

export interface ObservationResult {
  /** The context, if the service's policy is valid and its target and alarms exist. */
  readonly actionableContext: ReconcileContext | null;
  /** `null` if it was not applied, as when the state already holds a newer one. */
  readonly observation: Observation | null;
}

async function readContext(ports: GatePorts, service: string): Promise<{ context: ServiceContext; readSet: ReadSet }> {
  const [policy, settings, item, fleetItem] = await Promise.all([
    ports.policies.get(service),
    ports.policies.getSettings(),
    ports.store.read(service),
    ports.store.read(FLEET),
  ]);
  const context = createContext({
    service,
    now: ports.clock.now(),
    seq: item?.seq ?? 0,
    state: parseState(service, item?.state),
    fleet: parseFleet(fleetItem?.state),
    policy: readPolicy(service, policy),
    settings: parseSettings(settings),
  });
  return { context, readSet: { item, fleetItem } };
}

async function refreshContext(
  ports: GatePorts,
  stored: ServiceContext,
  overrides: Partial<Observation> = {},
): Promise<ObservationResult & { context: ServiceContext }> {
  if (!hasPolicy(stored)) return { context: stored, actionableContext: null, observation: null };
  const observation = { ...(await observeServiceDetails(ports, stored.policy, stored.state)), ...overrides };
  const context = { ...stored, now: ports.clock.now() };
  const isApplied = applyObservation(context, observation);
  const actionableContext = context.state.live && !context.state.observationError ? context : null;
  return { context, actionableContext, observation: isApplied ? observation : null };
}

/** Only in a transaction that writes anyway, so that an unchanged service causes no write. */
function updateObservedAt(context: ServiceContext, { observation }: ObservationResult, { item }: ReadSet): void {
  if (observation && hasServiceChanged(context, item)) context.state.observedAt = observation.at;
}

export function requireKnown({ state, service }: ServiceContext): void {
  if (!state.policy && !state.observationError) throw new ApiError('unknown', `${service} is not a protected service`);
}

export function requireActionable(
  context: ServiceContext,
  actionableContext: ReconcileContext | null,
): ReconcileContext {
  requireKnown(context);
  if (actionableContext) return actionableContext;
  const cause = context.state.observationError?.cause ?? 'the gate has not seen its target yet';
  throw new ApiError('refused', `no action is possible: ${cause}`);
}

/** The service's current state, uncommitted. It has no soak evidence, so it shows no release as confirmed early. */
export async function previewServiceState(ports: GatePorts, service: string): Promise<ServiceContext> {
  const { context } = await readContext(ports, service);
  return (await refreshContext(ports, context, { soakEvidence: undefined })).context;
}

/**
 * Decides on a proposal whose proposer must not advance an incident, not even by its timing.
 * The rules see fresh facts, but the gate commits those facts only if the action is allowed.
 */
export function evaluateTaintedProposal(
  ports: GatePorts,
  service: string,
  input: ProposalInput | undefined,
  beforeDecision: (context: ReconcileContext, incidentId: string | undefined) => void = () => {},
): Promise<SubmitResult | undefined> {
  return runTransaction(ports, async () => {
    const { context: stored, readSet } = await readContext(ports, service);
    const { context: refreshed, ...observed } = await refreshContext(ports, structuredClone(stored));
    const fresh = requireActionable(refreshed, observed.actionableContext);
    const evaluation = input && evaluateProposal(fresh, input);
    const context = evaluation?.decision === 'allow' ? fresh : { ...fresh, ...stored, now: fresh.now };
    const incidentId = fresh.state.incident?.id;
    beforeDecision(context, incidentId);
    const result = evaluation && applyDecision(context, evaluation, incidentId);
    if (context === fresh) updateObservedAt(context, observed, readSet);
    return { result, context, readSet };
  });
}

export function reconcileService<Result>(
  ports: GatePorts,
  service: string,
  update: (context: ServiceContext, observed: ObservationResult) => Result,
  overrides: Partial<Observation> = {},
): Promise<Result> {
  return runTransaction(ports, async () => {
    const { context: stored, readSet } = await readContext(ports, service);
    const { context, ...observed } = await refreshContext(ports, stored, overrides);
    const result = update(context, observed);
    updateObservedAt(context, observed, readSet);
    return { result, context, readSet };
  });
}

/** Does not observe, so it works while the target cannot be read. */
export function updateServiceState<Result>(
  ports: GatePorts,
  service: string,
  update: (context: ServiceContext) => Result,
): Promise<Result> {
  return runTransaction(ports, async () => {
    const { context, readSet } = await readContext(ports, service);
    return { result: update(context), context, readSet };
  });
}

export function updateFleetState<Result>(
  ports: GatePorts,
  update: (context: FleetContext, seq: number) => Result | Promise<Result>,
): Promise<Result> {
  return runTransaction(ports, async () => {
    const fleetItem = await ports.store.read(FLEET);
    const context: FleetContext = { now: ports.clock.now(), fleet: parseFleet(fleetItem?.state), fleetEvents: [] };
    return { result: await update(context, fleetItem?.seq ?? 0), context, readSet: { fleetItem } };
  });
}
