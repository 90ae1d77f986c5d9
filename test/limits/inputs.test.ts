import { expect, it } from 'vitest';
import { ChainVerifier } from '../../lib/core/ledger/verify.ts';
import { readHistory } from '../../lib/sim/backtest-history.ts';
import { getRoleArn } from '../../lib/sim/identities.ts';
import { scenarioSchema } from '../../lib/sim/scenario.ts';
import { createSimulation, minutesToMs, summarizeSimulation } from '../sim/simulation-harness.ts';

const buildNestedArray = (depth) => `${'['.repeat(depth)}${']'.repeat(depth)}`;

it('ChainVerifier reports a deeply nested line without throwing', () => {
  const verifier = new ChainVerifier('shop');
  verifier.addLine(`{"v":${buildNestedArray(100_000)}}`);
  expect(verifier.error).toMatchObject({ seq: 1 });
});

it('readHistory stops at the first invalid item', () => {
  const text = JSON.stringify({ AlarmHistoryItems: Array(500_000).fill({}) });
  expect(() => readHistory('h', text)).toThrow('AlarmHistoryItems.0 is invalid');
});

it('scenarioSchema rejects 400 services for 90 days', () => {
  const services = Object.fromEntries(Array.from({ length: 400 }, (_, index) => [`s${index}`, {}]));
  expect(scenarioSchema.safeParse({ duration: '90d', services }).error.issues).toMatchObject([{ path: ['duration'] }]);
});

it('the gate returns 400 for a deeply nested request', async () => {
  const simulation = await createSimulation().run(0);
  const body = `{"service":"shop","proposal":${buildNestedArray(30_000)}}`;
  expect(
    await simulation.platform.sendHttpRequest({ operation: 'propose', body, callerArn: getRoleArn('operator') }),
  ).toMatchObject({
    status: 400,
  });
});

it('the longest log line gives a short excerpt', async () => {
  const log = 'out of memory '.padEnd(256 * 1024, '"[\\');
  const simulation = await createSimulation([
    { at: '1m', fault: 'hang' },
    { at: '2m', log },
  ]).run(minutesToMs(5));
  expect(summarizeSimulation(simulation).records.find(({ type }) => type === 'diagnosis')).toMatchObject({
    outcome: 'diagnosed',
  });
  expect([...simulation.cloud.store.evidenceById.values()].join().length).toBeLessThan(3000);
});
