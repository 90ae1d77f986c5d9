import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { renderDoctorReport } from '../../lib/cli/setup/doctor-view.ts';
import { createInitialFleet } from '../../lib/core/model/fleet.ts';
import { getTarget, limitsSchema } from '../../lib/core/model/policy.ts';
import { listKnownPolicyKeys } from '../../lib/core/model/policy-keys.ts';
import { createInitialState } from '../../lib/core/model/state.ts';
import { CHECKS, runDoctorChecks } from '../../lib/doctor/doctor.ts';
import { createPolicy, formatDefinitionArn } from '../aws/fixtures.ts';

const NOW = 1_800_000_000_000;
const addresses = {
  v: 1 as const,
  url: 'http://127.0.0.1',
  table: 'table',
  bucket: 'bucket',
  topics: { notify: 'notify', page: 'page' },
  deadLetters: ['dead'],
  alarms: ['own'],
  namespace: 'Healgate',
  policyKeys: listKnownPolicyKeys(),
};
const pause = { by: 'oncall', reason: 'migration', until: null };
const buildAllowStatement = (action, resource, Condition = {}) => ({
  Effect: 'Allow',
  Action: [action],
  Resource: [resource],
  Condition,
});
const buildRoleStatements = (family = 'web', passed = 'task') => [
  buildAllowStatement('ecs:UpdateService', 'arn:aws:ecs:us-east-1:111122223333:service/shop/checkout', {
    ArnLikeIfExists: { 'ecs:task-definition': formatDefinitionArn(`${family}:*`) },
  }),
  buildAllowStatement('iam:PassRole', passed),
];

/** An account that is healthy except for `faults`. Every service runs web:7, and web:5 is confirmed. */
function createFakeAccount(faults, names = ['checkout']) {
  const load = { callCount: 0, inFlightCount: 0, maxConcurrency: 0 };
  const instrumentCall =
    (name, reply) =>
    async (...args) => {
      load.callCount++;
      load.maxConcurrency = Math.max(load.maxConcurrency, ++load.inFlightCount);
      await new Promise(setImmediate);
      load.inFlightCount--;
      if (faults.denied === name) throw Object.assign(new Error(name), { name: 'AccessDeniedException' });
      return reply(...args);
    };
  const getPolicyText = (name) =>
    faults.policyText ?? JSON.stringify(createPolicy({ name, alarms: ['5xx'], ...faults.policy }));
  const confirmed = { release: 'web:5', at: 0, deployment: 'd', images: { 'web:a': 'ran' }, lastLiveAt: 0 };
  const state = JSON.stringify({
    ...createInitialState(),
    policy: {
      digest: '',
      target: JSON.stringify(getTarget(createPolicy())),
      shadow: false,
      since: 0,
      limits: limitsSchema.parse({}),
    },
    confirmed: [{ ...confirmed, availability: 'available', suspect: false }],
    ...faults.state,
  });
  const fleet = JSON.stringify({ ...createInitialFleet(), ...faults.fleet });
  const oncall = { permissionSet: 'OnCall', role: faults.role ?? 'operator' };
  const replies = {
    policies: {
      getSettings: () => faults.settings ?? JSON.stringify({ v: 1, proposers: { oncall } }),
      get: (name) => (names.includes(name) ? getPolicyText(name) : undefined),
      list: () => new Map(faults.empty ? [] : names.map((name) => [name, getPolicyText(name)])),
    },
    store: {
      read: (name) => ({ state: name === '_fleet' ? fleet : (faults.stateText ?? state) }),
      list: () => names.map((name) => ({ name, seq: 3, archived: faults.lag ? 1 : 3 })),
      readRecords: () => [{ seq: 2, line: JSON.stringify({ at: new Date(NOW - faults.lag).toISOString() }) }],
    },
    targets: {
      describe: (targets) =>
        targets.map(() => (faults.gone ? null : { release: 'web:7', blockedActions: {}, ...faults.target })),
      describeRelease: (_target, release) => ({
        status: faults[release] ?? 'active',
        images: [{ image: 'web:a', digest: faults.digest ?? 'ran' }],
      }),
    },
    alarms: {
      describe: (alarmNames) =>
        alarmNames
          .filter((name) => faults[name] !== null)
          .map((name) => ({ name, value: 'OK', actionsEnabled: true, ...faults[name] })),
      listMuted: () => ({
        muted: faults.muted ?? [],
        errors: new Map(faults.muteError && [['5xx', Object.assign(new Error('no'), faults.muteError)]]),
      }),
    },
    inspection: {
      countSubscriptions: (topic) => faults[topic] ?? { confirmed: 1, pending: 0 },
      getQueueLength: () => faults.dead ?? 0,
      countSweeps: () => faults.sweeps ?? 5,
      describeRevision: (release) => ({
        arn: formatDefinitionArn(release),
        roles: [faults[`role of ${release}`] ?? 'task'],
      }),
      listRoleStatements: () => ('statements' in faults ? faults.statements : buildRoleStatements()),
      isTagMutable: () => faults.mutable ?? false,
    },
  };
  const ports = Object.fromEntries(
    Object.entries(replies).map(([port, methods]) => [
      port,
      Object.fromEntries(
        Object.entries(methods).map(([name, reply]) => [name, instrumentCall(`${port}.${name}`, reply)]),
      ),
    ]),
  );
  return {
    load,
    run: (service?) =>
      runDoctorChecks(
        { ...ports, clock: { now: () => NOW, sleep: async () => {} } } as never,
        { ...addresses, ...faults.addresses },
        service,
      ),
  };
}

const listFindings = async (faults) =>
  (await createFakeAccount(faults).run()).findings.map(({ level, check }) => `${level} ${check}`);

const CASES: [string[], object][] = [
  [['fail settings', 'unchecked operator'], { settings: '{' }],
  [['fail gate_version'], { addresses: { policyKeys: undefined }, policy: { rollbackWindow: '1h' } }],
  [['fail sweep'], { sweeps: 0 }],
  [['fail page_subscribers'], { page: { confirmed: 0, pending: 1 } }],
  [['warn notice_subscribers'], { notify: { confirmed: 0, pending: 0 } }],
  [['fail dead_letters'], { dead: 2 }],
  [['fail gate_alarms'], { own: { value: 'ALARM' } }],
  [['fail gate_alarms'], { own: { actionsEnabled: false } }],
  [['fail gate_alarms'], { own: null }],
  [['warn archive'], { lag: 600_000 }],
  [['warn operator'], { role: 'viewer' }],
  [['warn fleet_paused'], { fleet: { pause } }],
  [['warn no_services'], { empty: true }],
  [['fail policy'], { policyText: '{}' }],
  [['fail target'], { gone: true }],
  [['fail controller'], { target: { externalController: 'CODE_DEPLOY' } }],
  [
    ['fail unpublished', 'warn nothing_confirmed'],
    { policy: { ecs: undefined, lambda: { function: 'pay', alias: 'live' } }, target: { release: '$LATEST' } },
  ],
  [
    ['warn weighted', 'warn nothing_confirmed'],
    {
      policy: { ecs: undefined, lambda: { function: 'pay', alias: 'live' } },
      target: { blockedActions: { rollback: 'weighted' } },
    },
  ],
  [['fail alarm_missing'], { '5xx': null }],
  [['warn alarm_disabled'], { '5xx': { actionsEnabled: false } }],
  [['warn mute_rules'], { muted: ['5xx'] }],
  [['warn mute_rules'], { muteError: { name: 'InvalidAction' } }],
  [['unchecked mute_rules'], { muteError: { name: 'AccessDenied' } }],
  [['unchecked mute_rules'], { muteError: { name: 'Throttling', transientCause: 'throttling' } }],
  [['warn alarm_no_data'], { '5xx': { value: 'INSUFFICIENT_DATA' } }],
  [['warn nothing_confirmed'], { state: { confirmed: [] } }],
  [['fail rollback_target'], { 'web:5': 'inactive' }],
  [['fail rollback_image'], { digest: 'missing' }],
  [['unchecked rollback_image', 'unchecked image_moved', 'unchecked mutable_tag'], { digest: 'unreadable' }],
  [['warn nothing_confirmed', 'unchecked mutable_tag'], { digest: 'unreadable', state: { confirmed: [] } }],
  [['warn image_moved'], { digest: 'other' }],
  [['warn mutable_tag'], { mutable: true }],
  [['warn releases_retired'], { 'web:6': 'inactive' }],
  [['fail executor_role'], { statements: undefined }],
  [['fail executor_role'], { 'role of web:5': 'former' }],
  [['fail executor_role', 'warn executor_role_live'], { statements: buildRoleStatements('api') }],
  [['warn executor_role_live'], { 'role of web:7': 'newer' }],
  [['warn paused'], { state: { pause } }],
  [['warn shadow'], { policy: { mode: 'shadow' } }],
];

it.each(CASES)('finds %j, and nothing else, given %j', async (expected, faults) => {
  expect(await listFindings(faults)).toEqual(expected);
});

it.each([
  {},
  { lag: 1000 },
  { state: { pause: { ...pause, until: NOW } } },
  { policy: { rollback: 'never' }, 'web:5': 'inactive' },
])('passes every check given %j', async (faults) => {
  expect((await createFakeAccount(faults).run()).passed).toHaveLength(CHECKS.length);
});

it('fails an unreadable state, and passes no check that needs it', async () => {
  expect(await listFindings({ stateText: '{' })).toEqual(
    expect.arrayContaining(['fail state', 'unchecked rollback_target', 'unchecked paused']),
  );
});

it.each([
  ['inspection.countSubscriptions', 'page_subscribers'],
  ['inspection.listRoleStatements', 'executor_role'],
  ['store.read', 'state'],
  ['targets.describe', 'target'],
  ['policies.list', 'rollback_target'],
])('gives the cause when %s is denied, does not pass %s, and runs the rest', async (denied, check) => {
  const { passed, findings } = await createFakeAccount({ denied }).run();
  expect(findings.find((finding) => finding.check === check)).toMatchObject({
    level: 'unchecked',
    detail: expect.stringContaining(denied),
  });
  expect(passed).not.toContain(check);
  expect(passed).toContain('sweep');
});

it('checks one service when named, and rejects one that is not protected', async () => {
  const { run } = createFakeAccount({ policy: { mode: 'shadow' } }, ['checkout', 'mail']);
  expect((await run('mail')).findings).toMatchObject([{ service: 'mail' }]);
  await expect(run('pay')).rejects.toThrow('pay is not protected');
});

it('reports 1,000 services in a few lines, with a linear call count and bounded concurrency', async () => {
  const names = Array.from({ length: 1000 }, (_, index) => `s${index}`);
  const { run, load } = createFakeAccount({ policy: { mode: 'shadow' }, 'web:5': 'inactive' }, names);
  const lines = renderDoctorReport(await run());
  expect(lines).toHaveLength(9);
  expect(lines[1]).toContain('and 995 more: web:5 is inactive');
  expect(load.callCount).toBeLessThan(10 * names.length);
  expect(load.maxConcurrency).toBeLessThanOrEqual(15);
});

it('prints no control character of a stored pause reason', async () => {
  const report = await createFakeAccount({ state: { pause: { ...pause, reason: '\x1b[2J' } } }).run();
  expect(renderDoctorReport(report).join('')).not.toContain('\x1b');
});

it('has every check in the manual, with its level and fix', () => {
  const manual = readFileSync('docs/doctor.md', 'utf8');
  for (const { name, level, problem, fix } of CHECKS)
    expect(manual).toContain(`| \`${name}\` | ${level} | ${problem} | ${fix} |`);
});
