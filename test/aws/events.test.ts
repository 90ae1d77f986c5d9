import { expect, it } from 'vitest';
import { parseChangeEvent } from '../../lib/aws/events.ts';

const buildEvent = (source: string, type: string, detail: object) =>
  JSON.stringify({ source, 'detail-type': type, detail });
const buildTaskEvent = (group: string) =>
  buildEvent('aws.ecs', 'ECS Task State Change', { clusterArn: 'arn:cluster/shop', group });

it('parses only the name from an alarm event', () => {
  const detail = { alarmName: 'a/b: c', state: { value: 'ALARM' } };
  expect(parseChangeEvent(buildEvent('aws.cloudwatch', 'CloudWatch Alarm State Change', detail))).toEqual({
    alarm: 'a/b: c',
  });
});

it('parses the cluster and the service from a task event', () => {
  expect(parseChangeEvent(buildTaskEvent('service:checkout'))).toEqual({
    target: { kind: 'ecs', cluster: 'shop', service: 'checkout' },
  });
});

it.each([
  '',
  '{',
  'null',
  buildTaskEvent('family:web'),
  buildEvent('app', 'CloudWatch Alarm State Change', { alarmName: 'a' }),
])('returns undefined for %j', (body) => expect(parseChangeEvent(body)).toBeUndefined());
