import { CloudWatchClient } from '@aws-sdk/client-cloudwatch';
import { onTestFailed, onTestFinished } from 'vitest';
import { startCloud } from './cloud.ts';
import { putAlarm } from './cloudwatch.ts';
import type { StackCustomizer } from './stack.ts';

/** For one test: a cloud with an alarm, which is OK. */
export async function startAlarmedCloud(AlarmName: string, customizeStack: StackCustomizer) {
  const cloud = await startCloud(customizeStack);
  onTestFailed(() => console.error(cloud.logs.slice(-40).join('\n')));
  onTestFinished(cloud.stop);

  const cloudwatch = new CloudWatchClient({ endpoint: cloud.endpoint });
  const setAlarm = await putAlarm(cloudwatch, AlarmName);

  /** Sends the event that CloudWatch would, and lets the functions react. */
  async function emitAlarmEvent(value: 'OK' | 'ALARM') {
    const detail = { alarmName: AlarmName, state: { value } };
    await cloud.emitEvent({ source: 'aws.cloudwatch', 'detail-type': 'CloudWatch Alarm State Change', detail });
    await cloud.drainQueues();
  }

  return {
    ...cloud,
    cloudwatch,
    setAlarm,
    emitAlarmEvent,
    transitionAlarm: (value: 'OK' | 'ALARM') => setAlarm(value).then(() => emitAlarmEvent(value)),

    /** Every call of `expectedAction` that did not come from the test. */
    getProductCalls: (expectedAction: string) =>
      cloud.calls.filter(({ action, caller }) => action === expectedAction && caller !== 'test'),
  };
}
