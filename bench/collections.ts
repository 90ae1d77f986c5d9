import assert from 'node:assert';

export const sumBy = <T>(items: readonly T[], getAmount: (item: T) => number): number =>
  items.reduce((total, item) => total + getAmount(item), 0);

/** Returns `items.at(index)`. Throws if there is no such item. */
export function getItemAt<T>(items: readonly T[], index: number): T {
  const item = items.at(index);
  assert(item !== undefined, `Index ${index} is out of range for ${items.length} items.`);
  return item;
}

/** Removes and returns the last item. Throws if `items` is empty. */
export const popItem = <T>(items: T[]): T => getItemAt(items.splice(-1), 0);
