import * as z from 'zod';
import { noticeFormatSchema } from './notice.ts';
import { getTarget, nameSchema, serviceSchema } from './policy.ts';
import { fleetSettingsSchema } from './settings.ts';

const topicSchema = z
  .string()
  .regex(
    /^arn:aws[a-z-]*:sns:[a-z\d-]+:\d{12}:[\w-]{1,256}$/,
    'must be the ARN of a standard SNS topic (not FIFO), such as arn:aws:sns:us-east-1:111122223333:on-call',
  );

const formatsSchema = z.union(
  [noticeFormatSchema.unwrap(), z.strictObject({ notify: noticeFormatSchema, page: noticeFormatSchema })],
  'must be text or chat, or one for each topic, such as { notify: chat, page: text }',
);

/** `healgate.yaml`. */
export const configSchema = fleetSettingsSchema
  .extend({
    $schema: z.string().optional(),
    notify: topicSchema.optional(),
    page: topicSchema.optional(),
    noticeFormat: formatsSchema.default('text'),
    dashboard: z.boolean().default(false),
    ephemeral: z.boolean().default(false),
    // Deleting the last entry under `services:` leaves null.
    services: z
      .record(nameSchema, serviceSchema)
      .nullish()
      .transform((services) => services ?? {}),
  })
  .superRefine(
    ({ services, notify, page = notify, noticeFormat }, context) => {
      if (page === notify && typeof noticeFormat === 'object' && noticeFormat.notify !== noticeFormat.page) {
        const message = 'gives one topic two formats: set `page` to a second topic';
        context.addIssue({ code: 'custom', path: ['noticeFormat'], message });
      }
      const serviceNamesByTarget = new Map<string, string>();
      for (const [name, service] of Object.entries(services)) {
        const target = JSON.stringify(getTarget(service));
        const firstServiceName = serviceNamesByTarget.get(target);
        const message = `is the same target as ${firstServiceName}, and would heal it on a second budget: remove one`;
        if (firstServiceName) context.addIssue({ code: 'custom', path: ['services', name], message });
        else serviceNamesByTarget.set(target, name);
        if (service.advisor.model && service.logGroups.length === 0) {
          const path = ['services', name, 'advisor', 'model'];
          context.addIssue({ code: 'custom', path, message: 'would never be asked: add `logGroups`' });
        }
      }
    },
    { when: ({ issues }) => issues.length === 0 },
  );

export type Config = z.output<typeof configSchema>;
