import { expect, it } from 'vitest';
import { createReadAhead } from '../../lib/audit/read-ahead.ts';

function createReader(failingIndex?) {
  const fetched = [];
  const createSource = (index) =>
    async function* () {
      if (index === failingIndex) throw new Error(`source ${index} failed`);
      for (const batch of index === 2 ? [] : [`${index}a`, `${index}b`]) {
        fetched.push(batch);
        yield batch;
      }
    };
  const openSource = createReadAhead([0, 1, 2, 3, 4].map(createSource), 2);
  const readSource = async (index) => {
    const batches = [];
    for await (const batch of openSource(index)) batches.push(batch);
    return batches;
  };
  return { fetched, readSource };
}

it('createReadAhead fetches and yields each batch once, and can reopen a source', async () => {
  const { fetched, readSource } = createReader();
  const all = [];
  for (const index of [0, 1, 2, 3, 4]) all.push(await readSource(index));
  expect(all).toEqual([['0a', '0b'], ['1a', '1b'], [], ['3a', '3b'], ['4a', '4b']]);
  expect(fetched.toSorted()).toEqual(all.flat());
  expect(await readSource(3)).toEqual(['3a', '3b']);
});

it('createReadAhead prefetches only first batches, up to prefetchCount, on sequential access', async () => {
  const { fetched, readSource } = createReader();
  await readSource(0);
  expect(fetched).toEqual(['0a', '0b']);
  await readSource(1);
  expect(fetched.slice(2)).toEqual(['1a', '3a', '1b']);
});

it('createReadAhead defers a prefetch error until that source is read', async () => {
  const { readSource } = createReader(3);
  for (const index of [0, 1, 2]) await readSource(index);
  await new Promise((resolve) => setImmediate(resolve));
  await expect(readSource(3)).rejects.toThrow('source 3 failed');
});
