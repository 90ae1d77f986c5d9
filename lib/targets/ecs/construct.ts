import { Annotations, Lazy } from 'aws-cdk-lib';
import { BaseService, type CfnService } from 'aws-cdk-lib/aws-ecs';
import { replaceToken, throwConstructError } from '../../infra/validate.ts';
import { retainRelease, type TargetConstruct } from '../construct-base.ts';
import type { NamedService } from './definition.ts';

export const ecsConstruct: TargetConstruct<NamedService> = {
  resolveConstruct(service) {
    if (!(service instanceof BaseService)) return undefined;
    const { taskDefinition } = service;
    retainRelease(taskDefinition);
    const controller = (service.node.defaultChild as CfnService).deploymentController;
    if (controller && 'type' in controller && controller.type !== 'ECS') {
      Annotations.of(service).addWarningV2(
        'healgate:controller',
        `The gate cannot restart or roll back a service under the ${controller.type} controller: it will only escalate.`,
      );
    }
    // A container added later may be what creates the execution role.
    const executionRole = Lazy.string({
      produce: () => (taskDefinition.executionRole ?? taskDefinition.taskRole).roleArn,
    });
    return {
      ecs: { cluster: service.cluster.clusterName, service: service.serviceName },
      family: taskDefinition.family,
      roles: [taskDefinition.taskRole.roleArn, executionRole],
    };
  },
  validateNamedTarget(scope, { ecs, family, roles }) {
    if (/^[\w-]+$/.test(replaceToken(family ?? '')) && Array.isArray(roles)) return JSON.stringify(ecs);
    throwConstructError(
      scope,
      'an ECS service given by name needs its `family` and `roles`, or IAM would refuse every rollback.',
    );
  },
};
