import {
  DescribeServicesCommand,
  ECSClient,
  RegisterTaskDefinitionCommand,
  UpdateServiceCommand,
} from '@aws-sdk/client-ecs';
import { SecurityGroup, Vpc } from 'aws-cdk-lib/aws-ec2';
import { Cluster, ContainerImage, FargateService, FargateTaskDefinition } from 'aws-cdk-lib/aws-ecs';
import { startAlarmedCloud } from './alarmed-cloud.ts';

const NAME = 'checkout';
const CLUSTER = 'shop';

/** For one test: a cloud with the protected ECS service `checkout`, whose alarm is OK. The gate has not seen it. */
export async function startCheckout({ alarm = 'checkout-5xx', logGroups = [] as string[], advisor = {} } = {}) {
  const cloud = await startAlarmedCloud(alarm, (stack, gate) => {
    const vpc = Vpc.fromVpcAttributes(stack, 'Vpc', {
      vpcId: 'vpc-00000001',
      availabilityZones: ['us-east-1a'],
      privateSubnetIds: ['subnet-00000001'],
      privateSubnetRouteTableIds: ['rtb-00000001'],
    });
    const taskDefinition = new FargateTaskDefinition(stack, 'Task', { family: NAME });
    taskDefinition.addContainer('app', { image: ContainerImage.fromRegistry('checkout:1') });
    const service = new FargateService(stack, NAME, {
      serviceName: NAME,
      cluster: new Cluster(stack, 'Cluster', { vpc, clusterName: CLUSTER }),
      securityGroups: [SecurityGroup.fromSecurityGroupId(stack, 'Group', 'sg-00000001')],
      taskDefinition,
      desiredCount: 2,
      minHealthyPercent: 100,
    });
    gate.protect(service, { alarms: [alarm], logGroups, advisor });
  });
  const ecs = new ECSClient({ endpoint: cloud.endpoint });

  return {
    ...cloud,

    /** Lets the live release roll out and soak, so that the gate confirms it. */
    async completeSoak() {
      await cloud.runSweep();
      await cloud.advanceMinutes(13);
    },

    /** Registers a task definition with `image` and deploys it. */
    async deploy(image: string) {
      const { taskDefinition } = await ecs.send(
        new RegisterTaskDefinitionCommand({
          family: NAME,
          containerDefinitions: [{ name: 'app', image, memory: 512 }],
        }),
      );
      const input = { cluster: CLUSTER, service: NAME, taskDefinition: taskDefinition?.taskDefinitionArn };
      await ecs.send(new UpdateServiceCommand(input));
    },

    async getLiveRelease() {
      const { services } = await ecs.send(new DescribeServicesCommand({ cluster: CLUSTER, services: [NAME] }));
      const [{ taskDefinition, deployments, desiredCount }] = services ?? [];
      return { release: taskDefinition?.split('/').at(-1), deployment: deployments?.[0].id, desiredCount };
    },

    listUpdateCalls: () => cloud.getProductCalls('ecs:UpdateService'),
  };
}
