// Tracks whether a confirmed release can still be deployed.

import type { ReleaseSnapshot } from '../model/observation.ts';
import type { ConfirmedRelease, ReleaseAvailability } from '../model/state.ts';
import { appendEvent, type ReconcileContext } from './context.ts';

/** An older gate stored the reference that the task reported, which may be `image@digest`. */
function findConfirmedDigest(confirmedImages: ConfirmedRelease['images'], image: string): string | undefined {
  return confirmedImages[image] ?? Object.entries(confirmedImages).find(([key]) => key.startsWith(`${image}@`))?.[1];
}

/** A tag whose confirmed or current digest is unknown counts as moved. */
export function getAvailability(
  { status, images }: ReleaseSnapshot,
  confirmedImages: ConfirmedRelease['images'],
): ReleaseAvailability {
  if (status !== 'active') return status;
  if (images.some(({ digest }) => digest === 'missing')) return 'image_gone';
  const hasMoved = images.some(
    ({ image, digest }) => !image.includes('@') && digest !== findConfirmedDigest(confirmedImages, image),
  );
  return hasMoved ? 'image_moved' : 'available';
}

/** Only a change of the last confirmed release is recorded: pipelines routinely deregister earlier ones. */
export function updateAvailability(context: ReconcileContext, snapshots: ReadonlyMap<string, ReleaseSnapshot>): void {
  for (const [index, confirmed] of context.state.confirmed.entries()) {
    const snapshot = snapshots.get(confirmed.release);
    if (!snapshot) continue;
    // A failed read is not evidence that a deleted image was pushed again.
    if (confirmed.availability === 'image_gone' && snapshot.images.some(({ digest }) => digest === 'unreadable'))
      continue;
    const availability = getAvailability(snapshot, confirmed.images);
    if (availability === confirmed.availability) continue;
    confirmed.availability = availability;
    if (index === 0) appendEvent(context, { type: 'standing', release: confirmed.release, standing: availability });
  }
}
