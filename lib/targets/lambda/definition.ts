import * as z from 'zod';
import { createAwsNameSchema } from '../../common/aws-name.ts';
import type { TargetDefinition } from '../types.ts';

const schema = z.strictObject({
  function: createAwsNameSchema('function'),
  alias: z.string().regex(/^(?!\d+$)[\w-]{1,128}$/, 'must name an alias: $LATEST and a version cannot be rolled back'),
});
export type LambdaTarget = { kind: 'lambda' } & z.output<typeof schema>;

/** A Lambda alias made by other means. Whatever deploys it must keep old versions, or rollbacks are denied. */
export interface NamedAlias {
  readonly lambda: { readonly function: string; readonly alias: string };
}

export const lambdaDefinition = {
  noun: { singular: 'Lambda alias', plural: 'Lambda aliases', indefinite: 'a Lambda alias' },
  schema,
  descriptions: {
    lambda: 'A Lambda alias.',
    'lambda.function': "The function's name.",
    'lambda.alias': "The alias's name.",
  },
  supportedActions: ['rollback'],
  requiresAlarm: true,
  releaseArnPattern: /^arn:[\w-]+:lambda:[\w-]+:\d+:function:[\w-]+:(\d+|\$LATEST)$/,
  formatAddress: (target) => `${target.function}:${target.alias}`,
  // The adapter also calls ecr:BatchGetImage, which the ECS definition grants on every repository.
  getObserverStatements: (formatArn) => [
    {
      actions: ['lambda:GetAlias', 'lambda:GetFunction', 'lambda:GetFunctionConfiguration'],
      resources: [formatArn('lambda', 'function:*')],
    },
  ],
  // IAM checks both calls against the function, not the alias.
  getExecutorStatements: (formatArn, { lambda }) => [
    {
      actions: ['lambda:GetAlias', 'lambda:UpdateAlias'],
      resources: [formatArn('lambda', `function:${lambda.function}`)],
    },
  ],
} satisfies TargetDefinition<LambdaTarget, NamedAlias>;
