import { readFileSync } from 'node:fs';
import { Stack } from 'aws-cdk-lib';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Alias } from 'aws-cdk-lib/aws-kms';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { AwsSolutionsChecks } from 'cdk-nag';
import { describe, expect, it } from 'vitest';
import { HealingGate } from '../../lib/infra/index.ts';
import {
  addAlarm,
  addAlias,
  addService,
  createStacks,
  formatAllow,
  formatArn,
  formatStatement,
  formatStatements,
  synthesizeStack,
} from './stacks.ts';

const standard = synthesizeStack(createStacks().stack);
const ephemeral = synthesizeStack(createStacks(() => ({ ephemeral: true })).stack);
// CDK writes the path Gate/Gate as one word.
const getLogicalIdPrefix = (name: string) => (name === 'Gate' ? name : `Gate${name}`);
const listGrants = (name: string, template = standard) =>
  formatStatements(template.getResource('IAM::Policy', `${getLogicalIdPrefix(name)}Role`).Properties.PolicyDocument);
const formatItemGrant = (action: string, ...keys: string[]) =>
  formatAllow(`dynamodb:${action}`, 'GateTable.Arn', { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': keys } });
const formatCommitGrant = (action: string, ...keys: string[]) =>
  formatAllow(`dynamodb:${action}`, 'GateTable.Arn', {
    'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': ['STATE', 'RECORD#*', 'ORDER#*', 'EVIDENCE#*'] },
    'ForAnyValue:StringLike': { 'dynamodb:LeadingKeys': keys },
  });
const listLogGrants = (name: string) =>
  ['CreateLogStream', 'PutLogEvents'].map((action) =>
    formatAllow(`logs:${action}`, `${getLogicalIdPrefix(name)}Logs.Arn`),
  );
const listQueueGrants = (queue: string) =>
  ['ReceiveMessage', 'DeleteMessage', 'GetQueueAttributes'].map((action) =>
    formatAllow(`sqs:${action}`, `Gate${queue}.Arn`),
  );
const observerGrants = [
  formatAllow('ssm:GetParameter', formatArn('ssm', 'parameter/healgate/settings')),
  formatItemGrant('GetItem', 'STATE'),
  formatAllow('ecs:DescribeServices', formatArn('ecs', 'service/*')),
  formatAllow('ecs:DescribeTasks', formatArn('ecs', 'task/*')),
  formatAllow('ecs:ListTasks', '*'),
  formatAllow('ecs:DescribeTaskDefinition', '*'),
  formatAllow('ecr:BatchGetImage', 'arn:aws-cn:ecr:*:*:repository/*'),
  formatAllow('lambda:GetAlias', formatArn('lambda', 'function:*')),
  formatAllow('lambda:GetFunction', formatArn('lambda', 'function:*')),
  formatAllow('lambda:GetFunctionConfiguration', formatArn('lambda', 'function:*')),
  formatAllow('cloudwatch:DescribeAlarms', '*'),
  formatAllow('cloudwatch:ListAlarmMuteRules', '*'),
  formatAllow('cloudwatch:GetMetricStatistics', '*'),
];

describe('the template', () => {
  it('is the same, byte for byte, with 0 and with 40 services protected from other stacks', () => {
    const [none, forty] = [0, 40].map((count) => {
      const { app, gate, stack } = createStacks();
      const teams = Array.from({ length: count }, (_, index) => {
        const team = new Stack(app, `Team${index}`);
        gate.protect((index % 2 ? addAlias : addService)(team, `s${index}`), {
          alarms: [addAlarm(team, 'Errors')],
          logGroups: [`/s${index}`],
          advisor: { model: `us.maker.model-${index}` },
        });
        return team;
      });
      const assembly = app.synth();
      const readTemplate = (target: Stack) =>
        readFileSync(assembly.getStackArtifact(target.artifactId).templateFullPath, 'utf8');
      teams.forEach((team, index) => {
        expect(readTemplate(team)).toContain(`/healgate/services/s${index}`);
        expect(readTemplate(team)).not.toMatch(/Fn::ImportValue|Fn::GetStackOutput/);
        expect(team.dependencies).toEqual([]);
      });
      return readTemplate(stack);
    });
    expect(forty).toBe(none);
  });

  it.each([false, true])('is clean under cdk-nag, as is each protection (ephemeral: %s)', (ephemeral) => {
    const { app, gate, stack, shop } = createStacks(() => ({ ephemeral, dashboard: ephemeral }));
    const alarms = [addAlarm(shop, 'Errors')];
    const scopes = [
      stack,
      gate.protect(addService(shop, 'checkout'), {
        logGroups: ['/ecs/checkout'],
        advisor: { model: 'us.maker.model' },
      }),
      gate.protect(addAlias(shop, 'pay'), { alarms }),
    ];
    app.synth();
    const listViolations = (scope: (typeof scopes)[number]) => new AwsSolutionsChecks().validateScope(scope).violations;
    expect(scopes.flatMap(listViolations)).toEqual([]);
    // The sample function's managed policy shows that the checks ran.
    expect(listViolations(shop)).not.toEqual([]);
  });
});

describe('the roles', () => {
  it('let triage read and send to its queues, and nothing else', () => {
    const specificGrants = [
      formatItemGrant('Query', 'STATE'),
      formatAllow('ssm:GetParametersByPath', formatArn('ssm', 'parameter/healgate/services')),
      formatAllow('sqs:SendMessage', 'GateProposals.Arn'),
      formatAllow('sqs:SendMessage', 'GateCases.Arn'),
    ];
    expect(listGrants('Triage')).toEqual(
      [...listLogGrants('Triage'), ...listQueueGrants('Events'), ...observerGrants, ...specificGrants].sort(),
    );
  });

  it.each([
    ['Gate', ['Proposals', 'Diagnoses']],
    ['Api', []],
  ])('let %s read, record, notify and start the executor, and nothing else', (name, queues) => {
    const specificGrants = [
      formatItemGrant('Query', 'STATE', 'RECORD#*'),
      formatItemGrant('UpdateItem', 'STATE', 'RATE#*'),
      formatItemGrant('PutItem', 'RECORD#*', 'ORDER#*', 'EVIDENCE#*'),
      formatCommitGrant('UpdateItem', 'STATE'),
      formatCommitGrant('PutItem', 'RECORD#*', 'ORDER#*', 'EVIDENCE#*'),
      formatItemGrant('GetItem', 'ORDER#*', 'EVIDENCE#*'),
      formatAllow('ssm:GetParameter', formatArn('ssm', 'parameter/healgate/services/*')),
      formatAllow('s3:PutObject', 'GateLedger.Arn/ledger/*'),
      formatAllow('s3:GetObject', 'GateLedger.Arn/ledger/*'),
      formatAllow('sns:Publish', 'Notices'),
      formatAllow('lambda:InvokeFunction', 'GateExecutorFunction.Arn'),
    ];
    expect(listGrants(name)).toEqual(
      [...listLogGrants(name), ...queues.flatMap(listQueueGrants), ...observerGrants, ...specificGrants].sort(),
    );
  });

  it('let the advisor read policies, assume a log-reader role and send to its queue, and nothing else', () => {
    const specificGrants = [
      formatAllow('ssm:GetParameter', formatArn('ssm', 'parameter/healgate/settings')),
      formatAllow('ssm:GetParameter', formatArn('ssm', 'parameter/healgate/services/*')),
      formatAllow('sts:AssumeRole', 'arn:aws-cn:iam::111122223333:role/healgate/cn-north-1/log-reader/*'),
      formatAllow('sqs:SendMessage', 'GateDiagnoses.Arn'),
    ];
    expect(listGrants('Advisor')).toEqual(
      [...listLogGrants('Advisor'), ...listQueueGrants('Cases'), ...specificGrants].sort(),
    );
  });

  it("let the executor claim an order and assume a service's role, and nothing else", () => {
    const assume = formatAllow('sts:AssumeRole', 'arn:aws-cn:iam::111122223333:role/healgate/cn-north-1/executor/*');
    expect(listGrants('Executor')).toEqual(
      [...listLogGrants('Executor'), formatItemGrant('UpdateItem', 'ORDER#*'), assume].sort(),
    );
  });

  it('let a caller find the gate and invoke it through its signed URL only', () => {
    expect(standard.getResource('Lambda::Url').Properties).toEqual({
      AuthType: 'AWS_IAM',
      TargetFunctionArn: 'GateApiFunction.Arn',
    });
    expect(standard.listResources('Lambda::Permission').map(({ Properties }) => Properties.FunctionName)).toEqual([
      'GateTriageFunction.Arn',
    ]);
    expect(
      formatStatements(standard.getResource('IAM::ManagedPolicy', 'GateCallerPolicy').Properties.PolicyDocument),
    ).toEqual([
      formatAllow('lambda:InvokeFunction', 'GateApiFunction.Arn', { Bool: { 'lambda:InvokedViaFunctionUrl': 'true' } }),
      formatAllow('lambda:InvokeFunctionUrl', 'GateApiFunction.Arn', {
        StringEquals: { 'lambda:FunctionUrlAuthType': 'AWS_IAM' },
      }),
      formatAllow('ssm:GetParameter', formatArn('ssm', 'parameter/healgate/gate')),
    ]);
  });

  it('have a Lambda resource policy only on the api function, which consumes no queue', () => {
    expect(standard.getResource('Lambda::ResourcePolicy').Properties.ResourceArn).toBe('GateApiFunction.Arn');
    expect(standard.listResources('Lambda::EventSourceMapping', 'GateApi')).toEqual([]);
  });

  it('let an auditor find the gate, read the versions of the ledger and query the heads, and nothing else', () => {
    expect(
      formatStatements(standard.getResource('IAM::ManagedPolicy', 'GateAuditorPolicy').Properties.PolicyDocument),
    ).toEqual([
      formatItemGrant('Query', 'STATE'),
      formatAllow('s3:GetObjectVersion', 'GateLedger.Arn/ledger/*'),
      formatAllow('s3:ListBucketVersions', 'GateLedger.Arn', { StringLike: { 's3:prefix': 'ledger/*' } }),
      formatAllow('ssm:GetParameter', formatArn('ssm', 'parameter/healgate/gate')),
    ]);
  });

  it.each(['Triage', 'Advisor', 'Gate', 'Api', 'Executor'])('give %s its own path and no other policy', (name) => {
    const { Path, ManagedPolicyArns, Policies } = standard.getResource(
      'IAM::Role',
      `${getLogicalIdPrefix(name)}Role`,
    ).Properties;
    expect([Path, ManagedPolicyArns, Policies]).toEqual([
      `/healgate/cn-north-1/function/${name.toLowerCase()}/`,
      undefined,
      undefined,
    ]);
  });

  it.each([
    ['Pages', (stack: Stack) => new Topic(stack, 'Pages', { masterKey: Alias.fromAliasName(stack, 'Key', 'alias/k') })],
    [formatArn('sns', 'pages'), (stack: Stack) => Topic.fromTopicArn(stack, 'Pages', formatArn('sns', 'pages'))],
  ])('let the gate use a key only for a topic that may be encrypted: %s', (topic, page) => {
    const template = synthesizeStack(createStacks((stack) => ({ page: page(stack) })).stack);
    const forTopic = { StringEquals: { 'kms:EncryptionContext:aws:sns:topicArn': [topic] } };
    expect(listGrants('Gate', template).filter((grant) => !listGrants('Gate').includes(grant))).toEqual([
      formatAllow('kms:Decrypt', 'arn:aws-cn:kms:cn-north-1:*:key/*', forTopic),
      formatAllow('kms:GenerateDataKey*', 'arn:aws-cn:kms:cn-north-1:*:key/*', forTopic),
      formatAllow('sns:Publish', topic),
    ]);
    expect(template.getResource('Lambda::Function', 'GateFunction').Properties.Environment.Variables.PAGE_TOPIC).toBe(
      topic,
    );
  });
});

describe('the stores', () => {
  it('keep the ledger versioned, locked, private and retained', () => {
    expect(standard.getResource('S3::Bucket')).toMatchObject({
      DeletionPolicy: 'Retain',
      Properties: {
        VersioningConfiguration: { Status: 'Enabled' },
        ObjectLockEnabled: true,
        ObjectLockConfiguration: { Rule: { DefaultRetention: { Mode: 'GOVERNANCE', Days: 365 } } },
        PublicAccessBlockConfiguration: { BlockPublicPolicy: true, RestrictPublicBuckets: true },
      },
    });
  });

  it("retain the ledger's bucket policy, unless the gate is ephemeral", () => {
    expect(standard.getResource('S3::BucketPolicy')).toMatchObject({
      DeletionPolicy: 'Retain',
      UpdateReplacePolicy: 'Retain',
    });
    expect(ephemeral.getResource('S3::BucketPolicy').DeletionPolicy).toBeUndefined();
  });

  it('deny everyone plain HTTP, overwrites, deletes and expiry of the ledger', () => {
    const policy = standard.getResource('S3::BucketPolicy').Properties.PolicyDocument;
    const http = { Bool: { 'aws:SecureTransport': 'false' } };
    expect(formatStatements(policy)).toEqual([
      formatStatement('Deny', 's3:*', 'GateLedger.Arn', http),
      formatStatement('Deny', 's3:*', 'GateLedger.Arn/*', http),
      formatStatement('Deny', 's3:BypassGovernanceRetention', 'GateLedger.Arn/*'),
      formatStatement('Deny', 's3:DeleteObject', 'GateLedger.Arn/*'),
      formatStatement('Deny', 's3:DeleteObjectVersion', 'GateLedger.Arn/*'),
      formatStatement('Deny', 's3:PutLifecycleConfiguration', 'GateLedger.Arn'),
      formatStatement('Deny', 's3:PutObject', 'GateLedger.Arn/*', { Null: { 's3:if-none-match': 'true' } }),
    ]);
    for (const { Principal } of policy.Statement) expect(Principal).toEqual({ AWS: '*' });
  });

  it('keep the table recoverable, protected and retained', () => {
    expect(standard.getResource('DynamoDB::Table')).toMatchObject({
      DeletionPolicy: 'Retain',
      Properties: {
        KeySchema: [
          { AttributeName: 'pk', KeyType: 'HASH' },
          { AttributeName: 'sk', KeyType: 'RANGE' },
        ],
        BillingMode: 'PAY_PER_REQUEST',
        DeletionProtectionEnabled: true,
        PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
        TimeToLiveSpecification: { AttributeName: 'ttl', Enabled: true },
      },
    });
  });

  it('can all be destroyed when the gate is ephemeral', () => {
    const stores = ['S3::Bucket', 'DynamoDB::Table', 'Logs::LogGroup'].flatMap((type) => ephemeral.listResources(type));
    expect(stores.map((store) => store.DeletionPolicy)).toEqual(Array(7).fill('Delete'));
    expect(ephemeral.getResource('DynamoDB::Table').Properties.DeletionProtectionEnabled).toBe(false);
    expect(ephemeral.getResource('S3::Bucket').Properties.ObjectLockEnabled).toBeUndefined();
    expect(formatStatements(ephemeral.getResource('S3::BucketPolicy').Properties.PolicyDocument).join()).not.toContain(
      'Deny s3:Delete',
    );
  });
});

describe('the event sources and configuration', () => {
  it.each([
    ['Triage', 55, { TABLE: 'GateTable', QUEUE_URL: 'GateProposals', DIAGNOSIS_QUEUE_URL: 'GateCases' }],
    ['Advisor', 90, { QUEUE_URL: 'GateDiagnoses' }],
    [
      'Gate',
      60,
      {
        TABLE: 'GateTable',
        BUCKET: 'GateLedger',
        EXECUTOR: 'GateExecutorFunction',
        NOTIFY_TOPIC: 'Notices',
        PAGE_TOPIC: 'Notices',
        NOTIFY_FORMAT: 'text',
        PAGE_FORMAT: 'text',
        TRIAGE_QUEUE_ARN: 'GateProposals.Arn',
        ADVISOR_QUEUE_ARN: 'GateDiagnoses.Arn',
      },
    ],
    [
      'Api',
      60,
      {
        TABLE: 'GateTable',
        BUCKET: 'GateLedger',
        EXECUTOR: 'GateExecutorFunction',
        NOTIFY_TOPIC: 'Notices',
        PAGE_TOPIC: 'Notices',
        NOTIFY_FORMAT: 'text',
        PAGE_FORMAT: 'text',
      },
    ],
    ['Executor', 30, { TABLE: 'GateTable' }],
  ])('gives %s its settings and expiring logs, and reserves no concurrency', (name, Timeout, variables) => {
    const { Properties } = standard.getResource('Lambda::Function', `${getLogicalIdPrefix(name)}Function`);
    expect(Properties).toMatchObject({
      Timeout,
      Runtime: 'nodejs26.x',
      Architectures: ['arm64'],
      Handler: 'index.handler',
    });
    expect(Properties.Environment.Variables).toEqual(variables);
    expect(Properties.ReservedConcurrentExecutions).toBeUndefined();
    expect(standard.getResource('Logs::LogGroup', Properties.LoggingConfig.LogGroup).Properties.RetentionInDays).toBe(
      90,
    );
  });

  it.each([
    ['Events', 'Triage', 330, { ScalingConfig: { MaximumConcurrency: 2 } }],
    [
      'Proposals',
      'Gate',
      360,
      { ScalingConfig: { MaximumConcurrency: 5 }, FunctionResponseTypes: ['ReportBatchItemFailures'] },
    ],
  ])('feeds the %s queue to %s, and keeps its dead letters', (queue, name, VisibilityTimeout, mapping) => {
    expect(
      standard.getResource('Lambda::EventSourceMapping', `${getLogicalIdPrefix(name)}Function${queue}`).Properties,
    ).toEqual({
      EventSourceArn: `Gate${queue}.Arn`,
      FunctionName: `${getLogicalIdPrefix(name)}Function`,
      BatchSize: 10,
      ...mapping,
    });
    expect(standard.listResources('SQS::Queue', `Gate${queue}`).map(({ Properties }) => Properties)).toEqual([
      { SqsManagedSseEnabled: true, MessageRetentionPeriod: 14 * 86_400 },
      {
        SqsManagedSseEnabled: true,
        VisibilityTimeout,
        RedrivePolicy: { deadLetterTargetArn: `Gate${queue}DeadLetters.Arn`, maxReceiveCount: 5 },
      },
    ]);
  });

  it.each([
    ['Cases', 'Advisor', 1, 540],
    ['Diagnoses', 'Gate', 10, 360],
  ])(
    'feeds the %s queue to two instances of %s at most, and lets its failures expire',
    (queue, name, BatchSize, VisibilityTimeout) => {
      expect(
        standard.getResource('Lambda::EventSourceMapping', `${getLogicalIdPrefix(name)}Function${queue}`).Properties,
      ).toMatchObject({
        EventSourceArn: `Gate${queue}.Arn`,
        BatchSize,
        ScalingConfig: { MaximumConcurrency: 2 },
        FunctionResponseTypes: ['ReportBatchItemFailures'],
      });
      expect(standard.getResource('SQS::Queue', `Gate${queue}`).Properties).toEqual({
        SqsManagedSseEnabled: true,
        VisibilityTimeout,
        MessageRetentionPeriod: 900,
      });
    },
  );

  it.each([
    ['chat', 'chat', 'chat'],
    [{ notify: 'chat' }, 'chat', 'text'],
  ] as const)('passes on the notice format %j', (noticeFormat, NOTIFY_FORMAT, PAGE_FORMAT) => {
    const { stack } = createStacks((scope) => ({ noticeFormat, page: new Topic(scope, 'Pages') }));
    const { Environment } = synthesizeStack(stack).getResource('Lambda::Function', 'GateFunction').Properties;
    expect(Environment.Variables).toMatchObject({ NOTIFY_FORMAT, PAGE_FORMAT });
  });

  it.each([
    ['Proposals', 'Triage'],
    ['Cases', 'Triage'],
    ['Diagnoses', 'Advisor'],
  ])('denies the %s queue to every sender but %s', (queue, name) => {
    expect(
      formatStatements(standard.getResource('SQS::QueuePolicy', `Gate${queue}Policy`).Properties.PolicyDocument),
    ).toContain(
      formatStatement('Deny', 'sqs:SendMessage', `Gate${queue}.Arn`, {
        ArnNotEquals: { 'aws:PrincipalArn': `Gate${name}Role.Arn` },
      }),
    );
  });

  it("triggers triage for this account's alarms and stopped service tasks, and every minute", () => {
    const account = ['111122223333'];
    const Targets = [{ Arn: 'GateEvents.Arn' }];
    const detail = { lastStatus: ['DEACTIVATING', 'STOPPED'], group: [{ prefix: 'service:' }] };
    expect(standard.listResources('Events::Rule').map(({ Properties }) => Properties)).toMatchObject([
      {
        Targets,
        EventPattern: { account, source: ['aws.cloudwatch'], 'detail-type': ['CloudWatch Alarm State Change'] },
      },
      { Targets, EventPattern: { account, source: ['aws.ecs'], 'detail-type': ['ECS Task State Change'], detail } },
      { Targets: [{ Arn: 'GateTriageFunction.Arn', Input: '{"sweep":true}' }], ScheduleExpression: 'rate(1 minute)' },
    ]);
  });

  it('publishes its addresses, and its settings with defaults and deploy-time principals', () => {
    const { stack } = createStacks((scope) => {
      const principal = new Role(scope, 'Agent', { assumedBy: new AccountRootPrincipal() }).roleArn;
      return { storm: { services: 5 }, internalNames: ['db.corp'], proposers: { agent: { role: 'agent', principal } } };
    });
    expect(synthesizeStack(stack).readJsonParameter('/healgate/gate')).toEqual({
      v: 1,
      url: 'GateApiFunctionFunctionUrl.FunctionUrl',
      table: 'GateTable',
      bucket: 'GateLedger',
      topics: { notify: 'Notices', page: 'Notices' },
      deadLetters: ['GateEventsDeadLetters', 'GateProposalsDeadLetters'],
      alarms: standard.listResources('CloudWatch::Alarm').map(({ Properties }) => Properties.AlarmName),
      namespace: 'Healgate',
      policyKeys: expect.arrayContaining(['rollbackWindow', 'advisor.model']),
    });
    expect(synthesizeStack(stack).readJsonParameter('/healgate/settings')).toEqual({
      v: 1,
      storm: { services: 5, window: '10m' },
      internalNames: ['db.corp'],
      proposers: { agent: { role: 'agent', principal: 'Agent.Arn' } },
    });
  });
});

describe('an invalid gate', () => {
  const env = { account: '111122223333', region: 'eu-west-1' };

  it.each([
    [/storm\.window/, () => ({ storm: { window: '10' } })],
    [/Unrecognized key: "ephemera"/, () => ({ ephemera: true })],
    [/ARN of an IAM role/, () => ({ proposers: { a: { role: 'agent', principal: 'Agent' } } })],
    [/`noticeFormat` is not valid/, () => ({ noticeFormat: 'slack' })],
    [/one topic two formats/, () => ({ noticeFormat: { notify: 'chat' } })],
    [/must be an SNS topic/, () => ({ notify: undefined })],
    [/FIFO/, (stack) => ({ page: new Topic(stack, 'Pages', { fifo: true }) })],
    [/could not publish to it/, (stack) => ({ page: Topic.fromTopicArn(stack, 'Pages', formatArn('sns', 'pages')) })],
  ])('is rejected with %s', (message, props) => {
    expect(() => createStacks(props, env)).toThrow(message);
  });

  it('is rejected when its account and region have a gate already', () => {
    const { shop } = createStacks(undefined, env);
    expect(() => new HealingGate(shop, 'Gate', { notify: new Topic(shop, 'T') })).toThrow(/taken by Healgate\/Gate/);
  });
});
