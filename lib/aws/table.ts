// The table's keys and attribute formats, shared by the gate's store and the executor's.

import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import { marshall } from '@aws-sdk/util-dynamodb';
import * as z from 'zod';
import { InvalidStoredDataError } from '../core/model/deserialize.ts';
import { PARTITION } from '../core/model/resource-names.ts';

export type Attributes = Record<string, AttributeValue>;

export const ITEM_FORMAT = { N: '1' };
export const CONDITION_FAILED = 'ConditionalCheckFailedException';

/** Zero-pads `seq`, so that lexicographic order equals numeric order. */
export const padSeq = (seq: number): string => String(seq).padStart(12, '0');
/** Omits `undefined` values. */
export const toAttributes = (values: object): Attributes => marshall(values, { removeUndefinedValues: true });

const buildKey = (pk: string, sk: string): Attributes => toAttributes({ pk, sk });
export const getStateKey = (name: string): Attributes => buildKey(PARTITION.state, name);
export const getRecordKey = (name: string, seq: number): Attributes => buildKey(PARTITION.record + name, padSeq(seq));
export const getRateKey = (name: string, windowEnd: number): Attributes =>
  buildKey(PARTITION.rate + name, String(windowEnd));
export const getEvidenceKey = (id: string): Attributes => buildKey(PARTITION.evidence + id, 'EVIDENCE');
export const getActionRequestKey = (id: string): Attributes => buildKey(PARTITION.order + id, 'ORDER');

export const textAttribute = z.object({ S: z.string() }).transform(({ S }) => S);
export const storedSchema = z.object({
  v: z.object({ N: z.literal(ITEM_FORMAT.N, 'is a format that this version of healgate does not know') }),
});

export function decodeItem<Schema extends z.ZodType>(schema: Schema, item: Attributes): z.output<Schema> {
  const parsed = schema.safeParse(item);
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.map(({ path, message }) => `${String(path[0])}: ${message}`);
  throw new InvalidStoredDataError(`the item ${item.pk?.S} ${item.sk?.S} can't be read (${issues.join('; ')})`);
}
