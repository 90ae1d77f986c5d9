import { expect, it, onTestFinished, vi } from 'vitest';
import { createJsonLogger } from '../../lib/aws/logger.ts';

it('writes each metric at once, under the namespace and dimension that the alarms read', () => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  const log = createJsonLogger('triage');
  log.metric('Sweeps', 1);
  log.metric('UnsentNotices', 0);
  const buildExpectedMetric = (Name: string, value: number) => ({
    _aws: { CloudWatchMetrics: [{ Namespace: 'Healgate', Dimensions: [['service']], Metrics: [{ Name }] }] },
    service: 'healgate',
    [Name]: value,
  });
  expect(write.mock.calls.map(([line]) => JSON.parse(String(line)))).toMatchObject([
    buildExpectedMetric('Sweeps', 1),
    buildExpectedMetric('UnsentNotices', 0),
  ]);
});
