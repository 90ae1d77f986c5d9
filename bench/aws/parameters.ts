// SSM handlers, backed by a simulated cloud, in an account that is bootstrapped for the CDK.

import { listKnownPolicyKeys } from '../../lib/core/model/policy-keys.ts';
import { GATE_PARAMETER, POLICY_PATH, SETTINGS_PARAMETER } from '../../lib/core/model/resource-names.ts';
import type { Cloud } from '../../lib/sim/cloud.ts';
import { ACCOUNT, REGION } from './identity.ts';
import { getPage } from './pagination.ts';
import type { AwsCall, AwsHandlers } from './server.ts';

const PARAMETERS_PER_PAGE = 10;
const policyKeys = listKnownPolicyKeys();

function buildGateAddresses(host: string | undefined) {
  const [notify, page] = ['notify', 'page'].map((name) => `arn:aws:sns:${REGION}:${ACCOUNT}:${name}`);
  const resources = { table: 'table', bucket: 'bucket', topics: { notify, page }, alarms: [], namespace: 'Healgate' };
  return JSON.stringify({
    v: 1,
    url: `http://${host}/gate/`,
    deadLetters: [`http://${host}/dead`],
    policyKeys,
    ...resources,
  });
}

export function createParameterHandlers(cloud: Cloud): AwsHandlers {
  const policies = [...cloud.parameters].map(([name, Value]) => ({ Name: `${POLICY_PATH}/${name}`, Value }));
  function findParameter(Name: string, { headers }: AwsCall) {
    const fixedValues: Record<string, string | undefined> = {
      [GATE_PARAMETER]: buildGateAddresses(headers.host),
      [SETTINGS_PARAMETER]: cloud.settings,
      '/cdk-bootstrap/hnb659fds/version': '99',
    };
    return policies.find((policy) => policy.Name === Name) ?? (fixedValues[Name] && { Name, Value: fixedValues[Name] });
  }
  return {
    GetParameter: ({ Name }: { Name: string }, call) => ({ Parameter: findParameter(Name, call) }),
    GetParameters: ({ Names }: { Names: string[] }, call) => ({
      Parameters: Names.flatMap((name) => findParameter(name, call) ?? []),
    }),
    GetParametersByPath({ NextToken }: { NextToken?: string }) {
      const { items, nextToken: nextPageToken } = getPage(policies, NextToken, PARAMETERS_PER_PAGE);
      return { Parameters: items, NextToken: nextPageToken };
    },
  };
}
