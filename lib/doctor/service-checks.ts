// The checks of each service, as in the table of docs/doctor.md.

import pMap from 'p-map';
import { getTransientCause } from '../common/retry.ts';
import { InvalidStoredDataError, parsePolicy } from '../core/model/deserialize.ts';
import type { ReleaseSnapshot } from '../core/model/observation.ts';
import { getTarget } from '../core/model/policy.ts';
import type { ConfirmedRelease } from '../core/model/state.ts';
import { getAvailability } from '../core/reconcile/availability.ts';
import { FAN_OUT_OPTIONS } from '../sdk/clients.ts';
import { TARGET_DEFINITIONS, TARGET_KEYS_TEXT, TARGET_KINDS } from '../targets/definitions.ts';
import { TARGET_DISCOVERIES } from '../targets/discoveries.ts';
import {
  type Check,
  type CheckResult,
  findMissingNames,
  formatActivePause,
  getParseErrorMessage,
  isSilenced,
} from './check.ts';
import type { ServiceFacts } from './facts.ts';

const KEEP_RELEASES_FIX =
  "Keep old releases: `skip_destroy = true` on Terraform's aws_ecs_task_definition, `UpdateReplacePolicy: Retain` in CloudFormation.";

async function getRollbackTarget({ policy, getState }: ServiceFacts): Promise<ConfirmedRelease | undefined> {
  return policy.rollback === 'never' ? undefined : (await getState()).confirmed[0];
}

async function getLiveRelease({ getObservation }: ServiceFacts): Promise<string | undefined> {
  const release = (await getObservation()).target?.release;
  // A service with task sets may have none yet.
  return release === 'none' ? undefined : release;
}

async function getReadableRelease(facts: ServiceFacts, release: string): Promise<ReleaseSnapshot> {
  const snapshot = await facts.getRelease(release);
  const unreadable = snapshot.images.find(({ digest }) => digest === 'unreadable');
  if (unreadable && !snapshot.images.some(({ digest }) => digest === 'missing'))
    throw new InvalidStoredDataError(`could not read the digest of ${unreadable.image}: ${unreadable.error}`);
  return snapshot;
}

async function checkMuteRules({ alarms, policy }: ServiceFacts): Promise<CheckResult> {
  const { muted, errors } = await alarms.listMuted([...new Set(policy.alarms)]);
  // A denial or a transient error of the caller's request does not predict the result of the gate's.
  const callerError = [...errors.values()].find(
    (error) => getTransientCause(error) || /^AccessDenied/.test(error.name),
  );
  if (callerError) throw callerError;
  return [...muted.map((name) => `${name} is muted`), ...[...errors].map(([name, error]) => `${name}: ${error}`)];
}

/** Lists the permissions that the executor role lacks for a rollback to `release`. */
async function checkRoleCoverage(facts: ServiceFacts, release: string | undefined): Promise<CheckResult> {
  const target = getTarget(facts.policy);
  const { listRoleGaps } = TARGET_DISCOVERIES[target.kind];
  if (!listRoleGaps || facts.policy.rollback === 'never' || release === undefined) return false;
  const statements = await facts.getExecutorStatements();
  if (!statements || (await facts.getRelease(release)).status === 'missing') return false;
  return listRoleGaps(facts.inspection, target, release, statements);
}

/** The other checks of a service need its policy. */
export const POLICY_CHECK: Check<{ name: string; text: string }> = {
  name: 'policy',
  level: 'fail',
  problem: "the policy can't be read, so the service is neither healed nor checked further",
  fix: "Undo the edit to the parameter, or change the policy and deploy the service's stack again.",
  findProblems: ({ name, text }) => getParseErrorMessage(async () => parsePolicy(name, text)),
};

export const SERVICE_CHECKS: readonly Check<ServiceFacts>[] = [
  {
    name: 'state',
    level: 'fail',
    problem: "the stored state can't be read, so the service is not healed",
    fix: "Remove the `state` attribute from the service's item in the table, and keep the item. The service starts with empty state.",
    findProblems: ({ getState }) => getParseErrorMessage(getState),
  },
  {
    name: 'target',
    level: 'fail',
    problem: `the ${TARGET_KINDS.map((kind) => TARGET_DEFINITIONS[kind].noun.singular).join(' or ')} does not exist`,
    fix: `Correct ${TARGET_KEYS_TEXT} in the policy, or stop protecting the service.`,
    findProblems: async ({ getObservation, policy }) =>
      !(await getObservation()).target && Object.values(getTarget(policy)).slice(1).join('/'),
  },
  ...TARGET_KINDS.flatMap((kind) =>
    TARGET_DISCOVERIES[kind].checks.map((check) => ({
      ...check,
      async findProblems({ getObservation, policy }: ServiceFacts) {
        const { target } = await getObservation();
        return target && policy[kind] ? check.findProblems(target) : false;
      },
    })),
  ),
  {
    name: 'alarm_missing',
    level: 'fail',
    problem: 'an alarm in the policy does not exist',
    fix: 'Create the alarm, or correct `alarms` in the policy.',
    findProblems: async ({ getObservation, policy }) =>
      findMissingNames(policy.alarms, (await getObservation()).alarms),
  },
  {
    name: 'alarm_disabled',
    level: 'warn',
    problem: "an alarm's actions are disabled or suppressed, so it starts no healing",
    fix: 'Run `aws cloudwatch enable-alarm-actions --alarm-names NAME`, or clear its suppressor.',
    findProblems: async ({ getObservation }) =>
      (await getObservation()).alarms.filter(isSilenced).map(({ name }) => name),
  },
  {
    name: 'mute_rules',
    level: 'warn',
    problem: "an alarm is muted, so it starts no healing, or its mute rules can't be read, so they are ignored",
    fix: 'Wait for the mute rule to end, or delete it. Where CloudWatch has no mute rules, silence an alarm by disabling its actions.',
    findProblems: checkMuteRules,
  },
  {
    name: 'alarm_no_data',
    level: 'warn',
    problem: 'an alarm has no data, so no release is confirmed',
    fix: "Check the alarm's metric and dimensions. If missing data is healthy, set TreatMissingData to notBreaching.",
    findProblems: async ({ getObservation }) =>
      (await getObservation()).alarms.flatMap(({ name, value }) => (value === 'INSUFFICIENT_DATA' ? name : [])),
  },
  {
    name: 'nothing_confirmed',
    level: 'warn',
    problem: 'there is no release to roll back to yet',
    fix: 'Let the live release stay healthy for its soak: `healgate watch SERVICE` waits for that.',
    findProblems: async (facts) =>
      facts.policy.rollback !== 'never' && !(await getRollbackTarget(facts)) && 'none is confirmed',
  },
  {
    name: 'rollback_target',
    level: 'fail',
    problem: "the last confirmed release can't be deployed",
    fix: `${KEEP_RELEASES_FIX} Then ship a release and let it be confirmed.`,
    async findProblems(facts) {
      const target = await getRollbackTarget(facts);
      const status = target && (await facts.getRelease(target.release)).status;
      return target && status !== 'active' && `${target.release} is ${status}`;
    },
  },
  {
    name: 'rollback_image',
    level: 'fail',
    problem: 'an image of the last confirmed release is gone',
    fix: "Push the image again, and have the repository's lifecycle policy keep the images of recent releases.",
    async findProblems(facts) {
      const target = await getRollbackTarget(facts);
      const images = target ? (await getReadableRelease(facts, target.release)).images : [];
      return images.flatMap(({ image, digest }) => (digest === 'missing' ? image : []));
    },
  },
  {
    name: 'image_moved',
    level: 'warn',
    problem: 'a tag has moved since it was confirmed, or its digest is unknown, so a rollback will require approval',
    fix: 'Put the tag back on the image that ran, or ship a release that names its image by digest.',
    async findProblems(facts) {
      const target = await getRollbackTarget(facts);
      const snapshot = target && (await getReadableRelease(facts, target.release));
      return snapshot && getAvailability(snapshot, target.images) === 'image_moved' && target.release;
    },
  },
  {
    name: 'mutable_tag',
    level: 'warn',
    problem: 'a tag can be overwritten, so a restart or rollback could ship other code',
    fix: 'Name images by digest, or run `aws ecr put-image-tag-mutability --repository-name NAME --image-tag-mutability IMMUTABLE`.',
    async findProblems(facts) {
      const { isImageMutable } = TARGET_DISCOVERIES[getTarget(facts.policy).kind];
      const live = isImageMutable && (await getLiveRelease(facts));
      const images = live ? (await getReadableRelease(facts, live)).images.map(({ image }) => image) : [];
      const mutable = await pMap(images, (image) => isImageMutable?.(facts.inspection, image), FAN_OUT_OPTIONS);
      return images.filter((_, index) => mutable[index]);
    },
  },
  {
    name: 'releases_retired',
    level: 'warn',
    problem: 'deployments seem to retire the release they replace, which is the one a rollback needs',
    fix: KEEP_RELEASES_FIX,
    async findProblems(facts) {
      if (facts.policy.rollback === 'never') return false;
      const [, family, number] = /^(.*:|)(\d+)$/.exec((await getLiveRelease(facts)) ?? '') ?? [];
      if (!(Number(number) > 1)) return false;
      const previousRelease = `${family}${Number(number) - 1}`;
      const { status } = await facts.getRelease(previousRelease);
      return status !== 'active' && `${previousRelease} is ${status}`;
    },
  },
  {
    name: 'executor_role',
    level: 'fail',
    problem: 'the executor role is gone, or does not cover the last confirmed release',
    fix: 'Deploy the protection again, with the `family` and `roles` of that revision.',
    async findProblems(facts) {
      if (!(await facts.getExecutorStatements())) return `${facts.policy.executorRole} does not exist`;
      return checkRoleCoverage(facts, (await getRollbackTarget(facts))?.release);
    },
  },
  {
    name: 'executor_role_live',
    level: 'warn',
    problem: 'the executor role does not cover the live release, which is the next rollback target',
    fix: 'Deploy the protection again, with the `family` and `roles` of that revision.',
    async findProblems(facts) {
      const live = await getLiveRelease(facts);
      return live !== (await getRollbackTarget(facts))?.release && checkRoleCoverage(facts, live);
    },
  },
  {
    name: 'paused',
    level: 'warn',
    problem: 'the service is paused',
    fix: 'Run `healgate resume SERVICE`.',
    findProblems: async ({ getState, clock }) => formatActivePause((await getState()).pause, clock.now()),
  },
  {
    name: 'shadow',
    level: 'warn',
    problem: 'the gate decides and records, but never acts',
    fix: 'When its decisions look right, set `mode: enforce` and deploy.',
    findProblems: async ({ policy }) => policy.mode === 'shadow' && 'mode: shadow',
  },
];
