// Lambda handlers, backed by a simulated cloud. Each function has one alias, `live`.

import type { Cloud } from '../../lib/sim/cloud.ts';
import { getPage } from './pagination.ts';
import type { AwsHandlers } from './server.ts';

const FUNCTIONS_PER_PAGE = 50;

export function createLambdaHandlers(cloud: Cloud): AwsHandlers {
  const services = [...cloud.services.values()].filter(({ spec }) => spec.kind === 'lambda');
  const functions = services.map(({ name }) => ({ FunctionName: name }));
  function getAlias({ name }: { name: string }) {
    const { release, deployment } = cloud.service(name).read();
    return { FunctionVersion: release, RevisionId: deployment };
  }
  return {
    ListFunctions({ Marker }: { Marker?: string }) {
      const { items, nextToken: nextPageToken } = getPage(functions, Marker, FUNCTIONS_PER_PAGE);
      return { Functions: items, NextMarker: nextPageToken };
    },
    GetFunction: () => ({ Configuration: { LastUpdateStatus: 'Successful' } }),
    GetFunctionConfiguration: () => ({ State: 'Active' }),
    ListAliases: () => ({ Aliases: [{ Name: 'live' }] }),
    GetAlias: getAlias,
    UpdateAlias({ name }: { name: string }, { body }) {
      cloud.service(name).deploy(JSON.parse(body).FunctionVersion);
      return getAlias({ name });
    },
  };
}
