// Replies and events recorded from AWS by others. They are not in this repository: HEALGATE_DATA names their directory.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { createActuatorFactory } from '../../lib/aws/actuators.ts';
import { createCloudWatchAlarms } from '../../lib/aws/alarms.ts';
import { parseChangeEvent } from '../../lib/aws/events.ts';
import { createTargetsPort } from '../../lib/targets/adapters.ts';
import { replyWithError, startCannedAws } from './canned-aws.ts';
import { ACTION_REQUEST, AssumeRole } from './fixtures.ts';

const dataDirectory = process.env.HEALGATE_DATA ?? '';
const redash = { kind: 'ecs', cluster: 'dev-redash', service: 'redash-server' } as const;

/** The recordings hold a time as an object; on the wire it is seconds since 1970. */
function readResponse(name: string): object {
  return JSON.parse(readFileSync(join(dataDirectory, 'api-responses', `${name}.json`), 'utf8'), (_, value) => {
    if (value?.__class__ !== 'datetime') return value;
    const { year, month, day, hour, minute, second, microsecond } = value;
    return Date.UTC(year, month - 1, day, hour, minute, second, microsecond / 1000) / 1000;
  }).data;
}

function readEvents(directory: string): string[] {
  const files = readdirSync(join(dataDirectory, directory)).filter((file) => file.endsWith('.json'));
  expect(files).not.toEqual([]);
  return files.map((file) => readFileSync(join(dataDirectory, directory, file), 'utf8'));
}

describe.skipIf(!dataDirectory)('recordings', () => {
  it.each([
    ['1', { release: 'dev-redash-server:75', running: 1, runningOld: 0, rolloutPhase: 'COMPLETED' }],
    ['2', { release: 'dev-redash-server:77', running: 0, runningOld: 1, rolloutPhase: 'IN_PROGRESS' }],
  ])('reads DescribeServices %s', async (fileNumber, expected) => {
    await startCannedAws({ DescribeServices: () => readResponse(`ecs.DescribeServices_${fileNumber}`) });
    expect(await createTargetsPort().describe([redash])).toMatchObject([
      { ...expected, desired: 1, blockedActions: {} },
    ]);
  });

  it('reads DescribeTaskDefinition', async () => {
    await startCannedAws({
      DescribeTaskDefinition: () => readResponse('ecs.DescribeTaskDefinition_1'),
      BatchGetImage: () => replyWithError('AccessDeniedException'),
    });
    expect(await createTargetsPort().describeRelease(redash, 'dev-redash-server:75')).toEqual({
      status: 'active',
      images: [
        {
          image: expect.stringContaining('/stacklet-redash:'),
          digest: 'unreadable',
          error: 'AccessDeniedException: no',
        },
      ],
    });
  });

  it('reads UpdateService', async () => {
    await startCannedAws({ AssumeRole, UpdateService: () => readResponse('ecs.UpdateService_1') });
    expect((await (await createActuatorFactory()({ ...ACTION_REQUEST, target: redash })).send()).result).toBe('sent');
  });

  it('reads DescribeAlarms for a composite, with the metric alarm as its child', async () => {
    await startCannedAws({
      DescribeAlarms: (_, callIndex) => readResponse(`cloudwatch.DescribeAlarms-${callIndex ? 'metric' : 'composite'}`),
    });
    const alarms = createCloudWatchAlarms();
    const window = 5 * 3_600_000;
    expect(await alarms.describe(['c7n-composite-alarm'])).toMatchObject([
      { value: 'OK', since: Date.parse('2022-10-31T18:29:30.076Z'), window, suppressed: false },
    ]);
    expect(await alarms.describe(['c7n-test-alarm-delete'])).toMatchObject([
      { value: 'INSUFFICIENT_DATA', since: Date.parse('2017-02-19T18:36:51.810Z'), window },
    ]);
  });

  it('parses the alarm name from every alarm event', () => {
    for (const body of readEvents('alarm-events'))
      expect(parseChangeEvent(body)).toEqual({ alarm: JSON.parse(body).detail.alarmName });
  });

  it("ignores every ECS event except one about a service's task", () => {
    const bodies = readEvents('ecs-events');
    expect(bodies.flatMap((body) => parseChangeEvent(body) ?? [])).toEqual([]);
    const serviceBodies = bodies.map((body) => body.replace('family:sample-fargate', 'service:web'));
    expect(serviceBodies.flatMap((body) => parseChangeEvent(body) ?? [])).toEqual([
      { target: { kind: 'ecs', cluster: 'FargateCluster', service: 'web' } },
    ]);
  });
});
