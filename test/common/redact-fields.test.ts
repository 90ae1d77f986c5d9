import { describe, expect, it } from 'vitest';
import { redactSecrets } from '../../lib/common/redact.ts';

const MARKER = '[redacted:secret]';

describe('redactSecrets on fields', () => {
  it.each([
    ['stripe_key=sunshine', `stripe_key=${MARKER}`],
    ['stripe_key=12', `stripe_key=${MARKER}`],
    ['{"name":"Authorization","value":"sunshine"}', `{"name":"Authorization","value":"${MARKER}"}`],
    ['{"name":"Cookie","value":"theme=dark"}', `{"name":"Cookie","value":"${MARKER}"}`],
    ['credentials: {"stripe":"hunter2","tier":"premium"}', `credentials: {"stripe":"${MARKER}","tier":"premium"}`],
    ['credentials: {"user":"admin01","stripe":"hunter2"}', `credentials: {"user":"admin01","stripe":"${MARKER}"}`],
    ['credentials: {"identity":"hunter2"}', `credentials: {"identity":"${MARKER}"}`],
    ['credentials: |\n  hunter2\n  second\nport: 80', `credentials: |\n  ${MARKER}\nport: 80`],
    ['passwords:\n  - hunter2\n  - "sunshine"\nport: 80', `passwords:\n  - ${MARKER}\n  - "${MARKER}"\nport: 80`],
    ['("password", "my1password")', `("password", "${MARKER}")`],
    ['("password", "password1")', `("password", "${MARKER}")`],
    ['{"value":"hunter2","name":"password"}', `{"value":"${MARKER}","name":"password"}`],
    ['<password type="plain" value="hunter2"></password>', `<password type="plain" value="${MARKER}"></password>`],
    ['password="hunter2"token="sunshine"', `password="${MARKER}"token="${MARKER}"`],
  ])('redacts the secret in %j', (text, expected) => {
    expect(redactSecrets(text)).toBe(expected);
  });

  it.each([
    'stripe_key: billing',
    'partition_key=customer1',
    'stripeKey=billing',
    'credentials: {"region":"useast1"}',
    'credentials: {}',
    'credentials: |\n  /etc/app/credentials\nport: 80',
    'credentials: |\n  disabled\nport: 80',
    'password: |\nport: 80',
    '("stripeKey", "billing")',
    '{"name":"password"}',
    '{"name":"password","required":true}',
    'password=""',
  ])('does not change %j', (text) => {
    expect(redactSecrets(text)).toBe(text);
  });
});

describe('redactSecrets with internalNames', () => {
  it.each([[['']], [[' ']], [['\t', '  ']]])('ignores the blank names %j', (internalNames) => {
    expect(redactSecrets('deploy  of\tapi failed', internalNames)).toBe('deploy  of\tapi failed');
  });
});

describe('a collection of more than 100 secrets', () => {
  const secrets = Array.from({ length: 102 }, (_, index) => `Hunter-${index}-x9Qz`);

  it.each([
    ['a JSON list', `passwords: ${JSON.stringify(secrets)}`],
    ['a YAML list', `passwords:\n${secrets.map((secret) => `  - ${secret}\n`).join('')}`],
    ['a map', `secrets: {${secrets.map((secret, index) => `"k${index}":"${secret}"`).join(',')}}`],
  ])('is redacted to its end: %s', (_, text) => {
    expect(redactSecrets(text)).not.toContain('Hunter');
  });
});
