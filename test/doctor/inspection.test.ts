import { expect, it } from 'vitest';
import { isActionAllowed } from '../../lib/doctor/iam-policy.ts';
import { createInspection } from '../../lib/doctor/inspection.ts';
import { replyWithError, replyWithXml, startCannedAws } from '../aws/canned-aws.ts';
import { ACTION_REQUEST, formatDefinitionArn } from '../aws/fixtures.ts';

const replyWithResult = (name, body) =>
  replyWithXml(`<${name}Response><${name}Result>${body}</${name}Result></${name}Response>`);

it('counts neither a pending nor a deleted subscription as a subscriber', async () => {
  const members = ['PendingConfirmation', 'Deleted', 'arn:aws:sns:us-east-1:111122223333:page:1']
    .map((arn) => `<member><SubscriptionArn>${arn}</SubscriptionArn></member>`)
    .join('');
  await startCannedAws({
    ListSubscriptionsByTopic: () =>
      replyWithResult('ListSubscriptionsByTopic', `<Subscriptions>${members}</Subscriptions>`),
  });
  expect(await createInspection().countSubscriptions('page')).toEqual({ confirmed: 1, pending: 1 });
});

it("reads a queue's length, the sweeps and a revision's roles", async () => {
  await startCannedAws({
    GetQueueAttributes: () => ({ Attributes: { ApproximateNumberOfMessages: '3' } }),
    GetMetricStatistics: () => ({ Datapoints: [{ Sum: 1 }, { Sum: 1 }] }),
    DescribeTaskDefinition: () => ({
      taskDefinition: { taskDefinitionArn: formatDefinitionArn('web:7'), taskRoleArn: 'task' },
    }),
  });
  const inspection = createInspection();
  expect(await inspection.getQueueLength('http://127.0.0.1/dead')).toBe(3);
  expect(await inspection.countSweeps('Healgate', 0, 60_000)).toBe(2);
  expect((await inspection.describeRevision('web:7')).roles).toEqual(['arn:aws:iam::111122223333:role/task']);
});

it("reads a role's encoded policy, and matches its family whole", async () => {
  const Condition = { ArnLikeIfExists: { 'ecs:task-definition': formatDefinitionArn('web:*') } };
  const document = encodeURIComponent(
    JSON.stringify({ Statement: { Effect: 'Allow', Action: 'ecs:Update*', Resource: 'a', Condition } }),
  );
  await startCannedAws({
    ListRolePolicies: (_input, callIndex) =>
      callIndex === 0
        ? replyWithResult('ListRolePolicies', '<PolicyNames><member>Heal</member></PolicyNames>')
        : replyWithXml('<ErrorResponse><Error><Code>NoSuchEntity</Code></Error></ErrorResponse>', 404),
    GetRolePolicy: () => replyWithResult('GetRolePolicy', `<PolicyDocument>${document}</PolicyDocument>`),
  });
  const statements = (await createInspection().listRoleStatements(ACTION_REQUEST.role)) ?? [];
  const canDeploy = (service, release) =>
    isActionAllowed(statements, 'ecs:UpdateService', service, { 'ecs:task-definition': formatDefinitionArn(release) });
  expect([canDeploy('a', 'web:7'), canDeploy('a', 'web2:7'), canDeploy('ab', 'web:7')]).toEqual([true, false, false]);
  expect(await createInspection().listRoleStatements(ACTION_REQUEST.role)).toBeUndefined();
});

it.each([
  ['MUTABLE', [true, true, false]],
  ['IMMUTABLE', [false, false, false]],
  ['MUTABLE_WITH_EXCLUSION', [false, true, false]],
  ['IMMUTABLE_WITH_EXCLUSION', [true, false, false]],
])(
  'reports which references are mutable in a repository that is %s, from one call',
  async (imageTagMutability, expected) => {
    const imageTagMutabilityExclusionFilters = imageTagMutability.includes('_') ? [{ filter: 'v*' }] : [];
    const aws = await startCannedAws({
      DescribeRepositories: () => ({ repositories: [{ imageTagMutability, imageTagMutabilityExclusionFilters }] }),
    });
    const { isTagMutable } = createInspection();
    const images = [':v1', '', '@sha256:a'].map(
      (suffix) => `111122223333.dkr.ecr.us-east-1.amazonaws.com/shop/web${suffix}`,
    );
    expect(await Promise.all(images.map(isTagMutable))).toEqual(expected);
    expect(aws.getInputs('DescribeRepositories')).toEqual([
      { registryId: '111122223333', repositoryNames: ['shop/web'] },
    ]);
  },
);

it('does not cache a failed repository read', async () => {
  await startCannedAws({
    DescribeRepositories: (_, callIndex) =>
      callIndex === 0 ? replyWithError('AccessDeniedException') : { repositories: [{ imageTagMutability: 'MUTABLE' }] },
  });
  const { isTagMutable } = createInspection();
  const image = '111122223333.dkr.ecr.us-east-1.amazonaws.com/web:v1';
  await expect(isTagMutable(image)).rejects.toThrow();
  expect(await isTagMutable(image)).toBe(true);
});
