import { join } from 'node:path';
import { CloudFormationClient, CreateStackCommand, waitUntilStackCreateComplete } from '@aws-sdk/client-cloudformation';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { App, Stack } from 'aws-cdk-lib';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { HealingGate } from '../../../lib/infra/index.ts';
import { REGION } from '../../setup/loopback.ts';

/** Adds the test's protected resources to the stack. */
export type StackCustomizer = (stack: Stack, gate: HealingGate) => void;

interface Connection {
  readonly endpoint: string;
  readonly account: string;
}

/**
 * Synthesizes a gate, creates the stack on the emulator, and reads back what Lambda would be given.
 * The emulator must not run the functions too, so their code is emptied and their event sources are taken out.
 */
export async function createStack({ endpoint, account }: Connection, outdir: string, customizeStack: StackCustomizer) {
  const app = new App({ outdir });
  const stack = new Stack(app, 'Test', { env: { account, region: REGION } });
  customizeStack(
    stack,
    new HealingGate(stack, 'Gate', { notify: new Topic(stack, 'Notify'), page: new Topic(stack, 'Page') }),
  );
  const { template } = app.synth().getStackByName('Test');
  const { Resources } = JSON.parse(JSON.stringify(template), (_key, node) => {
    // moto's CloudFormation has no Function URLs, and no emulator may run the function behind one.
    if (node?.Type === 'AWS::Lambda::Url') return undefined;
    return node?.['Fn::GetAtt']?.[1] === 'FunctionUrl' ? `${endpoint}/no-function-url/` : node;
  });

  const Outputs = {};
  /** Has CloudFormation resolve `Value`; the function it gives works once the stack exists. */
  const addOutput = (Value: unknown) => {
    const key = `Output${Object.keys(Outputs).length}`;
    Outputs[key] = { Value };
    return (): string => created.reason.Stacks[0].Outputs.find(({ OutputKey }) => OutputKey === key).OutputValue;
  };
  const listIdsByType = (type: string) => Object.keys(Resources).filter((id) => Resources[id].Type === type);

  const sources = listIdsByType('AWS::Lambda::EventSourceMapping').map((id) => {
    const { FunctionName, EventSourceArn, BatchSize = 10 } = Resources[id].Properties;
    delete Resources[id];
    return { consumer: FunctionName.Ref, arn: addOutput(EventSourceArn), batchSize: BatchSize };
  });
  const schedules = listIdsByType('AWS::Events::Rule')
    .filter((id) => Resources[id].Properties.ScheduleExpression)
    .flatMap((id) => {
      const { Targets } = Resources[id].Properties;
      // moto sends every event to a rule that has no pattern, and LocalStack would follow the real clock.
      delete Resources[id].Properties.Targets;
      return Targets.map(({ Arn, Input }) => ({ target: Arn['Fn::GetAtt'][0], event: JSON.parse(Input) }));
    });
  const functions = listIdsByType('AWS::Lambda::Function')
    .filter((id) => Resources[id].Properties.Code.S3Key)
    .map((id) => {
      const { Code, Description, Handler, Timeout, Environment } = Resources[id].Properties;
      const [file, exportName] = Handler.split('.');
      Resources[id].Properties.Code = { ZipFile: `exports.${exportName} = async () => {};` };
      return {
        id,
        name: Description.replace('healgate ', '') as string,
        // The asset is the CDK's copy of dist/functions/NAME.
        bundle: join(outdir, `asset.${Code.S3Key.replace('.zip', '')}`, `${file}.mjs`),
        exportName,
        timeoutMs: Timeout * 1000,
        physicalName: addOutput({ Ref: id }),
        variables: Object.entries(Environment.Variables).map(([name, value]) => [name, addOutput(value)] as const),
      };
    });

  // A template over 51,200 bytes has to come from a bucket.
  const s3 = new S3Client({ endpoint, forcePathStyle: true });
  const Bucket = `template-${account}`;
  await s3.send(new CreateBucketCommand({ Bucket }));
  await s3.send(new PutObjectCommand({ Bucket, Key: 'test.json', Body: JSON.stringify({ Resources, Outputs }) }));
  const client = new CloudFormationClient({ endpoint, maxAttempts: 1 });
  await client.send(
    new CreateStackCommand({
      StackName: 'Test',
      TemplateURL: `${endpoint.replace('127.0.0.1', 'localhost')}/${Bucket}/test.json`,
      Capabilities: ['CAPABILITY_NAMED_IAM'],
    }),
  );
  const created = await waitUntilStackCreateComplete({ client, maxWaitTime: 240, minDelay: 1 }, { StackName: 'Test' });

  // The SQS client can follow a queue URL's host, and moto's CloudFormation gives one at AWS.
  const toLoopbackUrl = (value: string) => value.replace(/^https?:\/\/[^/]+/, endpoint);
  const specs = functions.map(({ id, physicalName, variables, ...spec }) => ({
    ...spec,
    physicalName: physicalName(),
    variables: Object.fromEntries(variables.map(([name, value]) => [name, toLoopbackUrl(value())])),
    scheduled: schedules.filter(({ target }) => target === id).map(({ event }) => event),
    queues: sources.filter(({ consumer }) => consumer === id).map(({ arn, batchSize }) => ({ arn: arn(), batchSize })),
  }));
  return { template, specs };
}
