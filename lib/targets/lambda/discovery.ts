import { LambdaClient, paginateListAliases, paginateListFunctions } from '@aws-sdk/client-lambda';
import { GATE_STACK, SANDBOX } from '../../core/model/resource-names.ts';
import { CLIENT_CONFIG } from '../../sdk/clients.ts';
import { collectPages, ignoreErrors, requireField } from '../../sdk/responses.ts';
import { type DiscoveredTarget, mapWithProgress, type TargetDiscovery } from '../discovery-base.ts';
import type { LambdaTarget } from './definition.ts';

const GATE_ROLE = /:role\/healgate\/[^/]+\/function\//;

export const lambdaDiscovery: TargetDiscovery<LambdaTarget> = {
  progressLabel: 'Reading Lambda functions',
  checks: [
    {
      name: 'unpublished',
      level: 'fail',
      problem: 'the alias names no published version, so there is nothing to go back to',
      fix: 'Publish a version with each release, and point the alias at it.',
      findProblems: async ({ release }) => release === '$LATEST' && release,
    },
    {
      name: 'weighted',
      level: 'warn',
      problem: 'the gate leaves a weighted alias alone',
      fix: "Finish or stop the canary, so that the alias's routing config is empty.",
      findProblems: async ({ blockedActions }) =>
        blockedActions.rollback === 'weighted' && 'traffic is split between two versions',
    },
  ],
  async discoverTargets(onProgress) {
    const client = new LambdaClient(CLIENT_CONFIG);
    const functions = (await collectPages(paginateListFunctions({ client }, {}), (page) => page.Functions)).filter(
      ({ Role = '', FunctionName = '' }) =>
        !GATE_ROLE.test(Role) && !FunctionName.startsWith(`${GATE_STACK}-${SANDBOX.function}`),
    );
    return mapWithProgress(functions, onProgress, async ({ FunctionName, LoggingConfig }) => {
      const name = requireField(FunctionName, "a function's name");
      const aliases = collectPages(paginateListAliases({ client }, { FunctionName }), (page) => page.Aliases);
      return ((await ignoreErrors(aliases, 'ResourceNotFoundException')) ?? []).map(
        ({ Name }): DiscoveredTarget => ({
          target: { kind: 'lambda', function: name, alias: requireField(Name, "an alias's name") },
          names: [name, `${name}-${Name}`],
          metricSubjects: [`alias ${name}:${Name}`, `function ${name}`],
          logGroups: [LoggingConfig?.LogGroup ?? `/aws/lambda/${name}`],
        }),
      );
    });
  },
  getMetricSubject: ({ FunctionName, Resource }) =>
    FunctionName && (Resource ? `alias ${Resource}` : `function ${FunctionName}`),
  findMissingResource: (target, snapshot) => (snapshot ? undefined : `alias ${target.function}:${target.alias}`),
};
