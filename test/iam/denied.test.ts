import { readFileSync } from 'node:fs';
import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { describe, expect, it } from 'vitest';
import { HealingGate, Protection } from '../../lib/infra/index.ts';
import { REGION } from '../setup/loopback.ts';
import { ACCOUNT, formatArn, isAllowed, readAccount } from './account.ts';

const formatRoleArn = (name: string) => `arn:aws:iam::${ACCOUNT}:role/${name}`;

const stack = new Stack(new App(), 'Test', { env: { account: ACCOUNT, region: REGION } });
new HealingGate(stack, 'Gate', { notify: Topic.fromTopicArn(stack, 'Notify', formatArn('sns', 'notices')) });
new Protection(stack, 'cart', {
  target: { ecs: { cluster: 'shop', service: 'cart' }, family: 'cart', roles: [formatRoleArn('cart-task')] },
  logGroups: ['cart'],
  advisor: { model: 'us.amazon.nova-lite-v1:0' },
});
new Protection(stack, 'pay', { target: { lambda: { function: 'pay', alias: 'live' } }, alarms: ['pay-errors'] });
const account = readAccount(Template.fromStack(stack).toJSON().Resources);
const { find } = account;

const PRINCIPALS = {
  triage: find('GateTriageRole'),
  gate: find('GateRole'),
  api: find('GateApiRole'),
  advisor: find('GateAdvisorRole'),
  executor: find('GateExecutorRole'),
  cartExecutor: find('cartExecutorRole'),
  cartReader: find('cartLogReaderRole'),
  payExecutor: find('payExecutorRole'),
  caller: find('GateCallerPolicy'),
  auditor: find('GateAuditorPolicy'),
  administrator: formatRoleArn('administrator'),
};
account.grants.push({
  principal: PRINCIPALS.administrator,
  statement: { Effect: 'Allow', Action: '*', Resource: '*' },
});

const [table, bucket, gate, api] = ['GateTable', 'GateLedger', 'GateFunction', 'GateApiFunction'].map(find);
const record = `${bucket}/ledger/cart/000000000001.jsonl`;
const cart = formatArn('ecs', 'service/shop/cart');
const buildKeyContext = (...keys: string[]) => ({ 'dynamodb:LeadingKeys': keys });
const commitContext = buildKeyContext('STATE', 'RECORD#cart', 'ORDER#cart.1', 'EVIDENCE#cart.1');
const buildRevisionContext = (name: string) => ({ 'ecs:task-definition': formatArn('ecs', `task-definition/${name}`) });
const buildPassRoleContext = (service: string) => ({ 'iam:PassedToService': `${service}.amazonaws.com` });
const formatLogStreamArn = (group: string) => formatArn('logs', `log-group:${group}:log-stream:`);
const buildUrlContext = (value: string) => ({ 'lambda:InvokedViaFunctionUrl': value });
const ADMIN = 'administrator';

// Each request is simulated for every role. All but those listed must be denied.
const CASES = [
  ["read a service's logs", 'logs:FilterLogEvents', formatLogStreamArn('cart'), ['cartReader', ADMIN]],
  ["read another's logs", 'logs:FilterLogEvents', formatLogStreamArn('cart-admin'), [ADMIN]],
  ['read evidence', 'dynamodb:GetItem', table, ['gate', 'api', ADMIN], buildKeyContext('EVIDENCE#cart.1')],
  ['update state', 'dynamodb:UpdateItem', table, ['gate', 'api', ADMIN], buildKeyContext('STATE')],
  ['replace state', 'dynamodb:PutItem', table, [ADMIN], buildKeyContext('STATE')],
  ['write an order', 'dynamodb:PutItem', table, ['gate', 'api', ADMIN], buildKeyContext('ORDER#cart.1')],
  ['claim an order', 'dynamodb:UpdateItem', table, ['executor', ADMIN], buildKeyContext('ORDER#cart.1')],
  ['update a record', 'dynamodb:UpdateItem', table, [ADMIN], buildKeyContext('RECORD#cart')],
  ["update with all of a commit's keys", 'dynamodb:UpdateItem', table, ['gate', 'api', ADMIN], commitContext],
  ["put with all of a commit's keys", 'dynamodb:PutItem', table, ['gate', 'api', ADMIN], commitContext],
  [
    'update a record and an order',
    'dynamodb:UpdateItem',
    table,
    [ADMIN],
    buildKeyContext('RECORD#cart', 'ORDER#cart.1'),
  ],
  ['put a record and an unknown key', 'dynamodb:PutItem', table, [ADMIN], buildKeyContext('RECORD#cart', 'OTHER')],
  ['delete a record', 'dynamodb:DeleteItem', table, [ADMIN], buildKeyContext('RECORD#cart')],
  ['invoke the gate directly', 'lambda:InvokeFunction', gate, [ADMIN]],
  ['invoke the api by URL', 'lambda:InvokeFunction', api, ['caller', ADMIN], buildUrlContext('true')],
  [
    "call the api's URL",
    'lambda:InvokeFunctionUrl',
    api,
    ['caller', ADMIN],
    { 'lambda:FunctionUrlAuthType': 'AWS_IAM' },
  ],
  ['invoke the api with the URL key absent', 'lambda:InvokeFunction', api, []],
  ['invoke the api with the URL key false', 'lambda:InvokeFunction', api, [], buildUrlContext('false')],
  ['invoke the api with a qualifier', 'lambda:InvokeFunction', `${api}:$LATEST`, []],
  ['invoke the api with InvokeAsync', 'lambda:InvokeAsync', api, []],
  ['invoke the executor', 'lambda:InvokeFunction', find('GateExecutorFunction'), ['gate', 'api', ADMIN]],
  ['propose as triage', 'sqs:SendMessage', find('GateProposals'), ['triage']],
  ['open a case', 'sqs:SendMessage', find('GateCases'), ['triage']],
  ['send a diagnosis', 'sqs:SendMessage', find('GateDiagnoses'), ['advisor']],
  ['change a policy', 'ssm:PutParameter', formatArn('ssm', 'parameter/healgate/services/cart'), [ADMIN]],
  ['delete a policy', 'ssm:DeleteParameter', formatArn('ssm', 'parameter/healgate/services/cart'), [ADMIN]],
  ['add to the ledger', 's3:PutObject', record, ['gate', 'api', ADMIN], { 's3:if-none-match': '*' }],
  ['overwrite the ledger', 's3:PutObject', record, []],
  ['hide a ledger object', 's3:DeleteObject', record, []],
  ['delete a ledger version', 's3:DeleteObjectVersion', record, []],
  ["bypass the ledger's lock", 's3:BypassGovernanceRetention', record, []],
  ['expire the ledger', 's3:PutLifecycleConfiguration', bucket, []],
  ['restart a service', 'ecs:UpdateService', cart, ['cartExecutor', ADMIN]],
  ['roll it back', 'ecs:UpdateService', cart, ['cartExecutor', ADMIN], buildRevisionContext('cart:1')],
  ['give it another family', 'ecs:UpdateService', cart, [ADMIN], buildRevisionContext('cart-admin:1')],
  ['update another service', 'ecs:UpdateService', `${cart}-admin`, [ADMIN]],
  ['move an alias', 'lambda:UpdateAlias', formatArn('lambda', 'function:pay'), ['payExecutor', ADMIN]],
  ["move another function's", 'lambda:UpdateAlias', formatArn('lambda', 'function:payroll'), [ADMIN]],
  [
    'pass its task role to ECS',
    'iam:PassRole',
    formatRoleArn('cart-task'),
    ['cartExecutor', ADMIN],
    buildPassRoleContext('ecs-tasks'),
  ],
  ['pass it elsewhere', 'iam:PassRole', formatRoleArn('cart-task'), [ADMIN], buildPassRoleContext('lambda')],
  ['pass another role', 'iam:PassRole', formatRoleArn('other'), [ADMIN], buildPassRoleContext('ecs-tasks')],
  ['assume an executor role', 'sts:AssumeRole', PRINCIPALS.cartExecutor, ['executor']],
  ['assume a log-reader role', 'sts:AssumeRole', PRINCIPALS.cartReader, ['advisor']],
  ["assume the gate's role", 'sts:AssumeRole', PRINCIPALS.gate, []],
].map(([operation, action, resource, allowedRoles, context]) => ({
  operation,
  action,
  resource,
  allowedRoles,
  context,
}));

describe('of all the roles and an administrator', () => {
  it.each(CASES)('only $allowedRoles may $operation', async ({ action, resource, context, allowedRoles }) => {
    const allowed = [];
    for (const [name, principal] of Object.entries(PRINCIPALS)) {
      if (await isAllowed(account, { principal, action, resource, context })) allowed.push(name);
    }
    expect(allowed).toEqual(allowedRoles);
  });
});

it('has a reason in the threat model for each wildcard, and for no other', () => {
  const model = readFileSync(new URL('../../docs/threat-model.md', import.meta.url), 'utf8');
  const rows = model.split('| Wildcard | Reason |')[1].split('\n\n')[0];
  const explained = [...rows.matchAll(/^\| (.+) \| .+ \|$/gm)].flatMap(([, cell]) =>
    cell.match(/(?<=`)[^`\s,]+(?=`)/g),
  );
  const wildcards = account.grants
    .filter(({ principal }) => principal !== PRINCIPALS.administrator)
    .flatMap(({ statement: { Action, Resource, Condition } }) => [
      ...(Action.includes('*') || Resource === '*' ? [Action] : []),
      ...[Resource, ...Object.values(Condition ?? {}).flatMap(Object.values)].flat().filter((text) => /.\*/.test(text)),
    ])
    .map((text) =>
      text
        .replace(/^arn:([^:]*:){4}(GateLedger\w+\/)?/, '')
        .replace(REGION, 'REGION')
        .replace(/^(log-group:|task-definition\/)\w+/, '$1NAME')
        .replace(/^foundation-model\/.+/, 'foundation-model/NAME'),
    );
  expect(new Set(wildcards)).toEqual(new Set(explained));
});
