// CloudFormation handlers for the stacks that `deploy` would create for `services`. Their templates are empty.

import { GATE_PARAMETER, GATE_STACK, POLICY_PATH } from '../../lib/core/model/resource-names.ts';
import { assignStacks, STACK_MARKERS } from '../../lib/infra/fleet-plan.ts';
import { getPage } from './pagination.ts';
import type { AwsHandlers } from './server.ts';

const RESOURCES_PER_PAGE = 100;
const StackStatus = 'CREATE_COMPLETE';

const buildParameterResource = (name: string) => ({ ResourceType: 'AWS::SSM::Parameter', PhysicalResourceId: name });
const ROLE_RESOURCE = { ResourceType: 'AWS::IAM::Role' };
const listServiceResources = (service: string) => [
  buildParameterResource(`${POLICY_PATH}/${service}`),
  ROLE_RESOURCE,
  ROLE_RESOURCE,
];

export function createStackHandlers(services: string[]): AwsHandlers {
  const serviceStacks = Object.entries(assignStacks(services, {})).map(([stack, names]): [string, object[]] => [
    stack,
    names.flatMap(listServiceResources),
  ]);
  const stacks = new Map<string, object[]>([[GATE_STACK, [buildParameterResource(GATE_PARAMETER)]], ...serviceStacks]);
  const toStackSummary = (StackName: string) => ({
    StackName,
    StackStatus,
    TemplateDescription: StackName === GATE_STACK ? STACK_MARKERS.gate : STACK_MARKERS.services,
  });
  return {
    ListStacks: () => ({ StackSummaries: { member: [...stacks.keys()].map(toStackSummary) } }),
    ListStackResources({ StackName, NextToken }: { StackName: string; NextToken?: string }) {
      const { items, nextToken: nextPageToken } = getPage(stacks.get(StackName) ?? [], NextToken, RESOURCES_PER_PAGE);
      return { StackResourceSummaries: { member: items }, NextToken: nextPageToken };
    },
    DescribeStacks: ({ StackName }: { StackName: string }) => ({ Stacks: { member: [{ StackName, StackStatus }] } }),
    GetTemplate: () => ({ TemplateBody: '{}' }),
  };
}
