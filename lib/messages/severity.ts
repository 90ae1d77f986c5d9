// The CLI and the console both choose colors by `Severity`.

import type { LedgerRecord } from '../core/model/record.ts';

export type Severity = 'good' | 'bad' | 'warn' | 'info' | 'quiet';

export function getAlarmSeverity(value: string): Severity {
  if (value === 'ALARM') return 'bad';
  return value === 'OK' ? 'good' : 'quiet';
}

export function getRecordSeverity(record: LedgerRecord): Severity {
  if (record.type === 'decision') return ({ allow: 'info', confirm: 'warn', deny: 'bad' } as const)[record.decision];
  if (record.type === 'alarm') return getAlarmSeverity(record.value);
  if (record.type === 'outcome') {
    if (record.result === 'started') return 'info';
    return record.result === 'verified' ? 'good' : 'warn';
  }
  if (record.type === 'closed' || record.type === 'confirmed') return 'good';
  const badTypes = ['opened', 'escalated', 'paged', 'merged_page', 'api_error', 'reverted', 'storm', 'blind', 'exits'];
  return badTypes.includes(record.type) ? 'bad' : 'quiet';
}
