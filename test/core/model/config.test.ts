import { describe, expect, it } from 'vitest';
import { configSchema } from '../../../lib/core/model/config.ts';
import { buildConfigJsonSchema } from '../../../lib/core/model/config-json-schema.ts';
import { LAMBDA_POLICY } from '../reconcile/reconcile-harness.ts';
import { formatIssues } from './schema-helpers.ts';

const ecs = { cluster: 'main', service: 'web' };

const TOPIC = 'arn:aws-cn:sns:cn-north-1:111122223333:on-call';

const getConfigIssues = (config) => formatIssues(configSchema, config);

const createServiceConfig = (service) => ({ services: { shop: { ecs, ...service } } });

const createCallerConfig = (overrides) => ({ proposers: { ops: { role: 'operator', ...overrides } } });

function flattenSchema(
  { properties = {}, additionalProperties, items, anyOf = [], description, ...otherKeywords },
  path,
) {
  const children = [
    ...Object.entries(properties),
    ...[additionalProperties, items].filter((value) => value?.type).map((value) => ['*', value]),
  ];
  const keywords = Object.entries(otherKeywords).map(
    ([key, value]) => `${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  return [
    ...(keywords.length > 0 ? [`${path}: ${keywords.join(' ')}`] : []),
    ...anyOf.flatMap((variant) => flattenSchema(variant, path)),
    ...children.flatMap(([key, value]) => {
      if (key !== '*') expect(value.description, `${path}.${key}`).toMatch(/\w.*\.$/);
      return flattenSchema(value, `${path}.${key}`);
    }),
  ];
}

describe('configSchema', () => {
  it('exports every key with its bounds, default and description', () => {
    expect(flattenSchema(buildConfigJsonSchema(), '')).toEqual([
      ': $schema=http://json-schema.org/draft-07/schema# type=object title=healgate.yaml',
      '.storm: default={} type=object',
      '.storm.services: default=3 type=integer minimum=1 maximum=100',
      '.storm.window: default=10m type=string pattern=^(\\d{1,9}[dhms]){1,4}$',
      '.internalNames: default=[] maxItems=100 type=array',
      '.internalNames.*: type=string minLength=3 maxLength=200',
      '.proposers: default={} type=object propertyNames={"type":"string","pattern":"^[A-Za-z0-9][\\\\w-]{0,63}$"}',
      '.proposers.*: type=object required=["role"]',
      '.proposers.*.role: type=string enum=["viewer","deployer","agent","operator"]',
      '.proposers.*.services: type=array',
      '.proposers.*.services.*: type=string pattern=^[A-Za-z0-9][\\w-]{0,63}$',
      '.proposers.*.principal: type=string pattern=^arn:aws[a-z-]*:iam::\\d{12}:(role|user)\\/([\\w+=,.@-]+\\/)*[\\w+=,.@-]{1,64}$',
      '.proposers.*.permissionSet: type=string pattern=^[\\w+=,.@-]{1,32}$',
      '.$schema: type=string',
      '.notify: type=string pattern=^arn:aws[a-z-]*:sns:[a-z\\d-]+:\\d{12}:[\\w-]{1,256}$',
      '.page: type=string pattern=^arn:aws[a-z-]*:sns:[a-z\\d-]+:\\d{12}:[\\w-]{1,256}$',
      '.noticeFormat: default=text',
      '.noticeFormat: type=string enum=["text","chat"]',
      '.noticeFormat: type=object',
      '.noticeFormat.notify: default=text type=string enum=["text","chat"]',
      '.noticeFormat.page: default=text type=string enum=["text","chat"]',
      '.dashboard: default=false type=boolean',
      '.ephemeral: default=false type=boolean',
      '.services: type=object propertyNames={"type":"string","pattern":"^[A-Za-z0-9][\\\\w-]{0,63}$"}',
      '.services.*: type=object',
      '.services.*.mode: default=enforce type=string enum=["enforce","shadow"]',
      '.services.*.restart: default=auto type=string enum=["auto","confirm","never"]',
      '.services.*.rollback: default=auto type=string enum=["auto","confirm","never"]',
      '.services.*.restartBudget: default=2 type=integer minimum=0 maximum=50',
      '.services.*.budgetWindow: default=24h type=string pattern=^(\\d{1,9}[dhms]){1,4}$',
      '.services.*.restartsBeforeRollback: default=0 type=integer minimum=0 maximum=50',
      '.services.*.soak: default=10m type=string pattern=^(\\d{1,9}[dhms]){1,4}$',
      '.services.*.verify: default=5m type=string pattern=^(\\d{1,9}[dhms]){1,4}$',
      '.services.*.rollbackWindow: default=6h type=string pattern=^(\\d{1,9}[dhms]){1,4}$',
      '.services.*.playbook: default=true type=boolean',
      '.services.*.advisor: default={} type=object',
      '.services.*.advisor.unattended: default=[] type=array',
      '.services.*.advisor.unattended.*: type=string enum=["restart","rollback"]',
      '.services.*.advisor.model: type=string pattern=^[\\w.:/-]{1,300}$',
      '.services.*.advisor.output: default=text type=string enum=["text","tool","schema"]',
      '.services.*.advisor.patterns: default=[] maxItems=50 type=array',
      '.services.*.advisor.patterns.*: type=object required=["contains","means"]',
      '.services.*.advisor.patterns.*.contains: type=string minLength=3 maxLength=200',
      '.services.*.advisor.patterns.*.means: type=string minLength=1 maxLength=200',
      '.services.*.advisor.patterns.*.propose: type=string enum=["restart","rollback"]',
      '.services.*.ecs: type=object required=["cluster","service"]',
      '.services.*.ecs.cluster: type=string pattern=^[\\w-]{1,255}$',
      '.services.*.ecs.service: type=string pattern=^[\\w-]{1,255}$',
      '.services.*.lambda: type=object required=["function","alias"]',
      '.services.*.lambda.function: type=string pattern=^[\\w-]{1,255}$',
      '.services.*.lambda.alias: type=string pattern=^(?!\\d+$)[\\w-]{1,128}$',
      '.services.*.alarms: default=[] maxItems=20 type=array',
      '.services.*.alarms.*: type=string minLength=1 maxLength=255',
      '.services.*.logGroups: default=[] maxItems=5 type=array',
      '.services.*.logGroups.*: type=string pattern=^[\\w./#-]{1,512}$',
      '.services: type=null',
    ]);
  });

  it('applies defaults', () => {
    expect(configSchema.parse({ services: null })).toEqual({
      storm: { services: 3, window: '10m' },
      internalNames: [],
      proposers: {},
      noticeFormat: 'text',
      dashboard: false,
      ephemeral: false,
      services: {},
    });
  });

  it('accepts two topics, two targets and a model with log groups', () => {
    const services = {
      a: { ecs, logGroups: ['/a'], advisor: { model: 'a.model' } },
      b: { ...LAMBDA_POLICY, alarms: ['see arn:aws:cloudwatch:'] },
    };
    expect(getConfigIssues({ services, notify: TOPIC, page: `${TOPIC}2`, noticeFormat: { notify: 'chat' } })).toBe('');
    expect(
      getConfigIssues({
        noticeFormat: { notify: 'chat', page: 'chat' },
        ...createCallerConfig({ permissionSet: 'OnCall' }),
      }),
    ).toBe('');
  });

  it('trims strings before checking their length', () => {
    const { internalNames, services } = configSchema.parse({
      internalNames: [' acme '],
      ...createServiceConfig({ advisor: { patterns: [{ contains: ' oom ', means: ' full ' }] } }),
    });
    expect([internalNames, services.shop.advisor.patterns]).toEqual([['acme'], [{ contains: 'oom', means: 'full' }]]);
  });

  it.each([
    [{ notify: `${TOPIC}.fifo` }, 'notify', /FIFO/],
    [{ noticeFormat: 'html' }, 'noticeFormat', /text or chat/],
    [{ notify: TOPIC, noticeFormat: { notify: 'chat' } }, 'noticeFormat', /second topic/],
    [{ services: { a: { ecs }, b: { ecs } } }, 'services.b', /same target as a/],
    [createServiceConfig({ advisor: { model: 'a.model' } }), 'services.shop.advisor.model', /logGroups/],
    [{ storm: { window: '2d' } }, 'storm.window', /1s and 1d/],
    [{ storm: { window: 10 } }, 'storm.window', /unit/],
    [createCallerConfig({ principal: 'ops' }), 'proposers.ops.principal', /ARN/],
    [createCallerConfig({ permissionSet: 'on call' }), 'proposers.ops.permissionSet', /Identity Center/],
    [createCallerConfig({ permissionSet: 'a', services: ['-'] }), 'proposers.ops.services.0', /1 to 64/],
    [createCallerConfig({}), 'proposers.ops', /either/],
    [
      createCallerConfig({ principal: 'arn:aws:iam::111122223333:role/a', permissionSet: 'a' }),
      'proposers.ops',
      /either/,
    ],
    ...['triage', 'advisor'].map((name) => [
      { proposers: { [name]: { role: 'agent', permissionSet: 'a' } } },
      'proposers',
      /another name/,
    ]),
  ])('rejects %j at %s', (config, path, pattern) => {
    expect(configSchema.safeParse(config).error.issues.map((issue) => [issue.path.join('.'), issue.message])).toEqual([
      [path, expect.stringMatching(pattern)],
    ]);
  });
});

describe('configSchema checks across fields', () => {
  const service = { ecs, alarms: ['5xx'] };
  const getIssueCodes = (config) =>
    configSchema.safeParse(config).error?.issues.map(({ code, path }) => [code, path.join('.')]);

  it.each([
    ['noticeFormat', { notify: TOPIC, noticeFormat: { notify: 'chat', page: 'text' } }],
    ['services.bank', { services: { shop: service, bank: service } }],
    [
      'services.shop.advisor.model',
      { services: { shop: { ...service, advisor: { model: 'amazon.nova-lite-v1:0' } } } },
    ],
  ])('reports a custom issue at %s', (path, config) => {
    expect(getIssueCodes(config)).toEqual([['custom', path]]);
  });

  it('skips them while a field is invalid', () => {
    expect(getIssueCodes({ notify: 'on-call', services: { shop: service, bank: service } })).toEqual([
      ['invalid_format', 'notify'],
    ]);
  });
});
