import * as z from 'zod';
import { createDurationSchema, DAY_MS, durationSchema, parseDurationMs } from '../common/duration.ts';
import { healingSchema, nameSchema } from '../core/model/policy.ts';
import { fleetSettingsSchema } from '../core/model/settings.ts';
import { TARGET_DEFINITIONS, TARGET_KINDS } from '../targets/definitions.ts';

export const MAX_SERVICE_COUNT = 5000;
export const MAX_DAY_COUNT = 90;
/** Services times days. */
export const MAX_SERVICE_DAYS = 30_000;
export const MAX_EVENT_COUNT = 500_000;

const releaseSchema = z.string('must be text: put a number in quotes').min(1).max(255);
const probabilitySchema = z.number().min(0).max(1).default(0);

const serviceSchema = z
  .strictObject({
    kind: z.enum(TARGET_KINDS).default('ecs'),
    release: releaseSchema.default('v1'),
    policy: healingSchema.prefault({}),
    alarmLag: createDurationSchema('0s', '1d').default('3m'),
    rollout: durationSchema.optional(),
    /** If `false`, an ECS service's health depends only on its task exits. */
    alarm: z.boolean().default(true),
    tasks: z.int().min(1).max(5000).default(2),
    controller: z.enum(['ecs', 'codedeploy']).default('ecs'),
    /** ECS itself rolls a deployment back at its third exit. */
    circuitBreaker: z.boolean().default(false),
    /** If `false`, the Lambda function has no invocations. */
    traffic: z.boolean().default(true),
  })
  .superRefine(({ alarm, kind }, context) => {
    const { noun, requiresAlarm } = TARGET_DEFINITIONS[kind];
    if (requiresAlarm && !alarm)
      context.addIssue({ code: 'custom', message: `${noun.indefinite} needs its alarm`, path: ['alarm'] });
  });

const eventShape = {
  deploy: releaseSchema,
  fault: z.enum(['hang', 'dependency']),
  log: z.string().max(256 * 1024),
  alarm: z.enum(['ALARM', 'OK', 'INSUFFICIENT_DATA', 'auto']),
  retire: releaseSchema,
  operator: z.enum([
    'approve',
    'reject',
    'pause',
    'resume',
    'reset-budget',
    'hold-rollback',
    'revoke',
    'restart',
    'rollback',
  ]),
  agent: z.string().min(1).max(300),
  corrupt: z.enum(['policy', 'state']),
  retag: releaseSchema,
  scale: z.int().min(0).max(5000),
  stop: z.enum(['exit-0', 'exit-1', 'health-check', 'scale-in', 'spot']),
  silence: z.enum(['muted', 'suppressed', 'disabled', 'none']),
  weighted: z.boolean(),
  protected: z.boolean(),
};
const EVENT_KEYS = Object.keys(eventShape);

const eventSchema = z
  .strictObject(eventShape)
  .partial()
  .extend({
    at: durationSchema,
    service: nameSchema,
    behaviour: z.enum(['healthy', 'errors', 'crashes']).optional(),
    for: durationSchema.optional(),
  })
  .refine(
    (event) => EVENT_KEYS.filter((key) => key in event).length === 1,
    `needs exactly one of ${EVENT_KEYS.join(', ')}`,
  )
  .refine((event) => !event.behaviour || event.deploy, { error: 'goes only with `deploy`', path: ['behaviour'] })
  .refine((event) => !event.for || event.fault, { error: 'goes only with `fault`', path: ['for'] });

const chaosSchema = z.strictObject({
  // Probabilities for each message.
  duplicate: probabilitySchema,
  drop: probabilitySchema,
  delay: probabilitySchema,
  // Probabilities for each call.
  crash: probabilitySchema,
  slow: probabilitySchema,
  lose: probabilitySchema,
  throttle: probabilitySchema,
  stale: probabilitySchema,
  /** The probabilities are 0 from this time on. */
  until: durationSchema.optional(),
  skew: createDurationSchema('0s', '5s').default('0s'),
  outages: z
    .array(z.strictObject({ of: z.enum(['s3', 'sns', 'dynamodb']), at: durationSchema, for: durationSchema }))
    .max(100)
    .default([]),
});

export const scenarioSchema = z
  .strictObject({
    duration: createDurationSchema('1s', `${MAX_DAY_COUNT}d`),
    ...fleetSettingsSchema.pick({ storm: true, internalNames: true }).shape,
    services: z
      .record(nameSchema, serviceSchema)
      .refine((services) => Object.keys(services).length > 0, 'needs at least one service')
      .refine(
        (services) => Object.keys(services).length <= MAX_SERVICE_COUNT,
        `may hold at most ${MAX_SERVICE_COUNT} services`,
      ),
    events: z.array(eventSchema).max(MAX_EVENT_COUNT).default([]),
    chaos: chaosSchema.prefault({}),
  })
  .superRefine(({ services, events, duration }, context) => {
    if (Object.keys(services).length * parseDurationMs(duration) > MAX_SERVICE_DAYS * DAY_MS)
      context.addIssue({
        code: 'custom',
        path: ['duration'],
        message: `times the services may be ${MAX_SERVICE_DAYS} days`,
      });
    const releases = new Set(Object.entries(services).map(([name, { release }]) => `${name} ${release}`));
    for (const { service, deploy } of events) if (deploy) releases.add(`${service} ${deploy}`);
    events.forEach((event, index) => {
      const addIssue = (key: string, message: string): void =>
        context.addIssue({ code: 'custom', path: ['events', index, key], message });
      if (!Object.hasOwn(services, event.service)) addIssue('service', `${event.service} is not among the services`);
      if (parseDurationMs(event.at) > parseDurationMs(duration))
        addIssue('at', `is after the scenario's end, ${duration}`);
      for (const key of ['retire', 'retag'] as const) {
        if (event[key] && !releases.has(`${event.service} ${event[key]}`))
          addIssue(key, `${event[key]} is never deployed`);
      }
    });
  });

export type Scenario = z.output<typeof scenarioSchema>;
export type ScenarioInput = z.input<typeof scenarioSchema>;
export type ServiceSpec = z.output<typeof serviceSchema>;
export type ScenarioEvent = z.output<typeof eventSchema>;
export type ReleaseBehavior = NonNullable<ScenarioEvent['behaviour']>;
