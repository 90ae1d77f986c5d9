/** Half-open, in epoch milliseconds. `to` is `Infinity` while the interval is open. */
export interface Interval {
  readonly from: number;
  readonly to: number;
}

export const containsTime = ({ from, to }: Interval, time: number): boolean => from <= time && time < to;

export const overlapsInterval = (first: Interval, second: Interval): boolean =>
  first.from < second.to && second.from < first.to;

export const extendIntervals = (intervals: readonly Interval[], extensionMs: number): Interval[] =>
  intervals.map(({ from, to }) => ({ from, to: to + extensionMs }));

/** Sorts `intervals`, and joins those that overlap or are at most `maxGapMs` apart. */
export function mergeIntervals(intervals: readonly Interval[], maxGapMs: number = 0): Interval[] {
  const merged: { from: number; to: number }[] = [];
  for (const { from, to } of intervals.toSorted((first, second) => first.from - second.from)) {
    const last = merged.at(-1);
    if (last && from - last.to <= maxGapMs) last.to = Math.max(last.to, to);
    else merged.push({ from, to });
  }
  return merged;
}

/** The parts of `intervals` that no interval of `exclusions` covers. */
export function subtractIntervals(intervals: readonly Interval[], exclusions: readonly Interval[]): Interval[] {
  const mergedExclusions = mergeIntervals(exclusions);
  return intervals.flatMap((interval) => {
    const parts: Interval[] = [];
    let from = interval.from;
    for (const exclusion of mergedExclusions) {
      if (!overlapsInterval(exclusion, interval)) continue;
      parts.push({ from, to: exclusion.from });
      from = exclusion.to;
    }
    return [...parts, { from, to: interval.to }].filter((part) => part.to > part.from);
  });
}
