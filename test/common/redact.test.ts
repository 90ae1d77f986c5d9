import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { redactSecrets } from '../../lib/common/redact.ts';

const createRandomText = (length: number) => 'aB3xQ9zK'.repeat(length).slice(0, length);
const createPemBoundary = (keyword: string) => `-----${keyword} RSA PRIVATE ${'KEY'}-----`;
const ACCESS_KEY = `AK${'IA'}${'Q7'.repeat(8)}`;
const CARD_NUMBER = `4${'1'.repeat(15)}`;
const VENDOR_PREFIXES = ['ghp_', 'github_pat_', 'glpat-', 'xoxb-', 'sk_live_', 'sk-', 'sk-ant-', 'AIza', 'npm_'];

/** The text before, the secret, the text after, and the kind. */
const SECRET_CASES = [
  ['', ACCESS_KEY, '', 'aws-access-key'],
  ['', createRandomText(40), '', 'aws-secret-key'],
  ['?X-Amz-Security-Token=', `IQoJb3${'JpZ2lu'}%2B${createRandomText(90)}`, '&X-Amz-Expires=60', 'aws-session-token'],
  ['?X-Amz-Signature=', 'ab'.repeat(32), '&a=1', 'secret'],
  ['', `ey${'J'}${createRandomText(20)}.${createRandomText(30)}.${createRandomText(43)}`, '', 'jwt'],
  ...VENDOR_PREFIXES.map((prefix) => ['', prefix + createRandomText(36), '', 'token']),
  ...[
    'hf_',
    'hvs.',
    'shpat_',
    'dop_v1_',
    'dckr_pat_',
    'lin_api_',
    'glsa_',
    'pypi-AgE',
    `SG.${createRandomText(22)}.`,
  ].map((prefix) => ['', prefix + createRandomText(36), '', 'token']),
  ['https://discord.com/api/webhooks/1/', createRandomText(36), '', 'token'],
  ['{"name":"--password","value":"', 'hunter2', '"}', 'secret'],
  ['password2:', '12345', '', 'secret'],
  ['<password><![CDATA[', 'unterminated\nsection', '', 'secret'],
  ['DB_PASSWORD_PROD=', '123456', '', 'secret'],
  ['{"credentials":"', 'two words', '"}', 'secret'],
  ["['X-Api-Key','", 'swordfish', "']", 'secret'],
  ['{"connectionString":"', 'Server=db;Uid=app', '"}', 'secret'],
  ['password: |\n  ', 'line one\n  line two', '\nuser: app', 'secret'],
  ['Bearer ', createRandomText(12), '', 'token'],
  ['Authorization: Basic ', btoa('a:b'), '', 'token'],
  ['', `${createPemBoundary('BEGIN')}\n${createRandomText(64)}\nab==\n${createPemBoundary('END')}`, '', 'private-key'],
  ['"', `${createPemBoundary('BEGIN')}\\n${createRandomText(64)}\\n${createPemBoundary('END')}`, '"', 'private-key'],
  [
    '',
    `${createPemBoundary('BEGIN')}\r\n${createRandomText(64)}\r\n${createRandomText(20)}`,
    '\n    at main (a.js:1:2)',
    'private-key',
  ],
  ['', createRandomText(64), '', 'private-key'],
  ['postgres://', 'app:p@s/s', '@db.example.com:5432/shop', 'credentials'],
  ['DB_PASSWORD=', 'a,b&c', ' next', 'secret'],
  ['password: ', 'hunter2', '', 'secret'],
  ['dial ', 'app:hunter2', '@tcp(db:3306)/shop', 'credentials'],
  ['jdbc:oracle:thin:', 'app/hunter2', '@db', 'credentials'],
  ...['STRIPE_KEY=', 'DB_PW=', 'DBPASS=', '/v1?key='].map((label) => [label, 'hunter2', '', 'secret']),
  ...["WITH PASSWORD '", "IDENTIFIED BY '", "'x-api-key': [ '", "password=b'", "{ name: 'DB_PASSWORD', value: '"].map(
    (label) => [label, 'hunter2', "' ", 'secret'],
  ),
  ...['{"auth":"', '{"Type":"SecureString","Value":"'].map((label) => [label, 'hunter2', '"}', 'secret']),
  ['password:', 'hunter2', '', 'secret'],
  ['{"password":"', 'two \\" words', '","a":1}', 'secret'],
  ['{\\"apiKey\\":\\"', 'two words', '\\"}', 'secret'],
  ['{"name":"DB_PASSWORD","value":"', 'hunter2', '"}', 'secret'],
  ["--db-password '", 'two words', "' -v", 'secret'],
  ['--token ', 'hunter2', ' -v', 'secret'],
  ['password=', '[redacted:secret]hunter2', '', 'secret'],
  ['Cookie: ', 'a=1; sid=2', '\n', 'cookie'],
  ['arn:aws:sts::123456789012:assumed-role/Admin/', 'zoë+a@example.com', '', 'email'],
  ...['secret=', 'sessionid=', 'npm_auth='].map((label) => [label, 'hunter2', '', 'secret']),
  ['pwd=', 'hunter2', '&user=a', 'secret'],
  ['', `${createRandomText(12)}==\n${createPemBoundary('END')}`, '', 'private-key'],
  ['', `MII${createRandomText(77)}`, '', 'private-key'],
  ['https://hooks.slack.com/services/', 'T0/B0/abc', '', 'token'],
  ['https://', 'abc123', '@git', 'credentials'],
  ['curl -s -u ', 'app:hunter2', ' localhost', 'credentials'],
  ['Authorization: ', 'ab'.repeat(12), '', 'token'],
  ['Basic ', createRandomText(12), '', 'token'],
  ['', `ABCDEFGHabcdefgh${'0'.repeat(24)}`, '', 'aws-secret-key'],
  ['', `5${'5'.repeat(11)}4444`, '', 'card'],
  ['', ['6000', '0000', '0000', '0000', '004'].join(' '), '', 'card'],
  ['', CARD_NUMBER, '', 'card'],
  ['3001 ', CARD_NUMBER.replace(/\d{4}\B/g, '$& '), '', 'card'],
  ['', ['3782', '822463', '10005'].join('-'), '', 'card'],
];

/** VALUE is the placeholder for the secret. */
const FIELD_TEMPLATES = [
  'DB_PASSWORD_PROD=VALUE',
  'API_KEY_V2=VALUE',
  'SECRET_KEY_2027=VALUE',
  'GITHUB_TOKEN_CI=VALUE',
  'PASSWORD_FOR_ADMIN=VALUE',
  'dbPasswordStaging: VALUE',
  'clientSecretValue=VALUE',
  'apiKeyOld = "VALUE"',
  'spring.datasource.password.primary=VALUE',
  '{"credentials":"VALUE"}',
  '{"creds":"VALUE"}',
  "tokens: ['one', 'VALUE']",
  'secrets=VALUE',
  'DB_CONN_STR=VALUE',
  'SENTRY_DSN=VALUE',
  'licenseKey: VALUE',
  'hmacKey="VALUE"',
  'Ocp-Apim-Subscription-Key: VALUE',
  'SharedAccessKey=VALUE;EntityPath=q',
  'STRIPE_KEY_LIVE=VALUE',
  'JWT_SALT=VALUE',
  'passcode=VALUE',
  'PGPASSWORD=VALUE',
  'MYSQLPASSWORDPROD=VALUE',
  'REDIS_AUTH=VALUE',
  'client-key-data: VALUE',
  'API key: VALUE',
  '<add key="DbPassword" value="VALUE"/>',
  '<add value="VALUE" key="DbPassword"/>',
  '<property name="jdbc.password" type="string" value="VALUE"/>',
  '<password>VALUE</password>',
  '<wsse:Password Type="PasswordText">VALUE</wsse:Password>',
  '<ApiKey><![CDATA[VALUE]]></ApiKey>',
  '<entry key="db.password">VALUE</entry>',
  '<setting name="ApiToken"><value>VALUE</value></setting>',
  '<key>ApiSecret</key>\n  <string>VALUE</string>',
  '<Name>DB_PASSWORD</Name><Value>VALUE</Value>',
  '&lt;password&gt;VALUE&lt;/password&gt;',
  '{&quot;password&quot;:&quot;VALUE&quot;}',
  '<input type="password" name="p" value="VALUE">',
  '<meta name="csrf-token" content="VALUE">',
  "['X-Api-Key','VALUE']",
  "('password', 'VALUE')",
  "(b'x-auth-token', b'VALUE')",
  'headers.set("X-Api-Key", "VALUE")',
  "define('DB_PASSWORD', 'VALUE');",
  '["--password", "VALUE"]',
  '{"value":"VALUE","name":"DB_PASSWORD"}',
  '{"name":"API_KEY_V2","type":"PLAINTEXT","value":"VALUE"}',
  '{"ParameterKey":"DbPassword","ParameterValue":"VALUE"}',
  'ParameterKey=DbPassword,ParameterValue=VALUE',
  '- name: DB_PASSWORD\n  value: VALUE',
  '- value: VALUE\n  name: DB_PASSWORD',
  'password: |\n  VALUE\nuser: a',
  'password: !!str VALUE',
  'variable "db_password" {\n  type = string\n  default = "VALUE"\n}',
  'db_password_prod = "VALUE"',
  'name  = "DB_PASSWORD"\nvalue = "VALUE"',
  'password = <<EOT\nVALUE\nEOT',
  "'db_pass_prod' => 'VALUE',",
  '[password] => VALUE',
  '["password"]=> string(10) "VALUE"',
  '{:api_key_v2=>"VALUE"}',
  's:8:"password";s:10:"VALUE";',
  'user[password]=VALUE&a=1',
  'user%5Bpassword%5D=VALUE&a=1',
  '%22password%22%3A%22VALUE%22',
  'Content-Disposition: form-data; name="password"\n\nVALUE\n--b',
  '{\\"credentials\\":\\"VALUE\\"}',
  '{\\"value\\":\\"VALUE\\",\\"name\\":\\"API_TOKEN\\"}',
  '--api-key-v2 VALUE',
  'mysql -u root -pVALUE shop',
  'ENV DB_PASSWORD VALUE',
  'password = """VALUE"""',
  '{"password":\n "VALUE"}',
  'the password is VALUE',
  'DB_PASSWORD_PROD:VALUE',
  '{"apiKeys":{"stripe":"VALUE","region":"us-east-1"}}',
  "['Host','a','X-Api-Key','VALUE','Accept','b']",
  '<password>VALUE',
  '\\u003cpassword\\u003eVALUE\\u003c/password\\u003e',
  '<password value="VALUE"/>',
  '{"stripeKey":"VALUE"}',
  'machine db login app password VALUE',
  'sshpass -p VALUE ssh db',
];

/** Templates with more than one secret, or with a secret that contains delimiters. */
const COMPOUND_TEMPLATES = [
  '{"passwords":["VALUE","VALUE"],"user":"app"}',
  'api_keys:\n  - VALUE\n  - "VALUE"\nuser: app',
  'password: >-\n  VALUE\nuser: app',
  '~ master_password = "VALUE" -> "VALUE"',
  '[{"name":"A","value":"1"},{"value":"VALUE","name":"DB_PASSWORD"},{"name":"B","value":"2"}]',
  '- name: A\n  value: a1b2c3d4\n- value: VALUE\n  name: DB_PASSWORD\n- name: B\n  value: a1b2c3d4',
];

const ORDINARY_TEXTS = [
  'token_count=12',
  'passwordPolicy: strict',
  'max_tokens=4096 input_tokens: 12',
  '{"inputTokens":120,"outputTokens":30}',
  'tokenType: Bearer',
  'token_expires_in=3600',
  'secretName: prod/db',
  'SecretId=prod/db',
  'secret_arn=arn:aws:secretsmanager:us-east-1:123456789012:secret:db-AbCdEf',
  'PASSWORD_FILE=/run/secrets/db',
  'password_min_length=12',
  'tokenizer=bert-base',
  'secretary: Jane',
  'bypass=cache compass=north passenger=3',
  'passes=3 pass_rate=0.98',
  'CredentialsProviderError: Could not load credentials from any providers',
  'NoCredentialsError: Unable to locate credentials',
  'failed to load credentials: open /root/.aws/credentials: no such file',
  'failed to retrieve credentials: request canceled, context deadline exceeded',
  'Invalid credentials: user does not exist',
  'TokenExpiredError: jwt expired',
  'JsonWebTokenError: invalid signature',
  'TokenService: refreshing cache',
  'com.acme.auth.PasswordEncoder: started',
  'at validateToken (/app/tokenUtils.js:12:3)',
  'token_store.go:41: lookup slow',
  'secretsmanager:GetSecretValue on resource: x',
  'not authorized to perform: secretsmanager:GetSecretValue',
  'ResourceInitializationError: unable to pull secrets or registry auth: execution resource retrieval failed',
  'unable to fetch secrets: RequestError: send request failed',
  "credentials: 'include'",
  'Access-Control-Allow-Credentials: true',
  "required: ['username', 'password', 'email']",
  'missing fields ["password", "email"]',
  '{"name":"LOG_LEVEL","value":"debug"},{"name":"DB_PASSWORD","valueFrom":"arn:aws:ssm:us-east-1:1:parameter/db"}',
  '<add key="Timeout" value="30"/>',
  '<token_count>12</token_count>',
  'usage: login <password> [options]',
  'partitionKey: user1 sortKey: 7 cache_key=a1',
  '{"Key":"logs/2027/a.gz"}',
  'kms_key_id=1234abcd',
  'password_changed_at=2027-01-04',
  'tokenRefresh: started',
  'token_endpoint=https://auth.example.com/oauth/token',
  'The password is incorrect',
  'the token is expired',
  'Duplicate key: orders_pkey',
  'auth: user logged in',
  'secrets: []',
  'passwordReset=requested',
  'GET /api/tokens?limit=10',
  'invalid connection string: missing host',
  'tokensUsed=1532',
  'credential_source=Ec2InstanceMetadata',
  'mysql -u root -p shop',
  'RequestId: 41111111-4111-1111-1111-111111111111',
  'arn:aws:secretsmanager:us-east-1:123456789012:secret:prod/db-password-AbCdEf:password::',
  'arn:aws:sts::123456789012:assumed-role/ShopStack-TaskRole30FC0FBB-1A2B3C4D5E6F/task',
  `123456789012.dkr.ecr.us-east-1.amazonaws.com/auth-token:1.2.3@sha256:${'9f'.repeat(32)}`,
  '2027-01-04T21:06:28.123Z 1799096788123 20270104210628',
  'pkg@1.2.3 @scope/pkg@1.2.3-rc.final http://localhost:3000/@scope/pkg',
  'SyntaxError: Unexpected token: }\n    at getToken (/app/token.js:12:3)\nrender@main.js:12:3',
  `Basic information ${'a'.repeat(64)} ${'A'.repeat(40)} ${'0'.repeat(40)}`,
  'ExpiredToken: missing bearer authentication',
  `4${'1'.repeat(14)}2`,
];

const FRAGMENTS = [
  ...VENDOR_PREFIXES,
  ...['password=', 'password="', 'token:', 'arn:aws:secret:', '--token ', '--', 'cookie: a=', 'Bearer ', 'Basic '],
  ...['authorization: ', 'curl ', '://', '://a:', 'eyJ', 'eyJ-', 'MII', 'AKIA', 'a@', 'a.', '%40', '4111 ', '4', 'a'],
  ...['tokenA=/a/', 'tokenA="', '<password>', '<tokenA><![CDATA[a b ', 'name="password" ', 'value="a" key="pwd" '],
  ...["['password',", 'tokens:["a",', 'secrets:{"a":"b",', 'tokenA: |\n ', 'tokenA=<<A\n', 'pwd="""'],
  ...['secrets:\n- ', 'password_', 'mysql ', 'key="token">'],
  ...[' ', '\n', '\\', '"', '[redacted:secret]', 'acme', createPemBoundary('BEGIN'), createPemBoundary('END')],
];
const arbitraryText = fc.string({
  unit: fc.constantFrom(...FRAGMENTS, ...SECRET_CASES.flat(), ...FIELD_TEMPLATES),
  maxLength: 12,
});

describe('redactSecrets', () => {
  it.each(SECRET_CASES)('redacts the secret in %j %j', (before, secret, after, kind) => {
    expect(redactSecrets(`got ${before}${secret}${after}`)).toBe(`got ${before}[redacted:${kind}]${after}`);
  });

  it.each([...FIELD_TEMPLATES, ...COMPOUND_TEMPLATES])('redacts only VALUE in %j', (template) => {
    const text = template.replaceAll('VALUE', createRandomText(10));
    expect(redactSecrets(text)).toBe(template.replaceAll('VALUE', '[redacted:secret]'));
  });

  it('redacts an element whose text exceeds the sample length', () => {
    expect(redactSecrets(`<password>${'a '.repeat(500_000)}a</password>`)).toBe(
      '<password>[redacted:secret]</password>',
    );
  });

  it.each(ORDINARY_TEXTS)('does not change %j', (text) => {
    expect(redactSecrets(text)).toBe(text);
  });

  it('redacts internal names literally, case-insensitively, longest first, and never inside a marker', () => {
    expect(redactSecrets('ACME.corp acmexcorp a@example.com', ['acme', 'acme.corp', 'mail', ''])).toBe(
      '[redacted:internal] [redacted:internal]xcorp [redacted:email]',
    );
  });

  it('redacts the whole text if it does not converge within MAX_PASS_COUNT', () => {
    expect(redactSecrets('1%40example.com'.repeat(200))).toBe('[redacted:text]');
  });

  it('is idempotent', async () => {
    await fc.assert(
      fc.property(arbitraryText, (text) => {
        const redactedText = redactSecrets(text, ['acme', 'redacted']);
        expect(redactSecrets(redactedText, ['acme', 'redacted'])).toBe(redactedText);
      }),
      { seed: 1, numRuns: 2000 },
    );
  });

  it('redacts a secret regardless of the adjacent lines', async () => {
    await fc.assert(
      fc.property(
        arbitraryText,
        arbitraryText,
        fc.constantFrom(ACCESS_KEY, CARD_NUMBER, 'pwd=hunter3'),
        (before, after, secret) => {
          expect(redactSecrets(`${before}\n${secret}\n${after}`)).not.toContain(`\n${secret}\n`);
        },
      ),
      { seed: 1, numRuns: 1000 },
    );
  });

  // A quadratic pattern would exceed the test timeout.
  it.each(FRAGMENTS)('redacts a secret after 500 kB of %j', (fragment) => {
    expect(redactSecrets(`${fragment.repeat(500_000 / fragment.length)}\n. ${ACCESS_KEY}`).slice(-30)).toContain(
      'aws-access-key',
    );
  });
});

it.each([
  'failed to get secret: AccessDeniedException: Access to KMS is not allowed',
  'failed to refresh token: connection refused',
  'error fetching token: x509: certificate has expired',
  'partition_key=7',
])('redactSecrets preserves the error cause in %s', (text) => {
  expect(redactSecrets(text)).toBe(text);
});
