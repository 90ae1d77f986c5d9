// Maps each API call to its IAM requests, following the Service Authorization Reference.
import type { Call } from '../emulator/harness/proxy.ts';
import { formatArn, type Request } from './account.ts';

type AccessRequest = Omit<Request, 'principal' | 'action'> & { action?: string };

const buildItemRequest = (table: string, pk: { S: string }, action?: string): AccessRequest => ({
  ...(action && { action }),
  resource: formatArn('dynamodb', `table/${table}`),
  context: { 'dynamodb:LeadingKeys': [pk.S] },
});
const mapKeyedCall = ({ input }: Call) => [buildItemRequest(input.TableName, input.Key.pk)];
const mapUnscopedCall = () => [{ resource: '*' }];
const mapFunctionCall = ({ path }: Call) => [{ resource: formatArn('lambda', `function:${path.split('/')[3]}`) }];
const formatServiceArn = (cluster: string, name: string) => formatArn('ecs', `service/${cluster}/${name}`);

function mapObjectCall({ path, headers }: Call): AccessRequest[] {
  const condition = headers['if-none-match'];
  return [{ resource: `arn:aws:s3:::${path.slice(1)}`, context: condition ? { 's3:if-none-match': condition } : {} }];
}

/** AWS may evaluate an action against its own item's key or against every key in the transaction, so both are mapped. */
function mapTransaction({ input }: Call): AccessRequest[] {
  const itemRequests: AccessRequest[] = input.TransactItems.map(({ Put, Update }) =>
    Put
      ? buildItemRequest(Put.TableName, Put.Item.pk, 'dynamodb:PutItem')
      : buildItemRequest(Update.TableName, Update.Key.pk, 'dynamodb:UpdateItem'),
  );
  const allKeys = new Set(itemRequests.flatMap(({ context }) => context?.['dynamodb:LeadingKeys'] ?? []));
  const context = { 'dynamodb:LeadingKeys': [...allKeys] };
  return [...itemRequests, ...itemRequests.map((request) => ({ ...request, context }))];
}

const REQUEST_MAPPERS: Record<string, (call: Call) => AccessRequest[]> = {
  'dynamodb:GetItem': mapKeyedCall,
  'dynamodb:UpdateItem': mapKeyedCall,
  'dynamodb:Query': ({ input }) => [buildItemRequest(input.TableName, input.ExpressionAttributeValues[':pk'])],
  'dynamodb:TransactWriteItems': mapTransaction,
  's3:PutObject': mapObjectCall,
  's3:GetObject': mapObjectCall,
  'ssm:GetParameter': ({ input }) => [{ resource: formatArn('ssm', `parameter${input.Name}`) }],
  'ssm:GetParametersByPath': ({ input }) => [{ resource: formatArn('ssm', `parameter${input.Path}`) }],
  'sqs:SendMessageBatch': ({ input }) => [
    { action: 'sqs:SendMessage', resource: formatArn('sqs', input.QueueUrl.split('/').at(-1)) },
  ],
  'sns:Publish': ({ input }) => [{ resource: input.TopicArn }],
  'sts:AssumeRole': ({ input }) => [{ resource: input.RoleArn }],
  'lambda:Invoke': (call) => [{ ...mapFunctionCall(call)[0], action: 'lambda:InvokeFunction' }],
  'lambda:GetAlias': mapFunctionCall,
  'lambda:UpdateAlias': mapFunctionCall,
  'lambda:GetFunction': mapFunctionCall,
  'lambda:GetFunctionConfiguration': mapFunctionCall,
  'ecs:DescribeServices': ({ input }) =>
    input.services.map((name) => ({ resource: formatServiceArn(input.cluster, name) })),
  'ecs:UpdateService': ({ input }) => [
    {
      resource: formatServiceArn(input.cluster, input.service),
      context: input.taskDefinition && { 'ecs:task-definition': input.taskDefinition },
    },
  ],
  'ecs:DescribeTasks': ({ input }) => input.tasks.map((resource) => ({ resource })),
  'ecs:ListTasks': mapUnscopedCall,
  'ecs:DescribeTaskDefinition': mapUnscopedCall,
  'ecr:BatchGetImage': ({ input, headers }) => [
    {
      resource: `arn:aws:ecr:${headers.authorization?.split('/')[2]}:${input.registryId}:repository/${input.repositoryName}`,
    },
  ],
  'cloudwatch:DescribeAlarms': mapUnscopedCall,
  'cloudwatch:ListAlarmMuteRules': mapUnscopedCall,
  'cloudwatch:GetMetricStatistics': mapUnscopedCall,
  'logs:FilterLogEvents': ({ input }) => [
    { resource: formatArn('logs', `log-group:${input.logGroupName}:log-stream:`) },
  ],
  // Through an inference profile, which is checked first and then the model in the region that it picks.
  'bedrock:Converse': ({ path }) => {
    const id = path.split('/')[2];
    const [action, profile] = ['bedrock:InvokeModel', formatArn('bedrock', `inference-profile/${id}`)];
    const model = `arn:aws:bedrock:us-west-2::foundation-model/${id.slice(id.indexOf('.') + 1)}`;
    return [
      { action, resource: profile },
      { action, resource: model, context: { 'bedrock:InferenceProfileArn': profile } },
    ];
  },
};

export function toIamRequests(principal: string, call: Call): Request[] {
  if (!REQUEST_MAPPERS[call.action])
    throw new Error(`${call.caller} made a new kind of call, ${call.action}: map it here`);
  return REQUEST_MAPPERS[call.action](call).map((request) => ({ principal, action: call.action, ...request }));
}
