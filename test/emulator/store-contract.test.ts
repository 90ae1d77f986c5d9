// The simulator's findings hold for AWS only as far as its store and archive behave like the real ones.
import { afterAll, beforeAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { createActionRequestStore } from '../../lib/aws/action-requests.ts';
import { createS3Archive } from '../../lib/aws/archive.ts';
import { createDynamoStore } from '../../lib/aws/store.ts';
import type { ActionRequest } from '../../lib/core/model/action-request.ts';
import type { ActionRequestStore, Archive, StateWrite, Store } from '../../lib/healing/ports.ts';
import { MemoryArchive } from '../../lib/sim/archive.ts';
import { MemoryStore } from '../../lib/sim/store.ts';
import { type Cloud, emulator, startCloud } from './harness/cloud.ts';

interface Subject {
  store: Store;
  actionRequests: ActionRequestStore;
  archive: Archive;
  archived(name: string): Promise<string[]>;
}

function defineContractTests(subject: () => Subject) {
  let store: Store;
  let actionRequests: ActionRequestStore;
  let archive: Archive;
  let archived: Subject['archived'];
  let name: string;
  let testCount = 0;
  beforeEach(() => {
    ({ store, actionRequests, archive, archived } = subject());
    name = `service-${++testCount}-a`;
  });

  const buildRecord = (seq: number) => ({ seq, line: `{"seq":${seq},"text":"é☃"}` });
  const buildRecordWithNotice = (seq: number) => ({ ...buildRecord(seq), notice: `{"about":${seq}}` });
  const buildWrite = (expectedVersion: number, records: StateWrite['records'], to = name): StateWrite => ({
    name: to,
    expectedVersion,
    state: `{"after":${expectedVersion}}`,
    seq: records.at(-1)?.seq ?? 0,
    hash: `hash-${expectedVersion}`,
    records,
  });
  const commit = (...writes: StateWrite[]) => store.commit({ writes });
  const buildActionRequest = (): ActionRequest => ({
    v: 1,
    id: `${name}.1`,
    service: name,
    action: 'restart',
    release: 'checkout:1',
    target: { kind: 'ecs', cluster: 'shop', service: 'checkout' },
    role: 'arn:aws:iam::111122223333:role/executor',
    replaces: 'ecs-svc/1',
    expiresAt: Date.now(),
  });

  it('has no item, record, action request or report before the first commit', async () => {
    expect(await store.read(name)).toBeUndefined();
    expect(await store.readRecords(name, 1, 9)).toEqual([]);
    expect(await actionRequests.claim(buildActionRequest().id, 'a')).toBeUndefined();
    expect(await store.readExecutionResult(buildActionRequest().id)).toBeUndefined();
  });

  it('reads back what was committed, alone and in the list', async () => {
    expect(await commit(buildWrite(0, [buildRecord(1), buildRecordWithNotice(2)]))).toBe(true);
    const item = { name, version: 1, state: '{"after":0}', seq: 2, hash: 'hash-0', archived: 0, unsent: [2] };
    expect(await store.read(name)).toEqual(item);
    expect(await store.list()).toContainEqual(item);
    expect(await store.readRecords(name, 1, 2)).toEqual([buildRecord(1), buildRecordWithNotice(2)]);
  });

  it('keeps evidence with the commit that brings it, and none from a commit that is refused', async () => {
    const buildEvidence = (id: string) => ({ id, text: '{"summary":"é☃"}', expiresAt: Date.now() + 60_000 });
    expect(
      await store.commit({ writes: [buildWrite(0, [buildRecord(1)])], evidence: buildEvidence(`${name}.1`) }),
    ).toBe(true);
    expect(
      await store.commit({ writes: [buildWrite(0, [buildRecord(2)])], evidence: buildEvidence(`${name}.2`) }),
    ).toBe(false);
    expect(await store.readEvidence(`${name}.1`)).toBe('{"summary":"é☃"}');
    expect(await store.readEvidence(`${name}.2`)).toBeUndefined();
  });

  it('commits a change of state that has no record', async () => {
    expect(await commit(buildWrite(0, []))).toBe(true);
    expect(await store.read(name)).toMatchObject({ version: 1, seq: 0, unsent: [] });
  });

  it.each([0, 2])('refuses a commit that expects version %i of an item at version 1', async (version) => {
    await commit(buildWrite(0, [buildRecord(1)]));
    expect(await commit(buildWrite(version, [buildRecord(2)]))).toBe(false);
    expect(await store.read(name)).toMatchObject({ version: 1, seq: 1 });
  });

  it('writes nothing, not even the action request, when one of two items is stale', async () => {
    const other = `${name}-other`;
    await commit(buildWrite(0, [buildRecord(1)], other));
    const writes = [buildWrite(0, [buildRecord(1)]), buildWrite(0, [buildRecord(2)], other)];
    expect(await store.commit({ writes, actionRequest: buildActionRequest() })).toBe(false);
    expect(await store.read(name)).toBeUndefined();
    expect(await store.readRecords(name, 1, 1)).toEqual([]);
    expect(await actionRequests.claim(buildActionRequest().id, 'a')).toBeUndefined();
  });

  it('lets one of 20 concurrent commits win', async () => {
    const results = await Promise.all(
      Array.from({ length: 20 }, (_, index) => commit(buildWrite(0, [{ seq: 1, line: `${index}` }]))),
    );
    expect(results.filter(Boolean)).toHaveLength(1);
    expect(await store.readRecords(name, 1, 9)).toEqual([{ seq: 1, line: `${results.indexOf(true)}` }]);
  });

  it('orders records and unsent notices by number, and includes both ends of a range', async () => {
    const seqs = Array.from({ length: 12 }, (_, index) => index + 1);
    await commit(buildWrite(0, seqs.map(buildRecordWithNotice)));
    expect(await store.readRecords(name, 9, 11)).toEqual([9, 10, 11].map(buildRecordWithNotice));
    expect((await store.read(name))?.unsent).toEqual(seqs);
  });

  it('keeps the marks made between a read and its commit, and never moves the archive mark back', async () => {
    await commit(buildWrite(0, [buildRecordWithNotice(1), buildRecordWithNotice(2)]));
    await store.markArchived(name, 2);
    await store.markArchived(name, 1);
    await store.markSent(name, 1);
    expect(await commit(buildWrite(1, [buildRecordWithNotice(3)]))).toBe(true);
    expect(await store.read(name)).toMatchObject({ version: 2, archived: 2, unsent: [2, 3] });
  });

  it('counts each of 20 concurrent calls once, and starts again in the next window', async () => {
    const counts = await Promise.all(Array.from({ length: 20 }, () => store.incrementCounter(name, 60_000)));
    expect(new Set(counts).size).toBe(20);
    expect([Math.max(...counts), await store.incrementCounter(name, 120_000)]).toEqual([20, 1]);
  });

  it('takes the same notice marked as sent twice', async () => {
    await commit(buildWrite(0, [buildRecordWithNotice(1)]));
    await store.markSent(name, 1);
    await store.markSent(name, 1);
    expect((await store.read(name))?.unsent).toEqual([]);
  });

  it('gives an action request to one of 20 concurrent claimants, and keeps its report', async () => {
    const request = buildActionRequest();
    await store.commit({ writes: [buildWrite(0, [buildRecord(1)])], actionRequest: request });
    const claims = await Promise.all(
      Array.from({ length: 20 }, (_, index) => actionRequests.claim(request.id, `c${index}`)),
    );
    expect(claims.filter(Boolean)).toEqual([request]);
    expect(await store.readExecutionResult(request.id)).toBeUndefined();
    await actionRequests.saveResult(request.id, { result: 'doubt', detail: 'timed out' });
    expect(await store.readExecutionResult(request.id)).toEqual({ result: 'doubt', detail: 'timed out' });
    expect(await actionRequests.claim(request.id, 'late')).toBeUndefined();
    expect(await actionRequests.claim(request.id, `c${claims.findIndex(Boolean)}`)).toEqual(request);
  });

  it('archives records in order, and leaves one that is already there as it is', async () => {
    const records = Array.from({ length: 11 }, (_, index) => buildRecord(index + 1));
    for (const record of records) await archive.put(name, record);
    await archive.put(name, records[0]);
    await expect(archive.put(name, { seq: 1, line: 'forged' })).rejects.toThrow('another record 1');
    expect(await archived(name)).toEqual(records.map(({ line }) => line));
  });
}

describe('in memory', () => {
  defineContractTests(() => {
    const store = new MemoryStore();
    const archive = new MemoryArchive();
    return { store, actionRequests: store, archive, archived: async (name) => archive.objects.get(name) ?? [] };
  });
});

describe.skipIf(!emulator)("on the template's table and bucket", () => {
  let cloud: Cloud;
  let subject: Subject;
  beforeAll(async () => {
    cloud = await startCloud();
    vi.stubEnv('AWS_ENDPOINT_URL', cloud.endpoint);
    const { TABLE, BUCKET } = cloud.getFunction('gate').variables;
    subject = {
      store: createDynamoStore(TABLE),
      actionRequests: createActionRequestStore(TABLE),
      archive: createS3Archive(BUCKET),
      archived: async (name) => (await cloud.readLedgerObjects(name)).map((body) => body.slice(0, -1)),
    };
  });
  afterAll(() => cloud?.stop());
  defineContractTests(() => subject);
});
