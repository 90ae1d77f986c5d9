import { expect, it } from 'vitest';
import { createS3Archive } from '../../lib/aws/archive.ts';
import { replyWithXml, startCannedAws } from './canned-aws.ts';

const replyWithS3Error = (code: string, status: number) => replyWithXml(`<Error><Code>${code}</Code></Error>`, status);
const putRecord = () => createS3Archive('bucket').put('checkout', { seq: 7, line: '{"v":1}' });

it('retries a conflict, and accepts an identical existing object', async () => {
  const aws = await startCannedAws({
    PUT: (_, callIndex) =>
      callIndex ? replyWithS3Error('PreconditionFailed', 412) : replyWithS3Error('ConditionalRequestConflict', 409),
    GET: () => replyWithXml('{"v":1}\n'),
  });
  await putRecord();
  expect(aws.calls).toHaveLength(3);
  expect(aws.calls[1]).toMatchObject({ input: '{"v":1}\n', headers: { 'if-none-match': '*' } });
  expect(aws.calls[1]?.url.pathname).toBe('/bucket/ledger/checkout/000000000007.jsonl');
});

it('rethrows AccessDenied', async () => {
  await startCannedAws({ PUT: () => replyWithS3Error('AccessDenied', 403) });
  await expect(putRecord()).rejects.toMatchObject({ name: 'AccessDenied' });
});
