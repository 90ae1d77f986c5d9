// Tells an arrival from a rollback or a revert, and revokes what the latter two undo.

import { isLaterRevision } from '../model/revisions.ts';
import type { LiveRelease, ServiceState } from '../model/state.ts';
import { appendEvent, type ServiceContext } from './context.ts';

const MAX_RECENT_RELEASE_COUNT = 50;
const MAX_ROLLED_BACK_COUNT = 10;

/** Removes the confirmation of `releases`, and ends their soak. Returns those that were confirmed. */
export function revokeReleases(state: ServiceState, releases: readonly string[]): string[] {
  const revoked = state.confirmed.map(({ release }) => release).filter((release) => releases.includes(release));
  state.confirmed = state.confirmed.filter(({ release }) => !releases.includes(release));
  state.replacedCandidates = state.replacedCandidates.filter(({ release }) => !releases.includes(release));
  state.releaseHistory = state.releaseHistory.filter(
    ({ release }) => !releases.includes(release) || release === state.live?.release,
  );
  state.undoneReleases = [...new Set([...state.undoneReleases, ...releases])].slice(-MAX_RECENT_RELEASE_COUNT);
  const [confirmed] = state.confirmed;
  if (confirmed && confirmed.release === state.live?.release) confirmed.lastLiveAt = null;
  return revoked;
}

/** Keeps the latest entries, each confirmed release, and its successor, whose time `getFirstCandidateAt` reads. */
function trimHistory(state: ServiceState): void {
  const confirmedReleases = new Set<string | undefined>(state.confirmed.map(({ release }) => release));
  state.releaseHistory = state.releaseHistory.filter(
    ({ release }, index, history) =>
      index >= history.length - MAX_RECENT_RELEASE_COUNT ||
      confirmedReleases.has(release) ||
      confirmedReleases.has(history[index - 1]?.release),
  );
}

function undoReleases(context: ServiceContext, live: LiveRelease, replaced: string, undone: readonly string[]): void {
  const { state } = context;
  const revoked = revokeReleases(state, undone);
  // The release that is live again soaks anew.
  state.replacedCandidates = state.replacedCandidates.filter(({ release }) => release !== live.release);
  live.rolledBackFrom = replaced;
  if (live.startedByGate)
    state.rolledBackReleases = [...new Set([...state.rolledBackReleases, replaced])].slice(-MAX_ROLLED_BACK_COUNT);
  else appendEvent(context, { type: 'reverted', release: replaced, to: live.release, revoked });
}

/** The releases that making `release` live undoes. Empty if `release` is an arrival. */
export function getUndoneReleases({ releaseHistory, undoneReleases }: ServiceState, release: string): string[] {
  const releases = releaseHistory.map((entry) => entry.release);
  const index = releases.indexOf(release);
  if (index >= 0) return releases.slice(index + 1);
  if (undoneReleases.includes(release)) return [];
  // A release older than the history is a revert too.
  return releases.slice(releases.findLastIndex((other) => !isLaterRevision(other, release)) + 1);
}

/** Makes `live` the last entry of `state.releaseHistory`. */
export function updateReleaseHistory(context: ServiceContext, live: LiveRelease): void {
  const { state, now } = context;
  const { release, earliestDeployedAt } = live;
  const undone = getUndoneReleases(state, release);
  const replaced = undone.at(-1);
  if (replaced !== undefined) undoReleases(context, live, replaced, undone);
  if (state.releaseHistory.at(-1)?.release === release) return;
  state.releaseHistory.push({ release, earliestDeployedAt, arrivedAt: replaced === undefined ? now : null });
  trimHistory(state);
  if (replaced !== undefined) return;
  state.backoffUntil = 0;
  if (state.incident) state.incident.backoffUntil = 0;
}
