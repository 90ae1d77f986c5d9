import { redactSecrets } from './redact.ts';

export const MAX_NOTE_LENGTH = 1000;
export const MAX_LABEL_LENGTH = 300;

export function truncateText(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;
}

/** Redacts `text` before truncating it, because a truncated secret would not be detected. */
export function sanitizeText(text: string, maxLength: number, internalNames: readonly string[] = []): string {
  return truncateText(redactSecrets(text, internalNames), maxLength);
}
