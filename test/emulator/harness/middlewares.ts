// Proxy middlewares for behavior that the emulators lack. docs/testing.md has the same list.
import { randomUUID } from 'node:crypto';
import { createErrorReply, createJsonReply, type Middleware } from './proxy.ts';

const ROLLOUT_MS = 60_000;

/** moto keeps one stale deployment and runs no tasks. Here each change starts a rollout that takes a minute. */
export function createEcsRolloutMiddleware(now: () => number): Middleware {
  const started = new Map<string, { at: number; taskDefinition: string }[]>();
  return async (call, next) => {
    const reply = await next();
    if (reply.status !== 200 || !/^ecs:(CreateService|UpdateService|DescribeServices)$/.test(call.action)) return reply;
    const body = JSON.parse(reply.body.toString());
    for (const service of body.services ?? [body.service]) {
      const { serviceArn, desiredCount } = service;
      const history = started.get(serviceArn) ?? [];
      started.set(serviceArn, history);
      // moto echoes `family:revision` where ECS gives the ARN.
      const taskDefinition = `${serviceArn.split(':service/')[0]}:task-definition/${service.taskDefinition.split('/').at(-1)}`;
      if (call.input.forceNewDeployment || taskDefinition !== history.at(-1)?.taskDefinition) {
        history.push({ at: now(), taskDefinition });
      }
      const buildDeployment = (index: number, status: string, done: boolean) => ({
        id: `ecs-svc/${index + 1}`,
        status,
        taskDefinition: history[index].taskDefinition,
        desiredCount,
        runningCount: done ? desiredCount : 0,
        rolloutState: done ? 'COMPLETED' : 'IN_PROGRESS',
        createdAt: history[index].at / 1000,
        updatedAt: (history[index].at + (done ? ROLLOUT_MS : 0)) / 1000,
      });
      const last = history.length - 1;
      const done = now() >= history[last].at + ROLLOUT_MS;
      service.taskDefinition = taskDefinition;
      service.createdAt = history[0].at / 1000;
      service.deployments = [buildDeployment(last, 'PRIMARY', done)];
      if (!done && last > 0) service.deployments.push(buildDeployment(last - 1, 'ACTIVE', true));
    }
    return createJsonReply(body);
  };
}

/** moto never changes an alias's RevisionId, and accepts any. */
export function createAliasRevisionMiddleware(): Middleware {
  const revisions = new Map<string, string>();
  return async ({ action, path, input }, next) => {
    if (!/^lambda:(Get|Update)Alias$/.test(action)) return next();
    let RevisionId = revisions.get(path) ?? randomUUID();
    if (action === 'lambda:UpdateAlias') {
      if ((input.RevisionId ?? RevisionId) !== RevisionId) return createErrorReply('PreconditionFailedException', 412);
      RevisionId = randomUUID();
    }
    revisions.set(path, RevisionId);
    const reply = await next();
    // moto answers 201 where Lambda answers 200.
    return reply.status < 300 ? createJsonReply({ ...JSON.parse(reply.body.toString()), RevisionId }) : reply;
  };
}

/** Timestamps alarm transitions with the handlers' clock, and emulates composite alarms and mute rules. */
export function createAlarmMiddleware(now: () => number): Middleware {
  const transitionTimes = new Map<string, number>();
  const composites = new Map<string, Record<string, unknown>>();
  return async ({ action, input }, next) => {
    if (/^cloudwatch:(Put\w+Alarm|SetAlarmState)$/.test(action)) transitionTimes.set(input.AlarmName, now() / 1000);
    if (action === 'cloudwatch:ListAlarmMuteRules') return createJsonReply({ AlarmMuteRuleSummaries: [] });
    if (action === 'cloudwatch:PutCompositeAlarm') {
      composites.set(input.AlarmName, { ActionsEnabled: true, StateValue: 'OK', ...input });
      return createJsonReply({});
    }
    const composite = action === 'cloudwatch:SetAlarmState' && composites.get(input.AlarmName);
    if (composite) {
      composite.StateValue = input.StateValue;
      // A suppressor holds a firing alarm back for its wait period, which here never ends.
      composite.ActionsSuppressedBy =
        composite.ActionsSuppressor && input.StateValue === 'ALARM' ? 'WaitPeriod' : undefined;
      return createJsonReply({});
    }
    if (input.ChildrenOfAlarmName) {
      const rule = String(composites.get(input.ChildrenOfAlarmName)?.AlarmRule);
      return createJsonReply({
        MetricAlarms: [...rule.matchAll(/\(([^()]+)\)/g)].map(([, AlarmName]) => ({ AlarmName })),
      });
    }
    const reply = await next();
    if (action !== 'cloudwatch:DescribeAlarms' || reply.status !== 200) return reply;
    const addTimestamps = (alarm) => {
      const at = transitionTimes.get(alarm.AlarmName);
      return { ...alarm, StateUpdatedTimestamp: at, StateTransitionedTimestamp: at };
    };
    // As on AWS, composite alarms are returned only to a caller that asks for the type.
    const compositeNames = input.AlarmTypes?.includes('CompositeAlarm') ? input.AlarmNames : [];
    return createJsonReply({
      MetricAlarms: (JSON.parse(reply.body.toString()).MetricAlarms ?? [])
        .filter(({ AlarmName }) => !composites.has(AlarmName))
        .map(addTimestamps),
      CompositeAlarms: compositeNames.flatMap((name) => composites.get(name) ?? []).map(addTimestamps),
    });
  };
}
