import { expect, it, vi } from 'vitest';
import { createTriage } from '../../../lib/healing/triage/triage.ts';

function setUpSweep(list: () => Promise<unknown[]>) {
  const log = { info: vi.fn(), error: vi.fn(), metric: vi.fn() };
  const triage = createTriage({
    log,
    clock: { now: () => 0 },
    policies: { getSettings: async () => '{"v":1}', list: async () => new Map() },
    store: { list },
    queue: { send: async () => {} },
  } as never);
  return { sweep: triage.sweep, metrics: () => Object.fromEntries(log.metric.mock.calls) };
}

it('emits the sweep count and the total backlog of records and notices', async () => {
  const { sweep, metrics } = setUpSweep(async () => [
    { name: 'a', seq: 5, archived: 2, unsent: [4] },
    { name: 'b', seq: 9, archived: 8, unsent: [3, 9] },
  ]);
  await sweep();
  expect(metrics()).toEqual({ Sweeps: 1, UnarchivedRecords: 4, UnsentNotices: 3 });
});

it('does not count a sweep that failed', async () => {
  const { sweep, metrics } = setUpSweep(() => Promise.reject(new Error('no table')));
  await expect(sweep()).rejects.toThrow('no table');
  expect(metrics()).toEqual({});
});
