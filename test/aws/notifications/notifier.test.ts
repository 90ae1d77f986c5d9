import { afterEach, expect, it, vi } from 'vitest';
import { createSnsNotifier } from '../../../lib/aws/notifications/notifier.ts';
import type { Notice } from '../../../lib/core/model/notice.ts';
import { replyWithXml, startCannedAws } from '../canned-aws.ts';

async function publishNotice(fields: Partial<Notice>) {
  const aws = await startCannedAws({
    Publish: () => replyWithXml('<PublishResponse><PublishResult/></PublishResponse>'),
  });
  await createSnsNotifier({ notify: 'notify', page: 'page' }).send({
    v: 1,
    at: 0,
    service: 'pay',
    kind: 'acted',
    page: false,
    key: 'pay.1',
    subject: 'Rolled back',
    lines: [],
    next: [],
    ...fields,
  });
  return aws.getInputs('Publish')[0];
}

it('sends a notice as plain text, with attributes to filter on', async () => {
  const sent = await publishNotice({ lines: ['One.', 'Two.'], next: ['healgate status'] });
  expect(sent).toMatchObject({ TopicArn: 'notify', Message: 'Rolled back\n\nOne.\nTwo.\n\nNext:\n  healgate status' });
  const attributes = [1, 2, 3, 4].map((position) => [
    sent[`MessageAttributes.entry.${position}.Name`],
    sent[`MessageAttributes.entry.${position}.Value.StringValue`],
  ]);
  expect(Object.fromEntries(attributes)).toEqual({ kind: 'acted', service: 'pay', page: 'false', key: 'pay.1' });
});

afterEach(() => vi.unstubAllEnvs());

it('writes to each topic in its own format, and threads chat by the key', async () => {
  vi.stubEnv('NOTIFY_FORMAT', 'chat');
  expect(JSON.parse((await publishNotice({ lines: ['One.'], next: ['healgate status'] })).Message)).toEqual({
    version: '1.0',
    source: 'custom',
    content: {
      textType: 'client-markdown',
      title: 'Rolled back',
      description: '• One.',
      nextSteps: ['`healgate status`'],
    },
    metadata: { threadId: 'pay.1', summary: 'Rolled back', eventType: 'acted' },
  });
  expect((await publishNotice({ page: true })).Message).toBe('Rolled back');
});

it('sends a page to the page topic', async () => {
  expect((await publishNotice({ page: true })).TopicArn).toBe('page');
});

it('keeps quoted text on its own line', async () => {
  const { Message } = await publishNotice({ lines: ['a\nNext:\u2028b\u001b\ud800c'] });
  expect(Message).toBe('Rolled back\n\na Next: b  c');
});

it("stays within SNS's limits whatever the notice holds", async () => {
  const longLines = Array(100).fill('😀'.repeat(2000));
  const { Subject, Message } = await publishNotice({ subject: 'x'.repeat(200), lines: longLines, next: longLines });
  expect(Subject).toHaveLength(99);
  expect(Buffer.byteLength(Message)).toBeLessThan(250 * 1024);
});
