import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { verifyLedger } from '../../lib/audit/ledger.ts';
import { openS3Ledger } from '../../lib/audit/s3-ledger.ts';
import { padSeq } from '../../lib/aws/table.ts';
import { appendRecord, EMPTY_HEAD } from '../../lib/core/ledger/chain.ts';
import { replyWithXml, startCannedAws } from '../aws/canned-aws.ts';
import { CLI_PATH } from '../cli/healgate.ts';

const RECORDS = [];
for (let index = 0; index < 1003; index++)
  RECORDS.push(appendRecord(RECORDS.at(-1) ?? EMPTY_HEAD, 'pay', index, undefined, { type: 'removed' }));

const getObjectKey = (seq) => `ledger/pay/${padSeq(seq)}.jsonl`;
const buildVersions = (count) =>
  RECORDS.slice(0, count).map(({ seq, line }) => ({
    tag: 'Version',
    key: getObjectKey(seq),
    id: `v${seq}`,
    body: `${line}\n`,
  }));
const buildHeadItem = (seq, archived = seq, hash = RECORDS[seq - 1].hash) => ({
  v: { N: '1' },
  sk: { S: 'pay' },
  version: { N: '1' },
  seq: { N: `${seq}` },
  hash: { S: hash },
  archived: { N: `${archived}` },
});

/** `heads` are the results of successive DynamoDB queries. */
async function verifyVersions(versions, ...heads) {
  function buildListing(query) {
    if (query.has('delimiter')) return '<CommonPrefixes><Prefix>ledger/pay/</Prefix></CommonPrefixes>';
    const startIndex =
      1 + versions.findIndex(({ key, id }) => key === query.get('key-marker') && id === query.get('version-id-marker'));
    const page = versions.slice(startIndex, startIndex + 1000);
    const { key, id } = page.at(-1);
    const next = `<IsTruncated>true</IsTruncated><NextKeyMarker>${key}</NextKeyMarker><NextVersionIdMarker>${id}</NextVersionIdMarker>`;
    const entries = page.map(({ tag, key, id }) => `<${tag}><Key>${key}</Key><VersionId>${id}</VersionId></${tag}>`);
    return (startIndex + 1000 < versions.length ? next : '') + entries.join('');
  }
  await startCannedAws({
    Query: (_, callIndex) => ({ Items: heads.slice(callIndex, callIndex + 1).flat() }),
    GET: (_, __, { searchParams: query }) =>
      query.has('versions')
        ? replyWithXml(`<ListVersionsResult>${buildListing(query)}</ListVersionsResult>`)
        : replyWithXml(versions.find(({ id }) => id === query.get('versionId')).body),
  });
  return verifyLedger(await openS3Ledger({ getAddresses: async () => ({ bucket: 'bucket', table: 'table' }) }));
}

it('openS3Ledger paginates past 1,000 objects, and detects two versions across a page boundary', async () => {
  const versions = buildVersions(1003).toSpliced(999, 0, {
    tag: 'Version',
    key: getObjectKey(1000),
    id: 'new',
    body: 'forged\n',
  });
  const faults = [{ service: 'pay', seq: 1000, what: expect.stringContaining('2 versions') }];
  expect(await verifyVersions(versions, buildHeadItem(1003))).toMatchObject({ records: 1003, faults });
});

it('verifyLedger counts records that are not yet archived as pending', async () => {
  expect(await verifyVersions(buildVersions(3), buildHeadItem(5, 2))).toMatchObject({
    ok: true,
    records: 3,
    pending: 2,
  });
});

it('verifyLedger accepts a ledger that grows while it is read', async () => {
  expect(await verifyVersions(buildVersions(5), buildHeadItem(3), buildHeadItem(6))).toMatchObject({
    ok: true,
    records: 5,
    pending: 0,
  });
  expect(await verifyVersions(buildVersions(2), [], buildHeadItem(2))).toMatchObject({ ok: true, records: 2 });
});

it.each([
  ['set back', 4, buildVersions(5), [buildHeadItem(3), buildHeadItem(3)]],
  ['no head', null, buildVersions(2), []],
  ['is missing', 4, buildVersions(3), [buildHeadItem(5)]],
  ['hash in the table', 3, buildVersions(3), [buildHeadItem(3, 3, RECORDS[0].hash)]],
  [
    'delete marker',
    2,
    buildVersions(3).toSpliced(1, 0, { tag: 'DeleteMarker', key: getObjectKey(2), id: 'd', body: '' }),
    [buildHeadItem(3)],
  ],
  [
    'stray key',
    null,
    [...buildVersions(3), { tag: 'Version', key: 'ledger/pay/notes', id: 's', body: '' }],
    [buildHeadItem(3)],
  ],
  ['not one line', 1, [{ ...buildVersions(1)[0], body: '{}\n{}\n' }], [buildHeadItem(1)]],
])('verifyLedger reports: %s', async (cause, seq, versions, heads) => {
  expect((await verifyVersions(versions, ...heads)).faults).toEqual([
    { service: 'pay', seq, what: expect.stringContaining(cause) },
  ]);
});

it('ledger verify exits on a read error without finishing its prefetches', async () => {
  const buildListing = (entries) => replyWithXml(`<ListVersionsResult>${entries.join('')}</ListVersionsResult>`);
  const Value = JSON.stringify({ v: 1, url: 'http://127.0.0.1:1/', table: 'table', bucket: 'bucket' });
  const aws = await startCannedAws({
    GetParameter: () => ({ Parameter: { Value } }),
    Query: () => ({ Items: [] }),
    GET(_, __, { searchParams: query }) {
      const prefix = query.get('prefix');
      if (!prefix) return replyWithXml('{}\n');
      if (query.has('delimiter'))
        return buildListing(
          [...'abcde'].map((name) => `<CommonPrefixes><Prefix>ledger/${name}/</Prefix></CommonPrefixes>`),
        );
      if (prefix === 'ledger/b/') return replyWithXml('<Error><Code>AccessDenied</Code></Error>', 403);
      const records = prefix === 'ledger/a/' ? [] : RECORDS.slice(0, 1000);
      return buildListing(records.map(({ seq }) => `<Version><Key>${prefix}${padSeq(seq)}.jsonl</Key></Version>`));
    },
  });
  const run = promisify(execFile)(process.execPath, [CLI_PATH, 'ledger', 'verify']);
  await expect(run).rejects.toMatchObject({ code: 2, stderr: expect.stringContaining('no permission') });
  expect(aws.calls.length).toBeLessThan(1000);
});
