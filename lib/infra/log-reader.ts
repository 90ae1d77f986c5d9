// The permissions of a service's log-reader role: read its log groups, and invoke its model.
import { Stack } from 'aws-cdk-lib';
import type { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IConstruct } from 'constructs';
import { buildAllowStatement, formatLocalArn } from './permissions.ts';

const INVOKE_ACTIONS = ['bedrock:InvokeModel'];
/** The id of one of AWS's own profiles is a geography and then a model's id, which is `provider.name`. */
const PROFILE_ID_PATTERN = /^(?:[a-z]{2}|apac|us-gov|global)\.([^.]+\..+)$/;

function formatModelArn(scope: IConstruct, model: string): string {
  if (model.startsWith('arn:')) return model;
  if (PROFILE_ID_PATTERN.test(model)) return formatLocalArn(scope, 'bedrock', `inference-profile/${model}`);
  return Stack.of(scope).formatArn({ service: 'bedrock', account: '', resource: `foundation-model/${model}` });
}

function buildInvokeStatements(scope: IConstruct, model: string): PolicyStatement[] {
  const arn = formatModelArn(scope, model);
  // Converse is also checked against the project, which by itself lets no model be called.
  const directStatement = buildAllowStatement(INVOKE_ACTIONS, [
    arn,
    formatLocalArn(scope, 'bedrock', 'project/default'),
  ]);
  const profile = /:(?:application-)?inference-profile\/(.+)$/.exec(model)?.[1] ?? PROFILE_ID_PATTERN.exec(model)?.[0];
  if (!profile) return [directStatement];
  // An application profile's id does not name its model. Either way, the model is allowed only through the profile.
  const routedModelId = PROFILE_ID_PATTERN.exec(profile)?.[1] ?? '*';
  // `*` also matches the empty region that a global profile is checked against.
  const modelArnPattern = `arn:${Stack.of(scope).partition}:bedrock:*::foundation-model/${routedModelId}`;
  const conditions = { StringEquals: { 'bedrock:InferenceProfileArn': arn } };
  return [directStatement, buildAllowStatement(INVOKE_ACTIONS, [modelArnPattern], conditions)];
}

export function buildLogReaderPermissions(scope: IConstruct, groups: string[], model?: string): PolicyStatement[] {
  const arns = groups.map((group) => formatLocalArn(scope, 'logs', `log-group:${group}:*`));
  return [buildAllowStatement(['logs:FilterLogEvents'], arns), ...(model ? buildInvokeStatements(scope, model) : [])];
}
