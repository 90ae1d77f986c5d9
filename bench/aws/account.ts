// Handlers that present a simulation as an AWS account with a deployed gate. Pages have AWS's maximum size.

import { AS_AGENT_HEADER } from '../../lib/api/operations.ts';
import { getRoleArn } from '../../lib/sim/identities.ts';
import type { Simulation } from '../../lib/sim/simulation.ts';
import { CLUSTER } from '../../lib/targets/ecs/simulator.ts';
import { createAlarmHandlers } from './alarms.ts';
import { createBucketHandlers } from './bucket.ts';
import { createEcsHandlers } from './ecs.ts';
import { ACCOUNT, IDENTITY_HANDLERS, REGION } from './identity.ts';
import { createLambdaHandlers } from './lambda.ts';
import { createParameterHandlers } from './parameters.ts';
import type { AwsHandlers } from './server.ts';
import { createStackHandlers } from './stacks.ts';
import { createTableHandlers } from './table.ts';

const SUBSCRIPTION = { SubscriptionArn: `arn:aws:sns:${REGION}:${ACCOUNT}:page:1` };

export function createAccountHandlers({ cloud, platform }: Simulation): AwsHandlers {
  return {
    ...IDENTITY_HANDLERS,
    ...createAlarmHandlers(cloud, CLUSTER),
    ...createBucketHandlers(cloud.archive),
    ...createEcsHandlers(cloud, CLUSTER),
    ...createLambdaHandlers(cloud),
    ...createParameterHandlers(cloud),
    ...createStackHandlers([...cloud.services.keys()]),
    ...createTableHandlers(cloud.store),
    FilterLogEvents: () => ({ events: [{ timestamp: Date.now(), message: 'TypeError: price is undefined' }] }),
    GetQueueAttributes: () => ({ Attributes: { ApproximateNumberOfMessages: '0' } }),
    ListSubscriptionsByTopic: () => ({ Subscriptions: { member: [SUBSCRIPTION] } }),
    Publish: () => ({}),
    /** The gate's Function URL. The gate's own calls stay in memory, and are neither delayed nor counted. */
    async Gate({ operation }: { operation: string }, { body, headers }) {
      const asAgent = AS_AGENT_HEADER in headers;
      const response = await platform.sendHttpRequest({ operation, body, callerArn: getRoleArn('operator'), asAgent });
      return new Response(response.body, { status: response.status });
    },
  };
}
