// Formats a notice as an SNS message body.

import { truncateText } from '../../common/sanitize.ts';
import type { Notice, NoticeFormat } from '../../core/model/notice.ts';
import { defangText, toSingleLine } from './defang.ts';

// SNS limits a subject to 99 characters and a message to 256 KiB. A character is at most 4 bytes.
const MAX_SUBJECT_LENGTH = 99;
export const MAX_LINE_LENGTH = 1000;
const MAX_LINE_COUNT = 30;
// Amazon Q Developer limits a description to 8,000 characters, and a step to 350.
const MAX_DESCRIPTION_LENGTH = 8000;
const MAX_COMMAND_LENGTH = 170;

/** A command of only names, ids and flags. It is not defanged, so that it can be copied and run. */
const PLAIN_COMMAND = /^healgate( ([\w-]+(\.\d+)?|&&))*$/;

export function formatSubject({ subject }: Notice): string {
  return defangText(subject, MAX_SUBJECT_LENGTH);
}

function formatLines(lines: readonly string[], formatLine: (line: string) => string): string[] {
  const omittedCount = lines.length - MAX_LINE_COUNT;
  return [...lines.slice(0, MAX_LINE_COUNT).map(formatLine), ...(omittedCount > 0 ? [`(${omittedCount} more)`] : [])];
}

function formatCommand(text: string): string {
  return text.length <= 2 * MAX_COMMAND_LENGTH && PLAIN_COMMAND.test(text)
    ? text
    : defangText(text, MAX_COMMAND_LENGTH);
}

function formatTextBody(notice: Notice): string {
  const lines = formatLines(notice.lines, (line) => defangText(line, MAX_LINE_LENGTH));
  const steps = formatLines(notice.next, (step) => `  ${formatCommand(step)}`);
  return [[formatSubject(notice)], lines, steps.length > 0 ? ['Next:', ...steps] : []]
    .map((paragraph) => paragraph.join('\n'))
    .filter(Boolean)
    .join('\n\n');
}

function formatChatBody(notice: Notice): string {
  const title = formatSubject(notice);
  // The bullet prevents a line from starting a Markdown list, rule or link definition.
  const lines = formatLines(notice.lines, (line) => `• ${defangText(line, MAX_LINE_LENGTH)}`);
  const nextSteps = formatLines(notice.next, (step) => `\`${formatCommand(step)}\``);
  return JSON.stringify({
    version: '1.0',
    source: 'custom',
    content: {
      textType: 'client-markdown',
      title,
      description: truncateText(lines.join('\n'), MAX_DESCRIPTION_LENGTH) || title,
      ...(nextSteps.length > 0 && { nextSteps }),
    },
    metadata: { threadId: toSingleLine(notice.key, MAX_LINE_LENGTH), summary: title, eventType: notice.kind },
  });
}

export const BODY_FORMATTERS: Record<NoticeFormat, (notice: Notice) => string> = {
  text: formatTextBody,
  chat: formatChatBody,
};
