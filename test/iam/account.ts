// A template's roles and resource policies, as IAM would hold them. Each resource is named by its logical id.
import { runSimulation } from '@cloud-copilot/iam-simulate';
import { REGION } from '../setup/loopback.ts';

export const ACCOUNT = '111122223333';
export const formatArn = (service: string, resource: string) => `arn:aws:${service}:${REGION}:${ACCOUNT}:${resource}`;

export interface Request {
  readonly principal: string;
  readonly action: string;
  readonly resource: string;
  readonly context?: Record<string, string | string[]>;
}

/** One action on one resource and, in the table, one key prefix. */
export interface Grant {
  readonly principal: string;
  readonly statement: { Effect: string; Action: string; Resource: string; Condition?: object };
}

export type Account = ReturnType<typeof readAccount>;

const ARN_FORMATTERS = {
  'AWS::IAM::Role': (id, { Path = '/' }) => `arn:aws:iam::${ACCOUNT}:role${Path}${id}`,
  // It stands for a role that has this policy and no other.
  'AWS::IAM::ManagedPolicy': (id) => `arn:aws:iam::${ACCOUNT}:role/${id}`,
  'AWS::S3::Bucket': (id) => `arn:aws:s3:::${id}`,
  'AWS::DynamoDB::Table': (id) => formatArn('dynamodb', `table/${id}`),
  'AWS::SQS::Queue': (id) => formatArn('sqs', id),
  'AWS::SNS::Topic': (id) => formatArn('sns', id),
  'AWS::Lambda::Function': (id) => formatArn('lambda', `function:${id}`),
  'AWS::Logs::LogGroup': (id) => formatArn('logs', `log-group:${id}:*`),
  'AWS::Events::Rule': (id) => formatArn('events', `rule/${id}`),
};

export const getLeadingKey = ({ statement }: Grant): string | undefined =>
  statement.Condition?.['ForAllValues:StringLike']?.['dynamodb:LeadingKeys'];

function splitStatement(principal: string, { Action, Resource, ...rest }): Grant[] {
  // A statement for a whole transaction matches several key prefixes at once, so it is not split by prefix.
  const isForTransaction = rest.Condition?.['ForAnyValue:StringLike'] !== undefined;
  const keys = isForTransaction ? undefined : rest.Condition?.['ForAllValues:StringLike']?.['dynamodb:LeadingKeys'];
  const narrowed = keys?.map((key) => ({ Condition: { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': key } } }));
  return [Action].flat().flatMap((Action) =>
    [Resource].flat().flatMap((Resource) =>
      (narrowed ?? [{}]).map((condition) => ({
        principal,
        statement: { ...rest, ...condition, Action, Resource },
      })),
    ),
  );
}

export function readAccount(resources) {
  const getArn = (id: string): string => ARN_FORMATTERS[resources[id].Type](id, resources[id].Properties);
  function resolveRef(id: string) {
    if (id === 'AWS::Partition') return 'aws';
    const { Type, Properties } = resources[id];
    return Type === 'AWS::ECS::Cluster' ? Properties.ClusterName : getArn(id);
  }
  const resolveDocument = (document) =>
    JSON.parse(JSON.stringify(document), (_key, node) => {
      if (node.Ref) return resolveRef(node.Ref);
      if (node['Fn::Join']) return node['Fn::Join'][1].join(node['Fn::Join'][0]);
      if (!node['Fn::GetAtt']) return node;
      const [id, attribute] = node['Fn::GetAtt'];
      return attribute === 'Name' ? resources[id].Properties.ServiceName : getArn(id);
    });

  const grants: Grant[] = [];
  const resourcePolicies = new Map<string, object>();
  const addGrants = (id: string, document) =>
    grants.push(...resolveDocument(document).Statement.flatMap((statement) => splitStatement(getArn(id), statement)));
  for (const id of Object.keys(resources)) {
    const { Type, Properties: properties } = resources[id];
    if (Type === 'AWS::IAM::Policy') for (const { Ref } of properties.Roles) addGrants(Ref, properties.PolicyDocument);
    if (Type === 'AWS::IAM::ManagedPolicy') addGrants(id, properties.PolicyDocument);
    if (Type === 'AWS::S3::BucketPolicy')
      resourcePolicies.set(getArn(properties.Bucket.Ref), resolveDocument(properties.PolicyDocument));
    if (Type === 'AWS::SQS::QueuePolicy')
      resourcePolicies.set(getArn(properties.Queues[0].Ref), resolveDocument(properties.PolicyDocument));
    if (Type === 'AWS::Lambda::ResourcePolicy')
      resourcePolicies.set(resolveDocument(properties.ResourceArn), resolveDocument(properties.PolicyDocument));
    if (Type === 'AWS::IAM::Role' && properties.Path?.startsWith('/healgate/')) {
      if (properties.ManagedPolicyArns) throw new Error(`${id} has a managed policy, whose grants would go unchecked`);
      resourcePolicies.set(getArn(id), resolveDocument(properties.AssumeRolePolicyDocument));
      for (const { PolicyDocument } of properties.Policies ?? []) addGrants(id, PolicyDocument);
    }
  }

  return {
    grants: grants.filter(({ principal }) => /:role\/(healgate\/|Gate)/.test(principal)),
    resourcePolicies,
    /** The ARN of the resource whose logical id is `name` and a hash. */
    find(name: string) {
      const id = Object.keys(resources).find((id) => new RegExp(`^${name}[\\dA-F]{8}$`).test(id));
      if (!id) throw new Error(`the template has no ${name}`);
      return getArn(id);
    },
  };
}

const removeFunctionQualifier = (arn: string) => arn.replace(/(:function:[^:]+):.+$/, '$1');

/** Throws when the simulator cannot evaluate the request, so that a mistyped one never counts as denied. */
export async function isAllowed(
  { grants, resourcePolicies }: Account,
  { principal, action, resource, context }: Request,
) {
  const Statement = grants.filter((grant) => grant.principal === principal).map(({ statement }) => statement);
  const guarded = action.startsWith('s3:') ? resource.split('/')[0] : removeFunctionQualifier(resource);
  const outcome = await runSimulation(
    {
      request: {
        principal,
        action,
        resource: { resource, accountId: ACCOUNT },
        contextVariables: { 'aws:PrincipalArn': principal, 'aws:SecureTransport': 'true', ...context },
      },
      identityPolicies: Statement.length > 0 ? [{ name: 'role', policy: { Version: '2012-10-17', Statement } }] : [],
      resourcePolicy: action.startsWith('iam:') ? undefined : resourcePolicies.get(guarded),
      serviceControlPolicies: [],
      resourceControlPolicies: [],
    },
    {},
  );
  if (outcome.resultType === 'error') throw new Error(`${action} on ${resource}: ${JSON.stringify(outcome.errors)}`);
  const ignored = outcome.resultType === 'single' && outcome.result.ignoredContextKeys;
  if (ignored && ignored.length > 0) throw new Error(`${action} has no context key ${ignored}`);
  return outcome.overallResult === 'Allowed';
}
