// Records the failed reads that do not stop healing.

import type { Observation } from '../model/observation.ts';
import { secondaryReadSchema } from '../model/state.ts';
import { appendEvent, type ReconcileContext } from './context.ts';

/** A read is recorded when it starts to fail, and again only after an observation in which it did not fail. */
export function updateFailedReads(context: ReconcileContext, { releases, muteUnknown = [] }: Observation): void {
  // A base observation makes no secondary read.
  if (!releases) return;
  const { state } = context;
  const images = [...releases.values()].flatMap((release) => release.images);
  const resourcesByRead = {
    mute_rules: muteUnknown,
    images: images.flatMap(({ image, digest }) => (digest === 'unreadable' ? image : [])),
  };
  const failedReads = secondaryReadSchema.options.filter((read) => resourcesByRead[read].length > 0);
  for (const read of failedReads) {
    if (!state.failedReads?.includes(read))
      appendEvent(context, { type: 'read_failed', read, resources: [...new Set(resourcesByRead[read])].sort() });
  }
  if (failedReads.length > 0) state.failedReads = failedReads;
  else delete state.failedReads;
}
