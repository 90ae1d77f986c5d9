import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { createTempDirectory, runHealgate } from '../healgate.ts';

const buildHistoryItem = (AlarmName, minute, stateValue) => ({
  AlarmName,
  Timestamp: new Date(Date.UTC(2026, 5, 1, 0, minute)).toISOString().replace('Z', '+00:00'),
  HistoryItemType: 'StateUpdate',
  HistoryData: JSON.stringify({ newState: { stateValue } }),
});
const buildAlarmPeriod = (name, from, to) => [buildHistoryItem(name, from, 'ALARM'), buildHistoryItem(name, to, 'OK')];
const flapping = Array.from({ length: 48 }, (_, index) =>
  buildAlarmPeriod('CPU high / web', 30 * index, 30 * index + 10),
).flat();

function runBacktest(items, flags = [], config = '') {
  const history = typeof items === 'string' ? items : JSON.stringify({ AlarmHistoryItems: items.toReversed() });
  const cwd = createTempDirectory({ history, config });
  return { cwd, ...runHealgate(['backtest', 'history', ...flags], { cwd }) };
}
const runBacktestJson = (items, flags = [], config = '') =>
  JSON.parse(runBacktest(items, ['--json', ...flags], config).stdout);

describe('healgate backtest', () => {
  it('compares a day of flapping with a restart on every alarm, and prints the caveats', () => {
    const { stdout } = runBacktest(flapping);
    // After the first page, each failure is shorter than the 20-minute backoff, and the service is unhealthy a third of
    // the time.
    expect(stdout).toMatch(/healgate +2 +1\nrestart on every alarm +48 +48/);
    expect(stdout).toMatch(/no deployments.*\n.*can't change its alarms/);
  });

  it('pages daily for a stuck alarm', () => {
    const { gate, pages } = runBacktestJson(buildAlarmPeriod('stuck', 0, 3 * 1440 + 120));
    expect(gate.restarts).toBe(2);
    expect(pages.map(({ at }) => at)).toEqual([1, 2, 3, 4].map((day) => `2026-06-0${day}T00:14:00.000Z`));
  });

  it("uses the config's policy, joins a service's alarms and ignores other alarms", () => {
    const config =
      'services: { web: { ecs: { cluster: c, service: s }, alarms: [a, b], restartBudget: 1, mode: shadow } }';
    const { services } = runBacktestJson(
      [...buildAlarmPeriod('a', 0, 4), ...buildAlarmPeriod('b', 2, 60), ...buildAlarmPeriod('c', 70, 80)],
      ['--config', 'config'],
      config,
    );
    expect(services).toEqual([{ service: 'web', alarms: ['a', 'b'], fired: 2, restarts: 1, pages: 1 }]);
  });

  it('prints a scenario that simulate runs to the same actions', () => {
    const input = runBacktest(flapping, ['--scenario']).stdout;
    expect(JSON.parse(runHealgate(['simulate', '-', '--json'], { input }).stdout).actions).toHaveLength(2);
  });

  it.each([
    ['{}', /AlarmHistoryItems: is missing/],
    ['ALARMHISTORYITEMS\tcpu', /history is not JSON/],
    [[], /no change of state/],
    [[{ ...buildHistoryItem('a', 0, 'OK'), Timestamp: '01/06/2026' }], /Timestamp: must be a time with its zone/],
    [[buildHistoryItem('a', 0, 'FINE')], /HistoryData is invalid/],
    [buildAlarmPeriod('a', 0, 200_000), /may span 90 days/],
  ])('rejects the history %j with the cause', (items, cause) => {
    expect(runBacktest(items)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(cause) });
  });
});

describe.skipIf(!process.env.HEALGATE_DATA)('healgate backtest on two weeks of real CPU readings', () => {
  const runRecordedHistory = (file) =>
    JSON.parse(runHealgate(['backtest', join(process.env.HEALGATE_DATA, 'alarm-history', file), '--json']).stdout);

  it('sends at most 25 pages for 118 alarms', () => {
    const { gate, restartOnEveryAlarm } = runRecordedHistory('flapping-cpu.json');
    expect(restartOnEveryAlarm.restarts).toBe(118);
    expect(gate.pages).toBeLessThanOrEqual(25);
  });

  it('restarts for at most a fifth of 118 alarms', () => {
    expect(runRecordedHistory('flapping-cpu.json').gate.restarts).toBeLessThanOrEqual(118 / 5);
  });

  it('handles a stuck alarm with at most 4 restarts and a daily reminder', () => {
    const { gate, pages } = runRecordedHistory('stuck-cpu.json');
    expect(gate.restarts).toBeLessThanOrEqual(4);
    expect(pages.filter(({ text }) => text.includes('still failing a day after')).length).toBeGreaterThanOrEqual(5);
  });
});
