import { expect, it } from 'vitest';
import { runEvents } from './simulation-harness.ts';

it.each(['ecs', 'lambda'])(
  'the gate sends one notice within 6 hours when the live, confirmed %s release is retired',
  async (kind) => {
    const { notices, actionSummaries } = await runEvents([{ at: '10m', retire: 'v1' }], { kind }, { duration: '26h' });
    expect({ notices, actionSummaries }).toMatchObject({
      notices: [{ kind: 'warning', page: false }],
      actionSummaries: [],
    });
    expect(notices[0].at).toBeLessThanOrEqual(600 + 6 * 3600);
  },
);

it.each(['ecs', 'lambda'])(
  'the gate sends one notice within a minute when the %s rollback target is retired during a soak',
  async (kind) => {
    const events = [
      { at: '10m', deploy: 'v2', behaviour: 'healthy' },
      { at: '13m', retire: 'v1' },
    ];
    const { notices, actionSummaries } = await runEvents(events, { kind });
    expect({ notices, actionSummaries }).toMatchObject({
      notices: [{ kind: 'warning', page: false }],
      actionSummaries: [],
    });
    expect(notices[0].at).toBeLessThanOrEqual(14 * 60);
  },
);
