import { describe, expect, it } from 'vitest';
import { classifyName, isGenericKeyName, isSecretValue } from '../../lib/common/redact-names.ts';

describe('classifyName', () => {
  it.each([
    ['service-api-key', 'high'],
    ['DBCreds', 'medium'],
    ['APIKeyV2', 'medium'],
    ['db__password__prod', 'medium'],
    ['STRIPE_KEY', 'medium'],
    ['AUTH0_KEY', 'medium'],
    ['STRIPE_V2_KEY', 'medium'],
    ['stripe_KEY', 'low'],
    ['app.STRIPE_KEY', 'low'],
    ['STRIPE_Key', 'low'],
    ['stripeKey', 'low'],
    ['tokenForBilling', 'low'],
    ['tokenIDs', undefined],
    ['secretARNs', undefined],
    ['keyboard', undefined],
    ['statusCode', undefined],
    ['PARTITION_KEY', undefined],
  ])('classifies %s as %s', (name, expected) => {
    expect(classifyName(name)).toBe(expected);
  });
});

describe('isGenericKeyName', () => {
  it.each([
    ['stripe_key', true],
    ['STRIPE_KEY', true],
    ['stripe_keys', false],
    ['stripe_key_id', false],
    ['partition_key', false],
    ['key', false],
  ])('for %s returns %s', (name, expected) => {
    expect(isGenericKeyName(name)).toBe(expected);
  });
});

describe('isSecretValue', () => {
  it.each([
    ['7 characters with a digit', 'hunter2'],
    ['a digit between letters', 'abc1def'],
    ['several digits between letters', 'abc123def'],
    ['a digit before 4 letters', '2hunter'],
    ['a symbol after a letter', 'sunshine!'],
    ['a symbol after a digit', 'ab-2024!'],
    ['words after a credential', 'hunter2 for staging'],
    ['16 letters with random casing', 'aBxQzKmPwRtYvNcD'],
    ['20 letters with random casing', 'QzKmPwRtYvNcDaBxLfGh'],
  ])('accepts %s at low confidence', (_description, value) => {
    expect(isSecretValue(value, 'stripeKey', 'low')).toBe(true);
  });

  it.each([
    ['6 characters', 'abcd12'],
    ['a URL', 'https://vault1a.example.com'],
    ['a file name', 'stripe2024.json'],
    ['a UUID', '3f2b8c1e-9d4a-4b7e-8c21-5a6f7e8d9c0b'],
    ['an AWS resource id', 'vpc-0a1b2c3d'],
    ['a sentence', 'rotated by worker1'],
    ['a region', 'us-east-1'],
    ['a version', 'api-v20240101'],
    ['a duration', 'ttl-30d'],
    ['a dated label', 'rotated-2024-01-01'],
    ['a symbol after a delimiter', 'billing/*'],
    ['15 letters with random casing', 'aBxQzKmPwRtYvNc'],
    ['lowercase words', 'billing-service-primary'],
    ['a constant name', 'BILLING_SERVICE_PRIMARY'],
    ['a number', '123456789'],
  ])('rejects %s at low confidence', (_description, value) => {
    expect(isSecretValue(value, 'stripeKey', 'low')).toBe(false);
  });

  it.each([
    ['cvv', '123', true],
    ['cvc', '123', true],
    ['otp', '492817', true],
    ['SECRET_PROD', '492817', true],
    ['secrets', '1200', false],
    ['credentials', '1200', false],
    ['passwords', '12', false],
    ['passwords', '1,200', false],
  ])('for %s with the number %s returns %s at medium confidence', (name, value, expected) => {
    expect(isSecretValue(value, name, 'medium')).toBe(expected);
  });
});
