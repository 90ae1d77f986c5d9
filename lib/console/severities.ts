import type { LedgerRecord } from '../core/model/record.ts';
import type { Condition } from '../messages/condition.ts';
import type { Severity } from '../messages/severity.ts';

export const STATE_SEVERITIES: Record<Condition['state'], Severity> = {
  unknown: 'bad',
  waiting: 'warn',
  escalated: 'bad',
  incident: 'bad',
  healing: 'info',
  paused: 'quiet',
  'at risk': 'warn',
  candidate: 'info',
  dormant: 'quiet',
  ok: 'good',
};

export function getRecordLabel(record: LedgerRecord): string {
  if (record.type === 'decision') return record.decision;
  return record.type === 'outcome' ? record.result : record.type;
}
