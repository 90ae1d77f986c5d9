import type { ServerResponse } from 'node:http';
import { expect, it } from 'vitest';
import { createActuatorFactory } from '../../lib/aws/actuators.ts';
import type { ActionRequest } from '../../lib/core/model/action-request.ts';
import { closeConnection, replyWithError, startCannedAws } from './canned-aws.ts';
import { ACTION_REQUEST, AssumeRole, createEcsService, formatDefinitionArn, PAY_TARGET } from './fixtures.ts';

const sendAction = async (fields: Partial<ActionRequest> = {}) =>
  (await createActuatorFactory()({ ...ACTION_REQUEST, ...fields })).send();

it("reads and restarts a service under the service's own role", async () => {
  const aws = await startCannedAws({
    AssumeRole,
    DescribeServices: () => ({ services: [createEcsService('checkout')] }),
    UpdateService: () => ({}),
  });
  const actuator = await createActuatorFactory()(ACTION_REQUEST);
  expect((await actuator.describe())?.deployment).toBe('ecs-svc/1');
  expect((await actuator.send()).result).toBe('sent');
  expect(aws.getInputs('AssumeRole')).toMatchObject([
    { RoleArn: ACTION_REQUEST.role, RoleSessionName: ACTION_REQUEST.id },
  ]);
  expect(aws.getInputs('UpdateService')).toEqual([{ cluster: 'shop', service: 'checkout', forceNewDeployment: true }]);
  for (const { headers } of aws.calls.slice(1)) expect(headers.authorization).toContain('Credential=assumed/');
});

it("rolls a service back to the revision's ARN", async () => {
  const aws = await startCannedAws({ AssumeRole, UpdateService: () => ({}) });
  await sendAction({ action: 'rollback', release: 'web:5' });
  expect(aws.getInputs('UpdateService')).toEqual([
    { cluster: 'shop', service: 'checkout', taskDefinition: formatDefinitionArn('web:5') },
  ]);
});

it('moves an alias only from the revision that was decided on, and clears its weights', async () => {
  const aws = await startCannedAws({ AssumeRole, PUT: () => replyWithError('PreconditionFailedException', 412) });
  expect((await sendAction({ target: PAY_TARGET, action: 'rollback', release: '3', replaces: 'r' })).result).toBe(
    'refused',
  );
  expect(aws.getInputs('PUT')).toEqual([
    { FunctionVersion: '3', RevisionId: 'r', RoutingConfig: { AdditionalVersionWeights: {} } },
  ]);
});

it.each<[string, Partial<ActionRequest>]>([
  ['a rollback to a bare family', { action: 'rollback', release: 'web' }],
  ['a rollback to $LATEST', { target: PAY_TARGET, action: 'rollback', release: '$LATEST' }],
  ['a restart of an alias', { target: PAY_TARGET, release: '3' }],
])('refuses %s without a call', async (_, fields) => {
  const aws = await startCannedAws({ AssumeRole });
  expect((await sendAction(fields)).result).toBe('refused');
  expect(aws.calls).toHaveLength(1);
});

it.each([
  ['a denial', 'refused', replyWithError('AccessDeniedException')],
  ['a server error', 'doubt', replyWithError('ServerException', 500)],
  ['a dropped connection', 'doubt', closeConnection],
  ['no response', 'doubt', () => {}],
  ['a reply that stalls', 'doubt', (response: ServerResponse) => response.write('{')],
])('sends once, and reports %s as %s', async (_, result, reply) => {
  const aws = await startCannedAws({ AssumeRole, UpdateService: () => reply });
  expect((await sendAction()).result).toBe(result);
  expect(aws.getInputs('UpdateService')).toHaveLength(1);
});

it('sends once, and throws when AWS throttles the call', async () => {
  const aws = await startCannedAws({ AssumeRole, UpdateService: () => replyWithError('ThrottlingException') });
  await expect(sendAction()).rejects.toMatchObject({ name: 'ThrottlingException' });
  expect(aws.getInputs('UpdateService')).toHaveLength(1);
});

it('reports a 500 as unknown, even if it is named ThrottlingException', async () => {
  await startCannedAws({ AssumeRole, UpdateService: () => replyWithError('ThrottlingException', 500) });
  expect((await sendAction()).result).toBe('doubt');
});
