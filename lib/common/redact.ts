import { createDetector, DETECTORS } from './redact-detectors.ts';
import type { Detector } from './redact-syntax.ts';

const MAX_PASS_COUNT = 6;
const KINDS = new Set([...DETECTORS.map(({ kind }) => kind), 'internal', 'text']);
const MARKER = `\\[redacted:(?:${[...KINDS].join('|')})\\]`;
const EXACT_MARKER = new RegExp(`^${MARKER}$`, 'i');

/** Returns `text` with secrets, personal data and each of `internalNames` replaced by `[redacted:KIND]`. */
export function redactSecrets(text: string, internalNames: readonly string[] = []): string {
  const detectors = [...DETECTORS, ...createInternalNameDetectors(internalNames)];
  // A replacement can create a new match, so iterate to a fixed point. MAX_PASS_COUNT bounds the time: if `text` does not
  // converge, all of it is redacted.
  let currentText = text;
  for (let passIndex = 0; passIndex < MAX_PASS_COUNT; passIndex++) {
    const redactedText = detectors.reduce(redactSpans, currentText);
    if (redactedText === currentText) return currentText;
    currentText = redactedText;
  }
  return '[redacted:text]';
}

function createInternalNameDetectors(internalNames: readonly string[]): Detector[] {
  const escapedNames = internalNames
    .filter((name) => name.trim() !== '')
    .sort((a, b) => b.length - a.length)
    .map(RegExp.escape);
  // MARKER is the first alternative, so that a name such as "mail" does not match inside a marker.
  return escapedNames.length > 0 ? [createDetector('internal', [MARKER, ...escapedNames].join('|'), 'iu')] : [];
}

function redactSpans(text: string, { kind, findSpans }: Detector): string {
  let output = '';
  let copiedIndex = 0;
  for (const { start, end } of findSpans(text)) {
    if (EXACT_MARKER.test(text.slice(start, end))) continue;
    output += `${text.slice(copiedIndex, start)}[redacted:${kind}]`;
    copiedIndex = end;
  }
  return output + text.slice(copiedIndex);
}
