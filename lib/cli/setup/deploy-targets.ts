// Checks that the topics, targets and alarms in a config exist in the account.

import { GetTopicAttributesCommand, SNSClient } from '@aws-sdk/client-sns';
import pMap from 'p-map';
import { createCloudWatchAlarms } from '../../aws/alarms.ts';
import type { Config } from '../../core/model/config.ts';
import { getTarget } from '../../core/model/policy.ts';
import type { DeploymentPlan } from '../../infra/fleet-plan.ts';
import { CLIENT_CONFIG, FAN_OUT_OPTIONS } from '../../sdk/clients.ts';
import { hasErrorName } from '../../sdk/responses.ts';
import { createTargetsPort } from '../../targets/adapters.ts';
import { createTargetInspection, TARGET_DISCOVERIES } from '../../targets/discoveries.ts';

export interface ConfigError {
  readonly path: (string | number)[];
  readonly message: string;
}

async function validateTopic(arn: string, region: string): Promise<string | undefined> {
  if (arn.split(':')[3] !== region) return `is not in ${region}, so no notice would reach it: use a topic there`;
  try {
    await new SNSClient(CLIENT_CONFIG).send(new GetTopicAttributesCommand({ TopicArn: arn }));
  } catch (error) {
    if (hasErrorName(error, 'NotFoundException')) return `no topic ${arn}: correct the ARN, or remove the key`;
    // A cross-account topic may allow the gate to publish but deny the caller GetTopicAttributes.
    if (!hasErrorName(error, 'AuthorizationErrorException')) throw error;
  }
  return undefined;
}

export async function readTargets(
  config: Config,
  region: string,
): Promise<{ definitions: DeploymentPlan['definitions']; errors: ConfigError[] }> {
  const services = Object.entries(config.services);
  const snapshots = await createTargetsPort().describe(services.map(([, service]) => getTarget(service)));
  const alarms = await createCloudWatchAlarms().describe(services.flatMap(([, service]) => service.alarms));
  const alarmNames = new Set(alarms.map(({ name }) => name));
  const errors: ConfigError[] = [];
  const inspection = createTargetInspection();
  const propReaders = new Map<string, () => Promise<Record<string, unknown>>>();

  for (const key of ['notify', 'page'] as const) {
    const message = config[key] && (await validateTopic(config[key], region));
    if (message) errors.push({ path: [key], message });
  }
  for (const [index, [name, service]] of services.entries()) {
    const reportMissing = (resource: string, ...keys: ConfigError['path']): void => {
      errors.push({ path: ['services', name, ...keys], message: `no ${resource} in ${region}: correct or remove it` });
    };
    const snapshot = snapshots[index] ?? null;
    if (snapshot instanceof Error) throw snapshot;
    const target = getTarget(service);
    const { findMissingResource, readProtectionProps } = TARGET_DISCOVERIES[target.kind];
    const missingResource = findMissingResource(target, snapshot);
    if (missingResource) reportMissing(missingResource, target.kind);
    else if (snapshot && readProtectionProps)
      propReaders.set(name, () => readProtectionProps(inspection, snapshot.release));
    for (const [alarmIndex, alarm] of service.alarms.entries())
      if (!alarmNames.has(alarm)) reportMissing(`alarm "${alarm}"`, 'alarms', alarmIndex);
  }

  const entries = await pMap(propReaders, async ([name, readProps]) => [name, await readProps()], FAN_OUT_OPTIONS);
  return { definitions: Object.fromEntries(entries), errors };
}
