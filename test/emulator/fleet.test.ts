// The built `init`, `deploy` and `doctor`, on an account of 30 services that were made by other means.
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CloudWatch } from '@aws-sdk/client-cloudwatch';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { ECR } from '@aws-sdk/client-ecr';
import { ECS } from '@aws-sdk/client-ecs';
import { IAM } from '@aws-sdk/client-iam';
import { Lambda } from '@aws-sdk/client-lambda';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import { strToU8, zipSync } from 'fflate';
import { expect, inject, it, onTestFinished } from 'vitest';
import { parse, stringify } from 'yaml';
import { getStateKey, ITEM_FORMAT } from '../../lib/aws/table.ts';
import { parsePolicy } from '../../lib/core/model/deserialize.ts';
import { createInitialFleet } from '../../lib/core/model/fleet.ts';
import { getTarget, limitsSchema } from '../../lib/core/model/policy.ts';
import { FLEET, GATE_PARAMETER, POLICY_PATH } from '../../lib/core/model/resource-names.ts';
import { createInitialState } from '../../lib/core/model/state.ts';
import { CLI_PATH, createTempDirectory } from '../cli/healgate.ts';
import { REGION } from '../setup/loopback.ts';
import { startMoto } from '../setup/moto.ts';
import { buildCdkEnv, CDK_PATH } from './harness/cdk.ts';
import { putAlarm } from './harness/cloudwatch.ts';

const ACCOUNT = '123456789012';
const cluster = 'shop';
const buildNames = (name, length) => Array.from({ length }, (_, index) => `${name}-${index}`);
const ECS_SERVICES = [
  ...['blue-green', 'mutable', 'retired', 'deleted', 'no-alarm', 'disabled', 'no-data', 'new-role', 'no-role'],
  ...['garbled', 'bad-state', 'inactive', 'no-image', 'moved', 'paused', ...buildNames('web', 10)],
];
const ALIASES = ['latest', 'canary', ...buildNames('fn', 3)];
const formatRoleArn = (name) => `arn:aws:iam::${ACCOUNT}:role/${name}`;
const formatImageUri = (name) => `${ACCOUNT}.dkr.ecr.${REGION}.amazonaws.com/${name}:v1`;

/** A server of its own: `init` reads the whole account, and an account has one gate. */
async function startAccount() {
  const { endpoint, stop } = await startMoto(inject('rejectingEndpoint'));
  onTestFinished(stop);
  const cwd = createTempDirectory();
  const env = buildCdkEnv(endpoint, cwd);
  const runNode = (...args) =>
    new Promise<{ status: unknown; stdout: string; stderr: string }>((resolve) => {
      execFile(process.execPath, args, { cwd, env, maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
        resolve({ status: error ? error.code : 0, stdout, stderr }),
      );
    });
  const config = { endpoint };
  return {
    file: join(cwd, 'healgate.yaml'),
    cdk: (...args) => runNode(CDK_PATH, ...args, '--no-notices'),
    async healgate(commandLine: string, status: number) {
      const result = await runNode(CLI_PATH, ...commandLine.split(' '));
      expect(result.status, `${commandLine}\n${result.stderr}`).toBe(status);
      return result;
    },
    cloudwatch: new CloudWatch(config),
    dynamodb: new DynamoDB(config),
    ecr: new ECR(config),
    ecs: new ECS(config),
    iam: new IAM(config),
    lambda: new Lambda(config),
    sqs: new SQS({ ...config, useQueueUrlAsEndpoint: false }),
    ssm: new SSM(config),
  };
}

async function registerRevision({ ecs }, family, role = 'task') {
  const containerDefinitions = [{ name: 'app', image: formatImageUri(family), memory: 512 }];
  const { taskDefinition } = await ecs.registerTaskDefinition({
    family,
    taskRoleArn: formatRoleArn(role),
    containerDefinitions,
  });
  return taskDefinition.taskDefinitionArn;
}

async function pushImage({ ecr }, repositoryName) {
  const mediaType = 'application/vnd.oci.image.manifest.v1+json';
  const imageManifest = JSON.stringify({ schemaVersion: 2, mediaType, middlewares: [] });
  await ecr.putImage({ repositoryName, imageTag: 'v1', imageManifest });
}

async function addAlarm({ cloudwatch }, name, Namespace, dimensions) {
  const setAlarm = await putAlarm(cloudwatch, `${name}-errors`, {
    Namespace,
    Dimensions: Object.entries(dimensions).map(([Name, Value]) => ({ Name, Value })),
    ActionsEnabled: name !== 'disabled',
  });
  await setAlarm(name === 'no-data' ? 'INSUFFICIENT_DATA' : 'OK');
}

async function addServices(account) {
  const { ecr, ecs, iam, lambda } = account;
  await ecs.createCluster({ clusterName: cluster });
  for (const name of ECS_SERVICES) {
    await ecr.createRepository({
      repositoryName: name,
      imageTagMutability: name === 'mutable' ? 'MUTABLE' : 'IMMUTABLE',
    });
    if (name !== 'no-image') await pushImage(account, name);
    if (name === 'retired')
      await ecs.deregisterTaskDefinition({ taskDefinition: await registerRevision(account, name) });
    await ecs.createService({
      cluster,
      serviceName: name,
      desiredCount: 1,
      taskDefinition: await registerRevision(account, name),
      deploymentController: { type: name === 'blue-green' ? 'CODE_DEPLOY' : 'ECS' },
    });
    await addAlarm(account, name, 'Shop', { ClusterName: cluster, ServiceName: name });
  }
  const Statement = [{ Effect: 'Allow', Principal: { Service: 'lambda.amazonaws.com' }, Action: 'sts:AssumeRole' }];
  await iam.createRole({
    RoleName: 'fn',
    AssumeRolePolicyDocument: JSON.stringify({ Version: '2012-10-17', Statement }),
  });
  for (const FunctionName of ALIASES) {
    const buildCode = (build) => ({ ZipFile: zipSync({ 'index.js': strToU8(`exports.handler = () => ${build};`) }) });
    const settings = { Role: formatRoleArn('fn'), Runtime: 'nodejs26.x', Handler: 'index.handler' };
    await lambda.createFunction({ FunctionName, ...settings, Code: buildCode(1), Publish: true });
    await lambda.updateFunctionCode({ FunctionName, ...buildCode(2), Publish: true });
    await lambda.createAlias({
      FunctionName,
      Name: 'live',
      FunctionVersion: FunctionName === 'latest' ? '$LATEST' : '1',
      RoutingConfig: FunctionName === 'canary' ? { AdditionalVersionWeights: { 2: 0.1 } } : undefined,
    });
    await addAlarm(account, FunctionName, 'AWS/Lambda', { FunctionName });
  }
}

const getExecutorRoleName = (policy) => JSON.parse(policy).executorRole.split('/').at(-1);

/** moto's CloudFormation stores an inline policy as Python prints it, which is not JSON. */
async function repairInlinePolicies({ iam }, policies) {
  for (const policy of Object.values(policies)) {
    const names = { RoleName: getExecutorRoleName(policy), PolicyName: 'Heal' };
    const { PolicyDocument } = await iam.getRolePolicy(names);
    await iam.putRolePolicy({ ...names, PolicyDocument: decodeURIComponent(PolicyDocument).replaceAll("'", '"') });
  }
}

/** Injects one fault for each check. moto runs no gate, so the state items are written here. */
async function injectFaults(account, policies) {
  const { cloudwatch, dynamodb, ecs, iam, sqs, ssm } = account;
  const { table, deadLetters } = JSON.parse((await ssm.getParameter({ Name: GATE_PARAMETER })).Parameter.Value);
  await sqs.sendMessage({ QueueUrl: deadLetters[0], MessageBody: 'lost' });
  await ecs.deleteService({ cluster, service: 'deleted', force: true });
  await cloudwatch.deleteAlarms({ AlarmNames: ['no-alarm-errors'] });
  await ecs.updateService({
    cluster,
    service: 'new-role',
    taskDefinition: await registerRevision(account, 'new-role', 'other'),
  });
  await ecs.deregisterTaskDefinition({ taskDefinition: 'inactive:1' });
  await ssm.putParameter({ Name: `${POLICY_PATH}/garbled`, Value: '{', Type: 'String', Overwrite: true });
  const RoleName = getExecutorRoleName(policies['no-role']);
  await iam.deleteRolePolicy({ RoleName, PolicyName: 'Heal' });
  await iam.deleteRole({ RoleName });
  const pause = { by: 'operator', reason: 'maintenance', until: null };
  const buildConfirmed = (name, images = {}) => [
    {
      release: `${name}:1`,
      at: 0,
      deployment: 'first',
      images,
      lastLiveAt: null,
      availability: 'available',
      suspect: false,
    },
  ];
  const states = {
    'bad-state': { v: 0 },
    inactive: { confirmed: buildConfirmed('inactive') },
    'no-image': { confirmed: buildConfirmed('no-image') },
    moved: { confirmed: buildConfirmed('moved', { [formatImageUri('moved')]: `sha256:${'0'.repeat(64)}` }) },
    paused: { pause },
    'web-1': { confirmed: buildConfirmed('web-1') },
  };
  const putState = (name, state) => {
    const fields = { v: ITEM_FORMAT, version: { N: '1' }, seq: { N: '0' }, hash: { S: '0'.repeat(64) } };
    const Item = { ...getStateKey(name), ...fields, state: { S: JSON.stringify(state) } };
    return dynamodb.putItem({ TableName: table, Item });
  };
  for (const [name, changes] of Object.entries(states)) {
    const state = createInitialState();
    const policy = parsePolicy(name, policies[name]);
    const target = JSON.stringify(getTarget(policy));
    state.policy = { digest: '', target, shadow: true, since: 0, limits: limitsSchema.parse(policy) };
    await putState(name, { ...state, ...changes });
  }
  await putState(FLEET, { ...createInitialFleet(), pause });
}

it.skipIf(inject('emulator')?.kind !== 'moto')('takes 30 services from init, through deploy, to doctor', async () => {
  const account = await startAccount();
  const { healgate, file, ssm } = account;
  const readPolicies = async () => {
    const Names = [...ECS_SERVICES, ...ALIASES].map((name) => `${POLICY_PATH}/${name}`);
    const replies = await Promise.all(
      [0, 10, 20].map((offset) => ssm.getParameters({ Names: Names.slice(offset, offset + 10) })),
    );
    const parameters = replies.flatMap(({ Parameters = [] }) => Parameters);
    return Object.fromEntries(parameters.map(({ Name = '', Value = '' }) => [Name.split('/').at(-1), Value]));
  };
  await addServices(account);
  await healgate('init', 0);
  const written = readFileSync(file, 'utf8');
  const config = parse(written);
  expect(Object.keys(config.services)).toHaveLength(30);

  await ssm.putParameter({ Name: GATE_PARAMETER, Value: '{}', Type: 'String' });
  expect((await healgate('deploy --yes', 2)).stderr).toContain('belongs to a stack other than Healgate');
  await ssm.deleteParameter({ Name: GATE_PARAMETER });

  const services = {
    a: { ecs: { cluster, service: 'absent' }, alarms: ['silent'] },
    b: { lambda: { function: 'fn-0', alias: 'absent' }, alarms: ['fn-0-errors'] },
    c: { ecs: { cluster, service: 'web-0' } },
  };
  await ssm.putParameter({ Name: `${POLICY_PATH}/c`, Value: '{}', Type: 'String' });
  writeFileSync(file, stringify({ services, notify: `arn:aws:sns:${REGION}:${ACCOUNT}:absent` }));
  const { stderr } = await healgate('deploy --yes', 2);
  expect(stderr).toContain('healgate.yaml:3: services.a.ecs: no ECS service shop/absent');
  expect(stderr).toContain('healgate.yaml:7: services.a.alarms[0]: no alarm "silent"');
  expect(stderr).toContain('healgate.yaml:9: services.b.lambda: no alias fn-0:absent');
  expect(stderr).toContain('services.c: another stack already protects');
  expect(stderr).toContain('notify: no topic');
  await ssm.deleteParameter({ Name: `${POLICY_PATH}/c` });

  writeFileSync(file, written);
  expect((await healgate('deploy --yes', 2)).stderr).toContain(`npx cdk bootstrap aws://${ACCOUNT}/${REGION}`);
  expect((await account.cdk('bootstrap', `aws://${ACCOUNT}/${REGION}`)).status).toBe(0);
  expect((await healgate('deploy --diff', 0)).stdout).toContain('Protect-web-0');
  expect(await readPolicies()).toEqual({});
  expect((await healgate('deploy --yes', 0)).stderr).toMatch(/0 enforced, 30 in shadow mode.*healgate doctor/s);
  const deployed = await readPolicies();
  expect(Object.keys(deployed)).toHaveLength(30);

  await repairInlinePolicies(account, deployed);
  await injectFaults(account, deployed);
  const { findings } = JSON.parse((await healgate('doctor --json', 1)).stdout);
  const servicesByCheck = {};
  for (const { check, level, service, detail } of findings) {
    // The checks that need an unreadable state can't run, and say so.
    if (level === 'unchecked' && service === 'bad-state') continue;
    const key = level === 'unchecked' && check !== 'mute_rules' ? `${check}: ${detail}` : check;
    servicesByCheck[key] = [...new Set([...(servicesByCheck[key] ?? []), service])];
  }
  const { shadow, nothing_confirmed, mute_rules, ...faults } = servicesByCheck as Record<string, string[]>;
  expect(shadow).toHaveLength(29);
  // moto has no ListAlarmMuteRules.
  expect(mute_rules).toContain('web-0');
  expect(nothing_confirmed).toContain('web-0');
  expect(faults).toEqual({
    sweep: [null],
    page_subscribers: [null],
    dead_letters: [null],
    // moto's CloudFormation creates no alarms.
    gate_alarms: [null],
    fleet_paused: [null],
    policy: ['garbled'],
    state: ['bad-state'],
    target: ['deleted'],
    controller: ['blue-green'],
    unpublished: ['latest'],
    weighted: ['canary'],
    alarm_missing: ['no-alarm'],
    alarm_disabled: ['disabled'],
    alarm_no_data: ['no-data'],
    rollback_target: ['inactive'],
    rollback_image: ['no-image'],
    // The confirmed release of web-1 has no recorded digest.
    image_moved: ['moved', 'web-1'],
    mutable_tag: ['mutable'],
    releases_retired: ['retired'],
    executor_role: ['no-role'],
    executor_role_live: ['new-role'],
    paused: ['paused'],
  });

  // Unlike CloudFormation, moto can't delete a stack that has lost a role.
  await account.iam.createRole({ RoleName: getExecutorRoleName(deployed['no-role']), AssumeRolePolicyDocument: '{}' });
  writeFileSync(file, stringify({ ...config, services: {}, ephemeral: true }));
  expect((await healgate('deploy --yes --prune', 2)).stderr).toContain('the deployed gate is durable');
  writeFileSync(file, stringify({ ...config, services: {} }));
  expect((await healgate('deploy --yes', 2)).stderr).toContain('add --prune');
  expect(Object.keys(await readPolicies())).toHaveLength(30);
  const emptied = await healgate('deploy --yes --prune', 0);
  expect(emptied.stderr).toMatch(/ends their protection: .*web-0/);
  expect(emptied.stderr).not.toContain('WARNING');
  expect(await readPolicies()).toEqual({});
});
