// Parses the output of `aws cloudwatch describe-alarm-history`.

import * as z from 'zod';
import { SECOND_MS } from '../common/duration.ts';
import { formatFirstIssue, parseStoredJson } from '../core/model/deserialize.ts';
import type { AlarmValue } from '../core/model/observation.ts';

export interface AlarmStateChange {
  readonly at: number;
  readonly alarm: string;
  readonly value: AlarmValue;
}

// Version 1 of the AWS CLI can print a time as seconds since 1970.
const timestampSchema = z.union(
  [
    z
      .string()
      .regex(/^\d{4}-\d\d-\d\d[T ].*(Z|[+-]\d\d:?\d\d)$/)
      .transform(Date.parse)
      .pipe(z.number()),
    z.number().transform((seconds) => seconds * SECOND_MS),
  ],
  'must be a time with its zone, such as 2027-01-04T10:00:00+00:00',
);

const itemSchema = z.object({
  AlarmName: z.string().min(1),
  Timestamp: timestampSchema,
  HistoryItemType: z.string(),
  HistoryData: z.string(),
});

// Items are validated individually, because zod would otherwise collect an issue for every invalid item.
const historySchema = z.object({
  AlarmHistoryItems: z.array(
    z.unknown(),
    'is missing: give the output of `aws cloudwatch describe-alarm-history --output json`',
  ),
  NextToken: z.string().nullish(),
});
const dataSchema = z.object({ newState: z.object({ stateValue: z.enum(['OK', 'ALARM', 'INSUFFICIENT_DATA']) }) });

/** Returns the state changes, oldest first. `partial` is true if the output has a `NextToken`. */
export function readHistory(name: string, text: string): { changes: AlarmStateChange[]; partial: boolean } {
  const { AlarmHistoryItems, NextToken } = parseStoredJson(historySchema, text, name);
  const changes = AlarmHistoryItems.flatMap((item, index) => {
    const { data, error } = itemSchema.safeParse(item);
    if (!data) throw new Error(`${name}: AlarmHistoryItems.${index} is invalid (${formatFirstIssue(error)})`);
    const { AlarmName, Timestamp, HistoryItemType, HistoryData } = data;
    if (HistoryItemType !== 'StateUpdate') return [];
    const { newState } = parseStoredJson(dataSchema, HistoryData, `${name}: AlarmHistoryItems.${index}.HistoryData`);
    return { at: Timestamp, alarm: AlarmName, value: newState.stateValue };
  });
  if (changes.length === 0) throw new Error(`${name} holds no change of state (no item of type StateUpdate)`);
  // The sort is stable, so reverse a newest-first list to keep changes with equal timestamps in chronological order.
  if ((changes[0]?.at ?? 0) >= (changes.at(-1)?.at ?? 0)) changes.reverse();
  return { changes: changes.sort((a, b) => a.at - b.at), partial: Boolean(NextToken) };
}
