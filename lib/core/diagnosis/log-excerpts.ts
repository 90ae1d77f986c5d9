// Redacts, truncates and deduplicates log lines.

import { redactSecrets } from '../../common/redact.ts';
import { truncateText } from '../../common/sanitize.ts';
import type { Excerpt, LogSource } from '../model/diagnosis.ts';

export const MAX_EXCERPT_LENGTH = 1000;
/** Limits for each log group, so that a high-volume group cannot displace the others. */
const MAX_LINE_COUNT = 150;
const MAX_CHARACTER_COUNT = 16_000;

/** Lines that differ only in times, counts and ids are duplicates. */
const toDedupKey = (text: string): string => text.replace(/[\da-f-]+/gi, (token) => (/\d/.test(token) ? '#' : token));

// biome-ignore lint/suspicious/noControlCharactersInRegex: a color code between a label and its secret would hide both.
const ANSI_COLOR = /\u001b\[[\d;]{0,20}m/g;

export interface LogLine {
  /** The log group. */
  readonly source: string;
  readonly text: string;
}

export interface ProcessedLogs {
  readonly sources: LogSource[];
  readonly excerpts: Excerpt[];
  /** Every line, redacted and not truncated. */
  readonly lines: LogLine[];
}

/** If a log group exceeds a limit, its first lines are kept. */
export function buildExcerpts(lines: readonly LogLine[]): Excerpt[] {
  const groups = new Map<string, { characterCount: number; excerpts: Map<string, Excerpt> }>();
  for (const { source, text: fullText } of lines) {
    const text = truncateText(fullText, MAX_EXCERPT_LENGTH);
    const group = groups.getOrInsertComputed(source, () => ({ characterCount: 0, excerpts: new Map() }));
    const dedupKey = toDedupKey(text);
    const duplicate = group.excerpts.get(dedupKey);
    if (duplicate) duplicate.count += 1;
    else if (group.excerpts.size < MAX_LINE_COUNT && group.characterCount + text.length <= MAX_CHARACTER_COUNT) {
      group.excerpts.set(dedupKey, { source, text, count: 1 });
      group.characterCount += text.length;
    }
  }
  return [...groups.values()].flatMap(({ excerpts }) => [...excerpts.values()]);
}

export function processLogs(rawLines: readonly LogLine[], internalNames: readonly string[]): ProcessedLogs {
  const lines = rawLines
    .map(({ source, text }) => ({ source, text: redactSecrets(text.replace(ANSI_COLOR, ''), internalNames).trim() }))
    .filter(({ text }) => text !== '');
  const sources = [...Map.groupBy(lines, ({ source }) => source)].map(
    ([source, group]): LogSource => ({ source, trust: 'untrusted', lines: group.length }),
  );
  return { sources, excerpts: buildExcerpts(lines), lines };
}
