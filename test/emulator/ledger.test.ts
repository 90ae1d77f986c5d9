import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DeleteObjectCommand, PutBucketVersioningCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { expect, it } from 'vitest';
import { createTempDirectory } from '../cli/healgate.ts';
import { hasEcs } from './harness/cloud.ts';
import { startCheckout } from './harness/ecs-service.ts';
import { startFunctionUrl } from './harness/function-url.ts';

it.skipIf(!hasEcs)('an auditor exports the ledger, verifies it, and detects later tampering', async () => {
  const cloud = await startCheckout();
  const run = await startFunctionUrl(cloud);
  const runLedgerCommand = (...args: string[]) => run('auditor', 'ledger', ...args);
  const s3 = new S3Client({ endpoint: cloud.endpoint, forcePathStyle: true });
  const Bucket = cloud.getFunction('gate').variables.BUCKET;
  // moto skips versioning in a template.
  await s3.send(new PutBucketVersioningCommand({ Bucket, VersioningConfiguration: { Status: 'Enabled' } }));
  await cloud.completeSoak();
  const written = (await cloud.readLedgerObjects('checkout')).join('');

  const [before, after] = [createTempDirectory(), createTempDirectory()];
  expect(await runLedgerCommand('export', before)).toMatchObject({ status: 0, stderr: '' });
  expect(readFileSync(join(before, 'checkout.jsonl'), 'utf8')).toBe(written);
  const verified = { status: 0, stdout: expect.stringMatching(/^True: /) };
  expect(await runLedgerCommand('verify')).toMatchObject(verified);
  expect(await runLedgerCommand('verify', before, '--against-s3')).toMatchObject(verified);

  await s3.send(new DeleteObjectCommand({ Bucket, Key: 'ledger/checkout/000000000002.jsonl' }));
  await s3.send(new PutObjectCommand({ Bucket, Key: 'ledger/checkout/000000000003.jsonl', Body: '{}\n' }));
  await s3.send(new PutObjectCommand({ Bucket, Key: 'ledger/notes', Body: 'stray' }));
  const stdout = expect.stringMatching(/^ledger\/notes: is a stray key.*\ncheckout\.2: has a delete marker/);
  expect(await runLedgerCommand('verify')).toMatchObject({ status: 1, stdout });
  expect(await runLedgerCommand('export', after)).toMatchObject({ status: 1, stdout });
  expect(readFileSync(join(after, 'checkout.jsonl'), 'utf8')).toBe(written);
});
