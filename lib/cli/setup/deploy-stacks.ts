// Reads the deployed stacks, which are the only record of the assignment of services to stacks.

import {
  CloudFormationClient,
  paginateListStackResources,
  paginateListStacks,
  type StackResourceSummary,
} from '@aws-sdk/client-cloudformation';
import { GetParametersCommand, SSMClient } from '@aws-sdk/client-ssm';
import pMap from 'p-map';
import { GATE_PARAMETER, GATE_STACK, POLICY_PATH, SANDBOX } from '../../core/model/resource-names.ts';
import { type DeploymentPlan, isServiceStack, STACK_MARKERS } from '../../infra/fleet-plan.ts';
import { callInBatches } from '../../sdk/batches.ts';
import { CLIENT_CONFIG, FAN_OUT_OPTIONS } from '../../sdk/clients.ts';
import { collectPages, requireField } from '../../sdk/responses.ts';

const BOOTSTRAP_PARAMETER = '/cdk-bootstrap/hnb659fds/version';
const PARAMETER_BATCH_SIZE = 10;
const DELETED_STATUS = 'DELETE_COMPLETE';

export interface DeployedStacks {
  readonly bootstrapped: boolean;
  /** Whether a gate exists that is not in the stack that `deploy` manages. */
  readonly foreignGate: boolean;
  /** Stacks with a name that `deploy` uses, but without its `STACK_MARKERS` description. */
  readonly unmarkedStacks: readonly string[];
  /** Whether the ledger bucket is retained when the gate's stack is deleted. */
  readonly durable: boolean;
  /** Services in the gate's stack. Non-empty only if another CDK app created the stack. */
  readonly gateStackServices: readonly string[];
  /** The name of the sandbox's function, if the gate's stack is the sandbox. */
  readonly sandbox: string | undefined;
  /** Services in the config whose policy parameter belongs to another stack. */
  readonly conflictingServices: readonly string[];
  readonly stacks: DeploymentPlan['stacks'];
}

const getPolicyParameterName = (service: string): string => `${POLICY_PATH}/${service}`;

async function readStacks(): Promise<{
  resourcesByStack: Map<string, StackResourceSummary[]>;
  unmarkedStacks: string[];
}> {
  const client = new CloudFormationClient(CLIENT_CONFIG);
  const summaries = await collectPages(paginateListStacks({ client }, {}), (page) => page.StackSummaries);
  const names: string[] = [];
  const unmarkedStacks: string[] = [];
  for (const { StackName = '', StackStatus, TemplateDescription } of summaries) {
    if (StackStatus === DELETED_STATUS || !(StackName === GATE_STACK || isServiceStack(StackName))) continue;
    const marker = StackName === GATE_STACK ? STACK_MARKERS.gate : STACK_MARKERS.services;
    // A stack in REVIEW_IN_PROGRESS has no template or resources yet, so it is safe to overwrite.
    if (TemplateDescription !== marker && StackStatus !== 'REVIEW_IN_PROGRESS') unmarkedStacks.push(StackName);
    names.push(StackName);
  }
  const readResources = async (StackName: string): Promise<[string, StackResourceSummary[]]> => {
    const pages = paginateListStackResources({ client }, { StackName });
    const resources = await collectPages(pages, (page) => page.StackResourceSummaries);
    return [StackName, resources.filter(({ ResourceStatus }) => ResourceStatus !== DELETED_STATUS)];
  };
  return { resourcesByStack: new Map(await pMap(names, readResources, FAN_OUT_OPTIONS)), unmarkedStacks };
}

function getParameterNames(resources: readonly StackResourceSummary[]): string[] {
  return resources.flatMap(
    (resource) => (resource.ResourceType === 'AWS::SSM::Parameter' && resource.PhysicalResourceId) || [],
  );
}

function getServiceNames(resources: readonly StackResourceSummary[]): string[] {
  const prefix = getPolicyParameterName('');
  return getParameterNames(resources).flatMap((name) => (name.startsWith(prefix) ? name.slice(prefix.length) : []));
}

export async function readDeployedStacks(services: readonly string[]): Promise<DeployedStacks> {
  const { resourcesByStack, unmarkedStacks } = await readStacks();
  const gate = resourcesByStack.get(GATE_STACK) ?? [];
  const hasGateResource = (type: string): boolean => gate.some(({ ResourceType }) => ResourceType === type);
  const serviceStacks = [...resourcesByStack].filter(([stack]) => isServiceStack(stack));
  const stacks = Object.fromEntries(serviceStacks.map(([stack, resources]) => [stack, getServiceNames(resources)]));
  const assignedServices = new Set(Object.values(stacks).flat());
  const newServices = services.filter((service) => !assignedServices.has(service));
  const ssm = new SSMClient(CLIENT_CONFIG);
  const parameterNames = [BOOTSTRAP_PARAMETER, GATE_PARAMETER, ...newServices.map(getPolicyParameterName)];
  const existing = new Set(
    await callInBatches(parameterNames, PARAMETER_BATCH_SIZE, async (Names) => {
      const { Parameters = [] } = await ssm.send(new GetParametersCommand({ Names }));
      return Parameters.map(({ Name }) => requireField(Name, "a parameter's name"));
    }),
  );
  return {
    bootstrapped: existing.has(BOOTSTRAP_PARAMETER),
    foreignGate: existing.has(GATE_PARAMETER) && !getParameterNames(gate).includes(GATE_PARAMETER),
    unmarkedStacks,
    durable: hasGateResource('AWS::S3::Bucket') && !hasGateResource('Custom::S3AutoDeleteObjects'),
    gateStackServices: getServiceNames(gate).filter((name) => name !== SANDBOX.service),
    sandbox: gate.find(({ LogicalResourceId }) => LogicalResourceId === SANDBOX.function)?.PhysicalResourceId,
    conflictingServices: newServices.filter((service) => existing.has(getPolicyParameterName(service))),
    stacks,
  };
}
