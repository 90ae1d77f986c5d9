import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, it, onTestFinished, vi } from 'vitest';
import { parseDocumentText } from '../../../lib/cli/document.ts';
import { runCommand } from '../../../lib/cli/setup/init.ts';
import { draftConfig } from '../../../lib/cli/setup/init-config.ts';
import { identifyCaller } from '../../../lib/core/decision/caller.ts';
import { configSchema } from '../../../lib/core/model/config.ts';
import { replyWithError, replyWithXml, startCannedAws } from '../../aws/canned-aws.ts';
import { createTempDirectory } from '../healgate.ts';

const account = '111122223333';
const arn = `arn:aws:sts::${account}:assumed-role/OnCall/session`;
const identity = replyWithXml(
  `<GetCallerIdentityResponse><GetCallerIdentityResult><Account>${account}</Account><Arn>${arn}</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>`,
);
const parseConfig = (text) => parseDocumentText('healgate.yaml', text, configSchema);
const buildMetric = (MetricName, dimensions) => ({
  MetricName,
  Dimensions: Object.entries(dimensions).map(([Name, Value]) => ({ Name, Value })),
});
const buildAlarm = (AlarmName, name, dimensions, fields = {}) => ({
  AlarmName,
  ...buildMetric(name, dimensions),
  ...fields,
});
const buildContainer = (group, region = 'us-east-1') => ({
  logConfiguration: { logDriver: 'awslogs', options: { 'awslogs-group': group, 'awslogs-region': region } },
});
const buildEcsTarget = (cluster, service, fields = {}) => ({
  target: { kind: 'ecs' as const, cluster, service },
  names: [service, `${cluster}-${service}`],
  metricSubjects: [],
  logGroups: [],
  alarms: [],
  ...fields,
});
const draftConfigText = (services, caller = arn) => draftConfig(services, { account, arn: caller }, 'us-east-1').text;

async function setUpAccount(handlers = {}) {
  const aws = await startCannedAws({
    GetCallerIdentity: () => identity,
    ListClusters: () => ({ clusterArns: [`arn:aws:ecs:us-east-1:${account}:cluster/shop`] }),
    ListServices: () => ({ serviceArns: ['web'] }),
    DescribeServices: ({ services }) => ({
      services: services.map((serviceName) => ({
        serviceName,
        status: serviceName === 'old' ? 'DRAINING' : 'ACTIVE',
        taskDefinition: 'web:1',
        loadBalancers: [{ targetGroupArn: `arn:aws:elasticloadbalancing:r:${account}:targetgroup/${serviceName}/1` }],
      })),
    }),
    DescribeTaskDefinition: () => ({
      taskDefinition: {
        containerDefinitions: [buildContainer('/web'), buildContainer('/web'), buildContainer('/far', 'eu-west-1'), {}],
      },
    }),
    GET: () => ({}),
    DescribeAlarms: () => ({}),
    ...handlers,
  });
  const stderrLines: string[] = [];
  const stderr = vi.spyOn(process.stderr, 'write').mockImplementation((line) => stderrLines.push(String(line)) > 0);
  onTestFinished(() => stderr.mockRestore());
  const file = join(createTempDirectory(), 'healgate.yaml');
  const runInit = async () => {
    expect(await runCommand(file, {})).toBe(0);
    return readFileSync(file, 'utf8');
  };
  return { aws, file, stderrLines, runInit };
}

it('init finds the active services of every cluster, across pages and in batches of 10', async () => {
  const { aws, runInit, stderrLines } = await setUpAccount({
    ListClusters: ({ nextToken }) =>
      nextToken ? { clusterArns: ['cluster/b'] } : { clusterArns: ['cluster/a'], nextToken: 'n' },
    ListServices: ({ nextToken }) =>
      nextToken ? { serviceArns: ['old'] } : { serviceArns: [...'0123456789xy'], nextToken: 'n' },
  });
  const text = await runInit();
  const { services } = parseConfig(text);
  expect(text.split('\n')[0]).toBe('# yaml-language-server: $schema=./node_modules/healgate/dist/healgate.schema.json');
  expect(Object.keys(services)).toHaveLength(24);
  expect(services['b-7']).toMatchObject({ ecs: { cluster: 'b', service: '7' }, mode: 'shadow', logGroups: ['/web'] });
  expect(Math.max(...aws.getInputs('DescribeServices').map((input) => input.services.length))).toBe(10);
  expect(stderrLines[0]).toContain('Found 24 ECS services and 0 Lambda aliases in us-east-1');
  expect(stderrLines.at(-1)).toContain('healgate deploy');
});

it("init uses a service's health alarms, comments out uncertain ones and omits autoscaling alarms", async () => {
  const web = { ClusterName: 'shop', ServiceName: 'web' };
  const group = { TargetGroup: 'targetgroup/web/1' };
  const low = { ComparisonOperator: 'LessThanThreshold' };
  const buildMetricStat = (name) => ({ MetricStat: { Metric: buildMetric(name, group) } });
  const MetricAlarms = [
    buildAlarm('memory', 'MemoryUtilization', web),
    buildAlarm('hosts', 'HealthyHostCount', group, low),
    {
      AlarmName: 'rate',
      Metrics: [{ Expression: 'a/b' }, buildMetricStat('HTTPCode_Target_2XX_Count'), buildMetricStat('RequestCount')],
    },
    buildAlarm('idle', 'CPUUtilization', web, low),
    buildAlarm('busy', 'RequestCount', group),
    buildAlarm('TargetTracking-web', 'CPUUtilization', web),
    buildAlarm('step', 'CPUUtilization', web, { AlarmActions: ['arn:aws:autoscaling:r:1:scalingPolicy:x'] }),
    buildAlarm('elsewhere', 'CPUUtilization', { ...web, ClusterName: 'other' }),
    { AlarmName: 'foreign', Metrics: [{ ...buildMetricStat('UnHealthyHostCount'), AccountId: '444455556666' }] },
  ];
  const { runInit } = await setUpAccount({
    DescribeAlarms: (_, callIndex) => (callIndex ? { MetricAlarms } : { NextToken: 'n' }),
  });
  const text = await runInit();
  expect(parseConfig(text).services.web?.alarms).toEqual(['hosts', 'memory', 'rate']);
  expect(text).toContain('# - idle  # fires on low utilisation');
  expect(text).toContain('# - busy  # measures traffic');
  expect(text).not.toMatch(/TargetTracking|step|elsewhere|foreign/);
});

it("init finds aliases, but not the gate's functions, and comments out one with no alarm of its own", async () => {
  const Functions = [
    { FunctionName: 'pay', LoggingConfig: { LogGroup: '/pay' } },
    { FunctionName: 'mail' },
    { FunctionName: 'own', Role: `arn:aws:iam::${account}:role/healgate/us-east-1/function/gate/Role` },
  ];
  const { runInit } = await setUpAccount({
    ListClusters: () => ({}),
    GET: (_, __, { pathname }) =>
      pathname.endsWith('aliases')
        ? { Aliases: [{ Name: 'live' }, ...(pathname.includes('pay') ? [{ Name: 'test' }] : [])] }
        : { Functions },
    DescribeAlarms: () => ({
      MetricAlarms: [
        buildAlarm('pay-errors', 'Errors', { FunctionName: 'pay', Resource: 'pay:live' }),
        buildAlarm('pay-all', 'Errors', { FunctionName: 'pay' }),
        buildAlarm('pay-v7', 'Errors', { FunctionName: 'pay', Resource: 'pay:live', ExecutedVersion: '7' }),
        buildAlarm('mail-all', 'Errors', { FunctionName: 'mail' }),
        buildAlarm('own-all', 'Errors', { FunctionName: 'own' }),
      ],
    }),
  });
  const text = await runInit();
  const { services } = parseConfig(text);
  expect(Object.keys(services)).toEqual(['mail', 'pay-live']);
  expect(services.mail).toMatchObject({ alarms: ['mail-all'], logGroups: ['/aws/lambda/mail'], mode: 'shadow' });
  expect(services['pay-live']).toMatchObject({ alarms: ['pay-errors'], logGroups: ['/pay'] });
  expect(text).toMatch(/# Left out: a Lambda alias needs at least one alarm.*\n {2}# pay-test:/);
});

it('init rejects an existing file, a dangling link and a missing directory before any call', async () => {
  const { aws, file } = await setUpAccount();
  writeFileSync(file, 'mine');
  symlinkSync(`${file}.gone`, `${file}.link`);
  await expect(runCommand(file, {})).rejects.toThrow('already exists');
  await expect(runCommand(`${file}.link`, {})).rejects.toThrow('already exists');
  await expect(runCommand(`${file}.gone/a.yaml`, {})).rejects.toThrow('its directory does not exist');
  expect(aws.calls).toEqual([]);
});

it('init does not overwrite a file that is created during discovery', async () => {
  const { file } = await setUpAccount({
    DescribeAlarms: () => {
      writeFileSync(file, 'mine');
      return {};
    },
  });
  await expect(runCommand(file, {})).rejects.toThrow('already exists');
  expect(readFileSync(file, 'utf8')).toBe('mine');
});

it('init reports AccessDenied and writes nothing', async () => {
  const { file } = await setUpAccount({ ListServices: () => replyWithError('AccessDeniedException') });
  await expect(runCommand(file, {})).rejects.toThrow('no permission');
  expect(existsSync(file)).toBe(false);
});

it('draftConfig keeps 20 alarms and 5 log groups, and lists the rest as comments', () => {
  const names = Array.from({ length: 22 }, (_, index) => `n${index + 10}`);
  const text = draftConfigText([
    buildEcsTarget('shop', 'web', { alarms: names.map((name) => ({ name })), logGroups: names }),
  ]);
  expect(parseConfig(text).services.web).toMatchObject({ alarms: names.slice(0, 20), logGroups: names.slice(0, 5) });
  expect(text).toContain('# - n31  # over the limit of 20');
});

it.each([
  [arn, { principal: `arn:aws:iam::${account}:role/OnCall` }],
  [`arn:aws:iam::${account}:user/team/ops`, { principal: `arn:aws:iam::${account}:user/team/ops` }],
  [`arn:aws:sts::${account}:assumed-role/AWSReservedSSO_On_Call_0123456789abcdef/s`, { permissionSet: 'On_Call' }],
])('draftConfig lists %s as an operator that the gate recognizes', (caller, entry) => {
  const config = parseConfig(draftConfigText([], caller));
  expect(config.proposers).toEqual({ operator: { ...entry, role: 'operator' } });
  expect(identifyCaller(config, caller, `arn:aws:lambda:us-east-1:${account}:function:gate`)?.role).toBe('operator');
});

it('draftConfig writes a valid config for the root user of an empty account', () => {
  expect(parseConfig(draftConfigText([], `arn:aws:iam::${account}:root`))).toEqual(configSchema.parse({}));
});

it('draftConfig writes a valid, complete and order-independent config for any names', async () => {
  const specialText = fc.constantFrom(
    '\nmode: enforce',
    '\r',
    '\u2028',
    '\u0085',
    '"',
    "'",
    ' #',
    ': ',
    '\\',
    'null',
    '\0',
  );
  const text = fc.string({
    unit: fc.oneof(specialText, fc.string({ unit: 'binary', minLength: 1, maxLength: 1 })),
    minLength: 1,
  });
  const word = fc.constantFrom('a', 'A', 'a-a', '_', '007', '1e3', 'true', '__proto__', 'constructor', 'x'.repeat(255));
  const pairs = fc.uniqueArray(fc.tuple(word, word), { selector: String });
  await fc.assert(
    fc.property(pairs, text, text, (targets, used, commented) => {
      const alarms = [{ name: used }, { name: commented, doubt: commented }];
      const services = targets.map(([cluster, service]) =>
        buildEcsTarget(cluster, service, { alarms, logGroups: [commented] }),
      );
      const written = draftConfigText(services);
      const found = Object.values(parseConfig(written).services).map((service) => [service.mode, service.alarms]);
      expect(found).toEqual(targets.map(() => ['shadow', [used]]));
      expect(draftConfigText(services.toReversed())).toBe(written);
    }),
    { seed: 1, numRuns: 100 },
  );
});
