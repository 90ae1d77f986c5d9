import { GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { LEDGER_PREFIX } from '../core/model/resource-names.ts';
import { type Archive, ArchiveConflictError } from '../healing/ports.ts';
import { CLIENT_CONFIG } from '../sdk/clients.ts';
import { ignoreErrors } from '../sdk/responses.ts';
import { padSeq } from './table.ts';

export function createS3Archive(bucket: string): Archive {
  const client = new S3Client(CLIENT_CONFIG);
  return {
    async put(name, { seq, line }) {
      const location = { Bucket: bucket, Key: `${LEDGER_PREFIX}${name}/${padSeq(seq)}.jsonl` };
      const input = { ...location, Body: `${line}\n`, ContentType: 'application/x-ndjson', IfNoneMatch: '*' };
      const putResponse = await ignoreErrors(client.send(new PutObjectCommand(input)), 'PreconditionFailed');
      if (putResponse) return;
      const { Body } = await client.send(new GetObjectCommand(location));
      if ((await Body?.transformToString()) !== input.Body) throw new ArchiveConflictError(name, seq);
    },
  };
}
