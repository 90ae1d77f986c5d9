import { CloudFormationClient, DescribeStackResourcesCommand } from '@aws-sdk/client-cloudformation';
import { describe, expect, it } from 'vitest';
import { MINUTE_MS } from '../../lib/common/duration.ts';
import {
  ACCOUNT,
  type Account,
  type Grant,
  getLeadingKey,
  isAllowed,
  type Request,
  readAccount,
} from '../iam/account.ts';
import { toIamRequests } from '../iam/requests.ts';
import { type Cloud, hasEcs } from './harness/cloud.ts';
import { startCheckout } from './harness/ecs-service.ts';
import { buildUrlEvent, startFunctionUrl } from './harness/function-url.ts';
import { startPay } from './harness/lambda-alias.ts';
import { createJsonReply, type Middleware } from './harness/proxy.ts';

/** Grants that AWS uses on a function's behalf, so no recorded call needs them. */
const EXEMPT_GRANTS = [
  // Lambda writes a function's logs and polls its queue.
  /^logs:(CreateLogStream|PutLogEvents) /,
  /^sqs:(ReceiveMessage|DeleteMessage|GetQueueAttributes) /,
  // ECS checks PassRole on a rollback, and Bedrock checks the project on each Converse.
  /^iam:PassRole /,
  /^bedrock:InvokeModel .*:project\/default$/,
];

/** Enough of tasks, images, logs and a model for each call that follows from them to be made. */
const stubResponses: Middleware = ({ action }, next) => {
  const taskArn = `arn:aws:ecs:us-east-1:${ACCOUNT}:task/shop/1`;
  const taskDefinitionArn = `arn:aws:ecs:us-east-1:${ACCOUNT}:task-definition/checkout:2`;
  const containers = [{ name: 'app', imageDigest: 'sha256:1' }];
  const message = 'java.lang.IllegalStateException: the pool is closed';
  const diagnosis = { summary: 'The pool is closed.', evidence: [0], action: 'none', target: '' };
  const reply = {
    'ecs:ListTasks': createJsonReply({ taskArns: [taskArn] }),
    'ecs:DescribeTasks': createJsonReply({ tasks: [{ taskArn, taskDefinitionArn, containers }] }),
    'ecr:BatchGetImage': createJsonReply({ images: [{ imageId: { imageDigest: 'sha256:1' } }] }),
    'logs:FilterLogEvents': createJsonReply({ events: [{ timestamp: Date.now(), logStreamName: 'app', message }] }),
    'bedrock:Converse': createJsonReply({
      stopReason: 'end_turn',
      output: { message: { content: [{ text: JSON.stringify(diagnosis) }] } },
    }),
  }[action];
  return reply ?? next();
};

/** Reports each function version as a container image. */
const stubImageFunction: Middleware = ({ action, caller }, next) => {
  if (caller === 'test') return next();
  const ResolvedImageUri = `444455556666.dkr.ecr.eu-west-1.amazonaws.com/pay@sha256:${'1'.repeat(64)}`;
  const reply = {
    'lambda:GetFunctionConfiguration': createJsonReply({ State: 'Active', PackageType: 'Image' }),
    'lambda:GetFunction': createJsonReply({ Code: { ResolvedImageUri } }),
    'ecr:BatchGetImage': createJsonReply({ images: [{ imageId: { imageDigest: 'sha256:1' } }] }),
  }[action];
  return reply ?? next();
};

const muteAlarms: Middleware = ({ action }, next) =>
  action === 'cloudwatch:ListAlarmMuteRules'
    ? createJsonReply({ AlarmMuteRuleSummaries: [{ Status: 'ACTIVE' }] })
    : next();

/** S3 stores the record, and answers as it would to a retry. */
const simulateExistingObject: Middleware = async ({ action }, next) => {
  const reply = await next();
  const body = Buffer.from('<Error><Code>PreconditionFailed</Code></Error>');
  return action === 's3:PutObject' ? { status: 412, headers: {}, body } : reply;
};

function denyAction(deniedAction: string): Middleware {
  const body = Buffer.from('<Error><Code>AccessDenied</Code></Error>');
  return ({ action }, next) => (action === deniedAction ? { status: 403, headers: {}, body } : next());
}

async function sweepAfter(cloud: Cloud, ...delaysInMinutes: number[]) {
  for (const minutes of delaysInMinutes) {
    cloud.advanceClock(minutes * MINUTE_MS);
    await cloud.runSweep();
  }
}

/** Makes the api function observe the service and decide, as the gate does for a queue message. */
async function proposeRollback(cloud: Cloud, service: string, target: string) {
  const body = JSON.stringify({ service, proposal: { source: 'operator', action: 'rollback', target } });
  const response = await cloud.invoke('api', buildUrlEvent(cloud.account, 'operator', { path: '/propose', body }));
  return JSON.parse(response.body);
}

async function healService() {
  const cloud = await startCheckout({
    logGroups: ['/ecs/checkout'],
    advisor: { model: 'us.amazon.nova-lite-v1:0', output: 'text' },
  });
  const healgate = await startFunctionUrl(cloud);
  cloud.addMiddleware(stubResponses);
  const image = '444455556666.dkr.ecr.eu-west-1.amazonaws.com/checkout';
  await cloud.deploy(`${image}:2`);
  await sweepAfter(cloud, 0, 2, 11, 1);
  await cloud.transitionAlarm('ALARM');
  await sweepAfter(cloud, 0, 2);
  await Promise.all([
    healgate('viewer', 'status'),
    healgate('viewer', 'incident', 'checkout'),
    healgate('agent', 'propose', 'checkout', 'restart', '--note', 'the pool is stuck'),
  ]);
  await cloud.transitionAlarm('OK');
  await sweepAfter(cloud, 10, 10);
  await cloud.deploy(`${image}:3`);
  await sweepAfter(cloud, 0, 2, 0);
  await cloud.transitionAlarm('ALARM');
  await sweepAfter(cloud, 0);
  expect(await proposeRollback(cloud, 'checkout', 'checkout:1')).toMatchObject({ decision: 'deny' });
  // The alarm stays on, so the gate pages, and reads the diagnosis for the page.
  await sweepAfter(cloud, 1, 1, 30);
  expect(cloud.listUpdateCalls().map(({ input }) => 'taskDefinition' in input)).toEqual([false, true]);
  return cloud;
}

async function healAlias() {
  const cloud = await startPay();
  cloud.addMiddleware(stubImageFunction);
  await startFunctionUrl(cloud);
  // Triage reads details only if the base observation is unchanged: in a soak without traffic, and for a muted alarm.
  await cloud.completeSoak(0);
  await sweepAfter(cloud, 0, 1);
  expect(await proposeRollback(cloud, 'pay', '1')).toMatchObject({ decision: 'deny' });
  await cloud.recordInvocations(5);
  await sweepAfter(cloud, 2, 5, 5);
  await cloud.deploy();
  await sweepAfter(cloud, 1);
  const unmute = cloud.addMiddleware(muteAlarms);
  await cloud.transitionAlarm('ALARM');
  await sweepAfter(cloud, 0);
  unmute();
  cloud.addMiddleware(simulateExistingObject);
  // The second proposal reads the action request of the first.
  expect(await proposeRollback(cloud, 'pay', '1')).toMatchObject({ decision: 'allow' });
  expect(await proposeRollback(cloud, 'pay', '1')).toMatchObject({ decision: 'deny' });
  await cloud.drainQueues();
  await sweepAfter(cloud, 1, 1);
  // The rollback did not clear the alarm. The api function sends the page that the gate could not publish.
  const restoreTopics = cloud.addMiddleware(denyAction('sns:Publish'));
  await sweepAfter(cloud, 30);
  restoreTopics();
  cloud.advanceClock(2 * MINUTE_MS);
  await proposeRollback(cloud, 'pay', '1');
  // The gate reads the record that the api function could not archive.
  const restoreArchive = cloud.addMiddleware(denyAction('s3:PutObject'));
  await proposeRollback(cloud, 'pay', '1');
  restoreArchive();
  await sweepAfter(cloud, 1, 1);
  expect(cloud.listUpdateCalls()).toHaveLength(1);
  return cloud;
}

/** Replaces physical ids with logical ids, so that two recordings form one account. */
async function normalizeRecording(cloud: Cloud) {
  const client = new CloudFormationClient({ endpoint: cloud.endpoint });
  const { StackResources = [] } = await client.send(new DescribeStackResourcesCommand({ StackName: 'Test' }));
  const resources = JSON.parse(JSON.stringify(cloud.template.Resources).replaceAll(cloud.account, ACCOUNT));
  let calls = JSON.stringify(cloud.calls);
  for (const { LogicalResourceId: id = '', PhysicalResourceId = '', ResourceType = '' } of StackResources) {
    if (/::(Role|Bucket|Table|Queue|Topic|Function)$/.test(ResourceType) && !resources[id].Properties?.FunctionName) {
      calls = calls.replaceAll(PhysicalResourceId.split(/[/:]/).at(-1) ?? '', id);
    }
  }
  return { resources, calls: JSON.parse(calls.replaceAll(cloud.account, ACCOUNT)) };
}

async function recordRequests() {
  const recordings = await Promise.all([healService().then(normalizeRecording), healAlias().then(normalizeRecording)]);
  const fullAccount = readAccount(Object.assign({}, ...recordings.map(({ resources }) => resources)));
  // The policies for callers and auditors are for people, not functions.
  const account = {
    ...fullAccount,
    grants: fullAccount.grants.filter(({ principal }) => principal.includes('/healgate/')),
  };
  const requests = recordings
    .flatMap(({ calls }) => calls)
    .filter(({ caller }) => !['test', 'viewer', 'agent'].includes(caller))
    .flatMap((call) => {
      const functionRole = [...account.resourcePolicies.keys()].find((role) =>
        role.includes(`/function/${call.caller}/`),
      );
      return toIamRequests(functionRole ?? call.caller, call);
    });
  return { account, requests: [...new Map(requests.map((request) => [JSON.stringify(request), request])).values()] };
}

let recorded: ReturnType<typeof recordRequests>;
const getRecording = () => (recorded ??= recordRequests());

async function listDeniedRequests(account: Account, requests: Request[]) {
  const results = await Promise.all(requests.map((request) => isAllowed(account, request)));
  return requests.filter((_, index) => !results[index]);
}

/** A grant is used if it alone allows a request. One with a wildcard in its action never is. */
async function listUnusedGrants(account: Account, requests: Request[]) {
  const unusedGrants: string[] = [];
  for (const grant of account.grants) {
    const { Action, Resource } = grant.statement;
    if (EXEMPT_GRANTS.some((pattern) => pattern.test(`${Action} ${Resource}`))) continue;
    const candidates = requests.filter(({ principal, action }) => principal === grant.principal && action === Action);
    if ((await listDeniedRequests({ ...account, grants: [grant] }, candidates)).length === candidates.length) {
      unusedGrants.push(`${grant.principal} ${Action} ${getLeadingKey(grant) ?? Resource}`);
    }
  }
  return unusedGrants;
}

describe.skipIf(!hasEcs)('the roles, against every call that the built functions make', () => {
  it('allow each call', async () => {
    const { account, requests } = await getRecording();
    expect(await listDeniedRequests(account, requests)).toEqual([]);
  });

  it('grant no action, resource or key prefix that no call uses', async () => {
    const { account, requests } = await getRecording();
    expect(await listUnusedGrants(account, requests)).toEqual([]);
  });

  it('fail the check with an unused key prefix', async () => {
    const { account, requests } = await getRecording();
    const { principal, statement } = account.grants.find((grant) => getLeadingKey(grant) === 'RATE#*') as Grant;
    const Condition = { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': 'RECORD#*' } };
    const grants = [statement, { ...statement, Condition }].map((statement) => ({ principal, statement }));
    expect(await listUnusedGrants({ ...account, grants }, requests)).toEqual([
      `${principal} dynamodb:UpdateItem RECORD#*`,
    ]);
  });

  it('fail the check with a missing grant', async () => {
    const { account, requests } = await getRecording();
    const grants = account.grants.filter(({ statement }) => statement.Action !== 's3:GetObject');
    const toS3 = requests.filter(({ action }) => action.startsWith('s3:'));
    const missed = await listDeniedRequests({ ...account, grants }, toS3);
    expect([...new Set(missed.map(({ action }) => action))]).toEqual(['s3:GetObject']);
  });
});
