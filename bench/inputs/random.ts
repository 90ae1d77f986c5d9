import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { getItemAt } from '../collections.ts';

export interface Random {
  /** Both bounds are inclusive. */
  sampleInteger(min: number, max: number): number;
  sampleItem<T>(items: readonly T[]): T;
}

export function createRandom(seed: number): Random {
  const generator = xoroshiro128plus(seed);
  generator.jump();
  const sampleInteger = (min: number, max: number) => uniformInt(generator, min, max);
  return { sampleInteger, sampleItem: (items) => getItemAt(items, sampleInteger(0, items.length - 1)) };
}
