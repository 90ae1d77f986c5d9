// Parses listed state items. An invalid item yields an error value, and does not affect the others.

import { InvalidStoredDataError, parseState } from '../core/model/deserialize.ts';
import { FLEET } from '../core/model/resource-names.ts';
import type { ServiceState } from '../core/model/state.ts';
import type { InvalidItem, StateItem } from './ports.ts';

export function isValidItem(item: StateItem | InvalidItem): item is StateItem {
  return !('error' in item);
}

export function parseServiceItem(item: StateItem | InvalidItem): ServiceState | Error {
  try {
    return isValidItem(item) ? parseState(item.name, item.state) : item.error;
  } catch (error) {
    if (error instanceof InvalidStoredDataError) return error;
    throw error;
  }
}

export function parseServiceItems(
  items: readonly (StateItem | InvalidItem)[],
  parse: typeof parseServiceItem = parseServiceItem,
): Map<string, ServiceState | Error> {
  return new Map(items.filter(({ name }) => name !== FLEET).map((item) => [item.name, parse(item)]));
}

/** Throws if the fleet's own item is invalid. */
export function findFleetItem(items: readonly (StateItem | InvalidItem)[]): StateItem | undefined {
  const item = items.find(({ name }) => name === FLEET);
  if (item && !isValidItem(item)) throw item.error;
  return item;
}

export function hasBacklog(item: StateItem | undefined): boolean {
  return item !== undefined && (item.archived < item.seq || item.unsent.length > 0);
}
