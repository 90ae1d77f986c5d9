import { App, Stack } from 'aws-cdk-lib';
import { expect, it } from 'vitest';
import { Protection, type ProtectOptions } from '../../lib/infra/index.ts';
import { formatAllow, formatArn, formatStatements, synthesizeStack } from './stacks.ts';

function synthesizeRoles(options: ProtectOptions) {
  const stack = new Stack(new App(), 'Shop');
  const target = { lambda: { function: 'pay', alias: 'live' } };
  new Protection(stack, 'Protect', { target, alarms: ['errors'], ...options });
  return synthesizeStack(stack)
    .listResources('IAM::Role', 'ProtectLogReader')
    .map(({ Properties }) => Properties);
}
const listGrants = (model?: string) =>
  formatStatements(synthesizeRoles({ logGroups: ['/pay'], advisor: { model } })[0].Policies[0].PolicyDocument);
const readGrant = formatAllow('logs:FilterLogEvents', formatArn('logs', 'log-group:/pay:*'));
const formatInvokeGrant = (resource: string, condition?: object) =>
  formatAllow('bedrock:InvokeModel', resource, condition);
const listProfileGrants = (profile: string, model: string) => [
  formatInvokeGrant(formatArn('bedrock', profile)),
  formatInvokeGrant(`arn:aws-cn:bedrock:*::foundation-model/${model}`, {
    StringEquals: { 'bedrock:InferenceProfileArn': formatArn('bedrock', profile) },
  }),
];

it('creates no role without logGroups, and rejects advisor.model without them', () => {
  expect(synthesizeRoles({})).toEqual([]);
  expect(() => synthesizeRoles({ advisor: { model: 'maker.model' } })).toThrow(
    '`advisor.model` is set without `logGroups`',
  );
});

it("trusts only this region's advisor, and reads only its own log groups", () => {
  const [{ Path, AssumeRolePolicyDocument }] = synthesizeRoles({ logGroups: ['/pay'] });
  expect(Path).toBe('/healgate/cn-north-1/log-reader/');
  expect(AssumeRolePolicyDocument.Statement.map(({ Condition }) => Condition)).toEqual([
    { ArnLike: { 'aws:PrincipalArn': 'arn:aws-cn:iam::111122223333:role/healgate/cn-north-1/function/advisor/*' } },
  ]);
  expect(listGrants()).toEqual([readGrant]);
});

it.each([
  ['maker.model-4.5-v1:0', [formatInvokeGrant('arn:aws-cn:bedrock:cn-north-1::foundation-model/maker.model-4.5-v1:0')]],
  ...['us', 'apac', 'us-gov', 'global'].map((geography): [string, string[]] => [
    `${geography}.maker.model-v1:0`,
    listProfileGrants(`inference-profile/${geography}.maker.model-v1:0`, 'maker.model-v1:0'),
  ]),
  [
    formatArn('bedrock', 'inference-profile/eu.maker.model'),
    listProfileGrants('inference-profile/eu.maker.model', 'maker.model'),
  ],
  [
    formatArn('bedrock', 'application-inference-profile/a1b2'),
    listProfileGrants('application-inference-profile/a1b2', '*'),
  ],
  [formatArn('bedrock', 'provisioned-model/a1b2'), [formatInvokeGrant(formatArn('bedrock', 'provisioned-model/a1b2'))]],
])('may call %s and no other model', (model, grants) => {
  expect(listGrants(model)).toEqual(
    [readGrant, formatInvokeGrant(formatArn('bedrock', 'project/default')), ...grants].sort(),
  );
});
