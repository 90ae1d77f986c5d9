import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { noticeFormatSchema } from '../../core/model/notice.ts';
import type { Notifier } from '../../healing/ports.ts';
import { CLIENT_CONFIG } from '../../sdk/clients.ts';
import { toSingleLine } from './defang.ts';
import { BODY_FORMATTERS, formatSubject, MAX_LINE_LENGTH } from './notice-bodies.ts';

/** Each topic's format comes from the environment: `NOTIFY_FORMAT` and `PAGE_FORMAT`. */
export function createSnsNotifier(topics: { readonly notify: string; readonly page: string }): Notifier {
  const client = new SNSClient(CLIENT_CONFIG);
  const formats = {
    notify: noticeFormatSchema.parse(process.env.NOTIFY_FORMAT),
    page: noticeFormatSchema.parse(process.env.PAGE_FORMAT),
  };
  return {
    async send(notice) {
      const { kind, service, page, key } = notice;
      const topic = page ? 'page' : 'notify';
      // SNS rejects a message that has an empty attribute.
      const attributes = Object.entries({ kind, service, page: String(page), key })
        .map(
          ([name, value]) => [name, { DataType: 'String', StringValue: toSingleLine(value, MAX_LINE_LENGTH) }] as const,
        )
        .filter(([, { StringValue }]) => StringValue !== '');
      await client.send(
        new PublishCommand({
          TopicArn: topics[topic],
          Subject: formatSubject(notice),
          Message: BODY_FORMATTERS[formats[topic]](notice),
          MessageAttributes: Object.fromEntries(attributes),
        }),
      );
    },
  };
}
