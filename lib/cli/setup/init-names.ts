import { computeSha256 } from '../../common/hash.ts';
import { nameSchema } from '../../core/model/policy.ts';
import type { DiscoveredTarget } from '../../targets/discovery-base.ts';

/** Returns names in order of preference. The last is always valid and unique to `target`. */
function getCandidateNames({ target, names: [shortName, qualifiedName] }: DiscoveredTarget): [string, string, string] {
  const digest = computeSha256(JSON.stringify(target)).slice(0, 10);
  const stem = shortName.replace(/[^\w-]/g, '-').replace(/^[_-]+/, '') || target.kind;
  return [shortName, qualifiedName, `${stem.slice(0, 53)}-${digest}`];
}

/**
 * Allocates each target its first candidate name that no other target has, so the result is independent of the order of
 * `targets`. Names are compared case-insensitively, because they become file names.
 */
export function createNameAllocator(targets: readonly DiscoveredTarget[]): (target: DiscoveredTarget) => string {
  const candidatesByName = Map.groupBy(targets.flatMap(getCandidateNames), (candidate) => candidate.toLowerCase());
  const isAvailable = (name: string): boolean =>
    candidatesByName.get(name.toLowerCase())?.length === 1 && nameSchema.safeParse(name).success;
  return (target) => {
    const candidates = getCandidateNames(target);
    return candidates.find(isAvailable) ?? candidates[2];
  };
}
