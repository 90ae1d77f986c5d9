// The events are not in the repository: see HEALGATE_DATA in docs/testing.md.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PutCompositeAlarmCommand } from '@aws-sdk/client-cloudwatch';
import { describe, expect, it } from 'vitest';
import { readVerifiedLedger } from './harness/chain.ts';
import { hasEcs } from './harness/cloud.ts';
import { startCheckout } from './harness/ecs-service.ts';

const directory = process.env.HEALGATE_DATA && join(process.env.HEALGATE_DATA, 'alarm-events');
const files = directory ? readdirSync(directory).filter((file) => file.endsWith('.json')) : [];

describe.skipIf(!hasEcs || !directory)("the alarm events of CloudWatch's documentation", () => {
  it.each(files)('%s restarts the service, unless the alarm is suppressed', async (file) => {
    const body = readFileSync(join(directory ?? '', file), 'utf8');
    const { alarmName, state, configuration } = JSON.parse(body).detail;
    const { alarmRule, actionsSuppressor } = configuration;
    const cloud = await startCheckout({ alarm: alarmName });
    if (alarmRule) {
      const input = { AlarmName: alarmName, AlarmRule: alarmRule, ActionsSuppressor: actionsSuppressor };
      await cloud.cloudwatch.send(new PutCompositeAlarmCommand(input));
    }
    await cloud.runSweep();
    await cloud.advanceMinutes(2);
    await cloud.setAlarm(state.value);
    const startIndex = cloud.calls.length;

    await cloud.getFunction('triage').queues[0].send(body);
    await cloud.drainQueues();

    const read = cloud.calls.slice(startIndex).flatMap(({ input }) => input.AlarmNames ?? []);
    expect(read).toContain(alarmName);
    const restarts = state.actionsSuppressedBy ? 0 : 1;
    expect(cloud.listUpdateCalls()).toHaveLength(restarts);
    const allowed = (await readVerifiedLedger(cloud, 'checkout')).filter(({ decision }) => decision === 'allow');
    expect(allowed).toHaveLength(restarts);
  });
});
