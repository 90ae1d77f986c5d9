type Source<Batch> = () => AsyncGenerator<Batch>;

/** Requests the first batch immediately. A rejection is deferred until the generator is consumed. */
function prefetchFirstBatch<Batch>(source: Source<Batch>): AsyncGenerator<Batch> {
  const batches = source();
  const first = batches.next();
  first.catch(() => {});
  return (async function* () {
    const { done, value } = await first;
    if (done) return;
    yield value;
    yield* batches;
  })();
}

/**
 * Returns a function that opens a source by index. On sequential access, it prefetches the first batch of the next
 * `prefetchCount` sources. Reading a single source prefetches nothing.
 */
export function createReadAhead<Batch>(
  sources: readonly Source<Batch>[],
  prefetchCount: number,
): (index: number) => AsyncGenerator<Batch> {
  const prefetched = new Map<Source<Batch>, AsyncGenerator<Batch>>();
  let nextIndex: number | undefined;
  return async function* (index) {
    for (const source of sources.slice(index, index + 1 + (index === nextIndex ? prefetchCount : 0)))
      prefetched.getOrInsertComputed(source, prefetchFirstBatch);
    nextIndex = index + 1;
    const source = sources[index] as Source<Batch>;
    const batches = prefetched.get(source) ?? [];
    prefetched.delete(source);
    yield* batches;
  };
}
