import { readFileSync } from 'node:fs';
import { App } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { addFleet } from '../../lib/infra/fleet.ts';
import { assignStacks, isServiceStack, planSchema, SERVICES_PER_STACK } from '../../lib/infra/fleet-plan.ts';
import { createTempDirectory } from '../cli/healgate.ts';

const env = { account: '111122223333', region: 'us-east-1' };
const buildNames = (count, prefix = 's') => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const getStackByService = (stacks) =>
  new Map(Object.entries<string[]>(stacks).flatMap(([stack, names]) => names.map((name) => [name, stack])));

function synthesizeFleet(config, definitions = {}) {
  const app = new App({ outdir: createTempDirectory() });
  const stacks = assignStacks(Object.keys(config.services ?? {}), {});
  addFleet(app, planSchema.parse({ env, config, definitions, stacks }));
  return app.synth();
}

it('moves no service of 1,000 when others are added and removed, and overfills no stack', async () => {
  const edit = fc.record({ from: fc.nat(1000), removed: fc.nat(100), added: fc.nat(100) });
  const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 4 }), (edits) => {
    const services = buildNames(1000);
    let stacks = assignStacks(services, {});
    for (const [round, { from, removed, added }] of edits.entries()) {
      const before = getStackByService(stacks);
      services.splice(from, removed, ...buildNames(added, `r${round}-`));
      stacks = assignStacks(services, stacks);
      expect(Object.values(stacks).flat().sort()).toEqual(services.toSorted());
      expect([...getStackByService(stacks)].filter(([name, stack]) => (before.get(name) ?? stack) !== stack)).toEqual(
        [],
      );
      expect(Math.max(...Object.values(stacks).map(({ length }) => length))).toBeLessThanOrEqual(SERVICES_PER_STACK);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

it('keeps an emptied stack in the plan, so that its services are removed', () => {
  const deployed = { 'Healgate-Services-1': ['a'], 'Healgate-Services-2': ['b'] };
  expect(assignStacks(['a'], deployed)).toEqual({ 'Healgate-Services-1': ['a'], 'Healgate-Services-2': [] });
});

it.each(['Healgate', 'Healgate-Services-', 'Healgate-Services-01', 'Healgate-Services-1-old'])(
  'isServiceStack rejects %s',
  (name) => expect(isServiceStack(name)).toBe(false),
);

it("fits a full stack of the largest policies within CloudFormation's limits", () => {
  const padName = (name, length) => name.padEnd(length, 'x');
  const names = buildNames(SERVICES_PER_STACK).map((name) => padName(name, 64));
  // A quote takes two bytes in the policy, and four in the template.
  const quotes = '"'.repeat(200);
  const buildService = (name, patterns) => ({
    ecs: { cluster: padName('c', 255), service: padName(name, 255) },
    logGroups: buildNames(5).map((group) => padName(group, 512)),
    advisor: { model: padName('us.a.b', 300), patterns: Array(patterns).fill({ contains: quotes, means: quotes }) },
  });
  const roles = buildNames(2).map((role) => `arn:aws:iam::111122223333:role/${padName(role, 575)}`);
  const synthesizeLargestFleet = (patterns) =>
    synthesizeFleet(
      { services: Object.fromEntries(names.map((name) => [name, buildService(name, patterns)])) },
      Object.fromEntries(names.map((name) => [name, { family: padName('f', 255), roles }])),
    );
  expect(() => synthesizeLargestFleet(6)).toThrow('the SSM limit is 8192');
  const stack = synthesizeLargestFleet(5).getStackByName('Healgate-Services-1');
  expect(Object.keys(stack.template.Resources)).toHaveLength(3 * SERVICES_PER_STACK);
  expect(readFileSync(stack.templateFullPath).length).toBeLessThan(1_000_000);
});

it('creates a topic only when none is configured, and forwards noticeFormat', () => {
  const getGateTemplate = (config) => Template.fromJSON(synthesizeFleet(config).getStackByName('Healgate').template);
  getGateTemplate({ services: null }).resourceCountIs('AWS::SNS::Topic', 1);
  const [notify, page] = ['chat', 'pager'].map((name) => `arn:aws:sns:us-east-1:111122223333:${name}`);
  const templateWithTopics = getGateTemplate({ notify, page, noticeFormat: { notify: 'chat' }, dashboard: true });
  templateWithTopics.resourceCountIs('AWS::SNS::Topic', 0);
  templateWithTopics.resourceCountIs('AWS::CloudWatch::Dashboard', 1);
  templateWithTopics.hasResourceProperties('AWS::Lambda::Function', {
    Environment: { Variables: { NOTIFY_TOPIC: notify, PAGE_TOPIC: page, NOTIFY_FORMAT: 'chat', PAGE_FORMAT: 'text' } },
  });
});
