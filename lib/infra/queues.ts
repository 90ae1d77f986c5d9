import { Duration, Validations } from 'aws-cdk-lib';
import { AnyPrincipal, Effect, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { type IQueue, Queue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import type { GateFunction } from './gate-function.ts';

const SECURITY_PROPS = { enforceSSL: true, encryption: QueueEncryption.SQS_MANAGED };

/** Lambda recommends 6 times the function timeout, so that it can retry a throttled batch. */
const getVisibilityTimeout = (timeout: Duration): Duration => Duration.seconds(6 * timeout.toSeconds());

/** The source queue is a message's only proof of its sender, and many roles may send to any queue. */
export function restrictSenders(queue: IQueue, sender: GateFunction): void {
  queue.addToResourcePolicy(
    new PolicyStatement({
      sid: `Only${sender.node.id}Sends`,
      effect: Effect.DENY,
      principals: [new AnyPrincipal()],
      actions: ['sqs:SendMessage'],
      resources: [queue.queueArn],
      conditions: { ArnNotEquals: { 'aws:PrincipalArn': sender.role.roleArn } },
    }),
  );
}

/** A message that fails 5 times moves to a dead-letter queue, which `Monitoring` alarms on. */
export function createWorkQueue(scope: Construct, id: string, consumerTimeout: Duration): Queue {
  const deadLetters = new Queue(scope, `${id}DeadLetters`, { ...SECURITY_PROPS, retentionPeriod: Duration.days(14) });
  return new Queue(scope, id, {
    ...SECURITY_PROPS,
    visibilityTimeout: getVisibilityTimeout(consumerTimeout),
    deadLetterQueue: { queue: deadLetters, maxReceiveCount: 5 },
  });
}

export function createAdvisorQueue(scope: Construct, id: string, consumerTimeout: Duration): Queue {
  const queue = new Queue(scope, id, {
    ...SECURITY_PROPS,
    visibilityTimeout: getVisibilityTimeout(consumerTimeout),
    retentionPeriod: Duration.minutes(15),
  });
  Validations.of(queue).acknowledge({
    id: 'AwsSolutions-SQS3',
    reason: 'Old advice is of no use and healing never waits for it, so a message that keeps failing expires.',
  });
  return queue;
}
