import { appendRecord } from '../../../lib/core/ledger/chain.ts';
import { configSchema } from '../../../lib/core/model/config.ts';
import { recordSchema } from '../../../lib/core/model/record.ts';
import { createHarness, fireAlarm, toTime } from '../reconcile/reconcile-harness.ts';

export const toRecord = (entry) =>
  recordSchema.parse(JSON.parse(appendRecord({ seq: 1, hash: 'a' }, 'shop', toTime(1), undefined, entry).line));

export const createConfig = (service = {}, overrides = {}) =>
  configSchema.parse({ services: { shop: { ecs: { cluster: 'main', service: 'web' }, ...service } }, ...overrides });

/** The record of the playbook's allowed restart of v1. */
export function createRestartRecord(overrides = {}, facts = {}) {
  const [decision] = createHarness().observe(1, fireAlarm(0)).getEvents('decision');
  return toRecord({ ...decision, facts: { ...decision.facts, ...facts }, ...overrides });
}
