import type * as z from 'zod';
import { createInitialFleet, fleetSchema } from '../core/model/fleet.ts';
import { createInitialState, stateSchema } from '../core/model/state.ts';
import type { FleetContext, ServiceContext } from '../core/reconcile/context.ts';
import type { StateItem } from './ports.ts';

const INITIAL_STATE_TEXT = JSON.stringify(createInitialState());
const INITIAL_FLEET_TEXT = JSON.stringify(createInitialFleet());

/** Parsing puts the keys in the schema's order, so that equal states have equal text. */
export const serializeState = (schema: z.ZodType, state: object): string => JSON.stringify(schema.parse(state));

function differsFrom(storedText: string, schema: z.ZodType, state: object): boolean {
  // The first comparison skips schema parsing, and is sufficient for an unmodified state.
  return JSON.stringify(state) !== storedText && serializeState(schema, state) !== storedText;
}

export function hasServiceChanged({ events, state }: ServiceContext, item: StateItem | undefined): boolean {
  return events.length > 0 || differsFrom(item?.state ?? INITIAL_STATE_TEXT, stateSchema, state);
}

export function hasFleetChanged({ fleetEvents, fleet }: FleetContext, item: StateItem | undefined): boolean {
  return fleetEvents.length > 0 || differsFrom(item?.state ?? INITIAL_FLEET_TEXT, fleetSchema, fleet);
}
