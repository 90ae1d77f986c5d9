import { type App, CfnOutput, Stack, Validations } from 'aws-cdk-lib';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { GATE_STACK } from '../core/model/resource-names.ts';
import { getTargetKind } from '../targets/definitions.ts';
import { type DeploymentPlan, STACK_MARKERS } from './fleet-plan.ts';
import { HealingGate } from './healing-gate.ts';
import { Protection, type ProtectionProps } from './protection.ts';

function addGate(app: App, { env, config }: DeploymentPlan): void {
  const { $schema, services, notify: notifyArn, page: pageArn, ...settings } = config;
  const stack = new Stack(app, GATE_STACK, { env, description: STACK_MARKERS.gate });
  const notify = notifyArn
    ? Topic.fromTopicArn(stack, 'Notices', notifyArn)
    : new Topic(stack, 'Notices', { enforceSSL: true });
  const page = pageArn && pageArn !== notifyArn ? Topic.fromTopicArn(stack, 'Pages', pageArn) : notify;
  new HealingGate(stack, 'Gate', { ...settings, notify, page });
  new CfnOutput(stack, 'NoticeTopic', {
    value: notify.topicArn,
    description: 'Subscribe to this to hear from the gate',
  });
}

function buildProtectionProps({ config, definitions }: DeploymentPlan, name: string): ProtectionProps {
  const service = config.services[name];
  if (!service) throw new Error(`plan.stacks lists service "${name}", which is not in config.services`);
  const kind = getTargetKind(service);
  const { [kind]: address, ...options } = service;
  return { ...options, name, target: { [kind]: address, ...definitions[name] } as object } as ProtectionProps;
}

/** Adds the gate's stack and each stack of `plan.stacks`. */
export function addFleet(app: App, plan: DeploymentPlan): void {
  addGate(app, plan);
  for (const [id, names] of Object.entries(plan.stacks)) {
    const stack = new Stack(app, id, {
      env: plan.env,
      description: STACK_MARKERS.services,
      suppressTemplateIndentation: true,
      // The CDK deletes a stack only if it has no resources, and analytics would add one.
      analyticsReporting: false,
    });
    if (names.length === 0) {
      Validations.of(stack).acknowledge({ id: 'CloudFormation-Validate::F0001', reason: 'It is empty to be deleted.' });
    }
    for (const name of names.toSorted()) new Protection(stack, `Protect-${name}`, buildProtectionProps(plan, name));
  }
}
