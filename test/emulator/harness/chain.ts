import { createHash } from 'node:crypto';
import { expect } from 'vitest';
import type { Cloud } from './cloud.ts';

/** A service's records as S3 holds them, after checking the chain with none of the product's code. */
export async function readVerifiedLedger(cloud: Cloud, service: string) {
  let prev = '0'.repeat(64);
  return (await cloud.readLedgerObjects(service)).map((body, index) => {
    expect(body).toMatch(/^[^\n]+\n$/);
    const record = JSON.parse(body);
    expect(record).toMatchObject({ v: 1, service, seq: index + 1, prev });
    prev = createHash('sha256').update(body.slice(0, -1)).digest('hex');
    return record;
  });
}
