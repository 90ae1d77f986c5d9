// Data goes to stdout and messages to stderr. Untrusted text must be escaped on both.

import { styleText } from 'node:util';
import stringWidth from 'string-width';
import { encodeLine, toPrintable } from '../common/escape.ts';
import type { LedgerRecord } from '../core/model/record.ts';
import { getRecordSeverity } from '../messages/severity.ts';

export type Color = 'dim' | 'bold' | 'green' | 'yellow' | 'red' | 'cyan';

export function applyColor(color: Color, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(color, text) : text;
}

const SEVERITY_COLORS = { good: 'green', bad: 'red', warn: 'yellow', info: 'cyan', quiet: null } as const;

export const getSeverityColor = (record: LedgerRecord): Color | null => SEVERITY_COLORS[getRecordSeverity(record)];

/** The caller must escape untrusted text in `lines` with `toPrintable`. */
export function printLines(...lines: readonly string[]): void {
  process.stdout.write(`${lines.join('\n')}\n`);
}

export function printJson(value: unknown): void {
  printLines(encodeLine(value));
}

export function printStderr(message: string): void {
  process.stderr.write(`${toPrintable(message)}\n`);
}

export function formatTable(header: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  const cells = [
    header.map((title) => applyColor('bold', title)),
    ...rows.map((row) => row.map((cell) => toPrintable(String(cell)))),
  ];
  const widths = header.map((_, column) =>
    cells.reduce((max, row) => Math.max(max, stringWidth(row[column] ?? '')), 0),
  );
  const padCell = (cell: string, column: number): string =>
    cell + ' '.repeat((widths[column] ?? 0) - stringWidth(cell));
  return cells.map((row) => row.map(padCell).join('  ').trimEnd()).join('\n');
}

export const pluralize = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
