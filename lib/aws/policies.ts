import { GetParameterCommand, paginateGetParametersByPath, SSMClient } from '@aws-sdk/client-ssm';
import { POLICY_PATH, SETTINGS_PARAMETER } from '../core/model/resource-names.ts';
import type { Policies } from '../healing/ports.ts';
import { CLIENT_CONFIG } from '../sdk/clients.ts';
import { collectPages, ignoreErrors, requireField } from '../sdk/responses.ts';

export function createSsmPolicies(): Policies {
  const client = new SSMClient(CLIENT_CONFIG);

  async function getParameter(name: string): Promise<string | undefined> {
    const response = await ignoreErrors(client.send(new GetParameterCommand({ Name: name })), 'ParameterNotFound');
    return response && requireField(response.Parameter?.Value, `the value of ${name}`);
  }

  return {
    getSettings: () => getParameter(SETTINGS_PARAMETER),
    get: (service) => getParameter(`${POLICY_PATH}/${service}`),
    async list() {
      const pages = paginateGetParametersByPath({ client }, { Path: POLICY_PATH });
      const entries = (await collectPages(pages, (page) => page.Parameters)).map(
        ({ Name, Value }): [string, string] => [
          requireField(Name, "a parameter's name").slice(POLICY_PATH.length + 1),
          requireField(Value, `the value of ${Name}`),
        ],
      );
      return new Map(entries);
    },
  };
}
