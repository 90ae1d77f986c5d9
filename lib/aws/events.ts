// An event only identifies an alarm or a target. Its state and reason are ignored: the gate reads them from AWS.

import * as z from 'zod';
import { parseJson } from '../common/json.ts';
import type { ChangeEvent } from '../healing/queue-messages.ts';
import { TARGET_DEFINITIONS } from '../targets/definitions.ts';

const alarmEventSchema = z
  .object({
    source: z.literal('aws.cloudwatch'),
    'detail-type': z.literal('CloudWatch Alarm State Change'),
    detail: z.object({ alarmName: z.string().min(1) }),
  })
  .transform(({ detail }): ChangeEvent => ({ alarm: detail.alarmName }));

const targetEventSchemas = Object.values(TARGET_DEFINITIONS).flatMap(({ eventRule }) => eventRule?.schema ?? []);
const eventSchema = z.union([
  alarmEventSchema,
  ...targetEventSchemas.map((schema) => schema.transform((target) => ({ target }))),
]);

/** `undefined` for anything but an EventBridge event about an alarm or a target's instance. */
export function parseChangeEvent(body: string): ChangeEvent | undefined {
  return eventSchema.safeParse(parseJson(body)).data;
}
