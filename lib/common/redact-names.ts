/** Decides, from a field's name and value, whether the field holds a secret. */
import { hasRandomCasing } from './redact-syntax.ts';

/**
 * How strongly a name implies a secret value.
 * - `high` (`password`): any value is a secret.
 * - `medium` (`credentials`, `API_KEY_V2`): any value except a number, a path or a known setting.
 * - `low` (`tokenForBilling`, `stripeKey`): only a value with the format of a credential.
 */
export type Confidence = 'high' | 'medium' | 'low';

const { raw } = String;

function joinAlternatives(words: string): string {
  return `(?:${words.trim().split(/\s+/).join('|')})`;
}

// The following fragments match names in snake_case.
const HIGH_NOUN = joinAlternatives(`
  pass_?(?:word|wd|phrase|code)(?:_?(?:hash|confirmation)|\\d)? (?<![a-z])(?:db)?pass pwd (?<=_)pw
  secret(?:_?(?:string|key_?base))? (?<!expired_?|invalid_?)token sess(?:ion)?id x_amz_(?:signature|credential)
  (?:api|access|account|secret|private|signing|encryption|master)_?key`);
const MEDIUM_NOUN = joinAlternatives(`
  pass(?:word|phrase)s secrets credentials? (?<![a-z])(?:creds?|dsn|salt|pepper|otp|pin_code|cvv|cvc|pswd|psk)
  conn(?:ection)?_?str(?:ings?)? (?:api|access|secret|private|signing|encryption|master)_?keys
  (?:api|access|auth|refresh)_?tokens (?:recovery|backup)_codes?
  (?<![a-z])(?:licen[cs]e|hmac|subscription|auth|client|app|application|shared|crypto|aes|ssh|jwt|webhook)_?keys?`);
/** A key of these kinds identifies data and grants no access. */
const LOOKUP_KEY_PREFIX = joinAlternatives(`
  partition primary sort foreign cache object idempotency routing public s3 hash range row shard kms tag parameter
  group lock dedup(?:lication)? message evaluated start source`);
const GENERIC_KEY = `(?<=[a-z0-9]_)(?<!(?:^|_)${LOOKUP_KEY_PREFIX}_)keys?`;
const LOW_NOUN = `(?:tokens|${GENERIC_KEY}|(?<![a-z])(?:auth|pin|pat|jwt))`;
/** A suffix that selects one of several secrets, or names its encoding. */
const QUALIFIER = joinAlternatives(raw`
  v?\d+ prod production dev development stage staging test qa uat live sandbox local old new current previous next
  primary secondary backup default admin root ro rw value val data raw plain plaintext text b64 base64 hex pem json`);
/** A suffix that makes the field a property of the secret, or a component that handles it. */
const METADATA_SUFFIX = joinAlternatives(`
  count length len size limit usage used remaining rate total min max names? ids? arns? ref path file dir url uri
  endpoint host port region type kind format version policy mode source provider manager store header prefix field
  param algorithm alg issuer audience scopes? ttl timeout expiry expires expiration lifetime age at in time date
  seconds ms days interval enabled disabled required status state errors? exception less fingerprint user(?:name)?`);

const ANY_NOUN =
  /pass|pw|pswd|psk|secret|token|key|cred|conn|dsn|salt|pepper|otp|pin|cv[vc]|code|sess|sig|auth|pat|jwt/i;
const TRAILING_QUALIFIERS = new RegExp(`(?:(?:_|(?<=password|secret|token|key))${QUALIFIER}|(?<=[a-z])\\d){1,4}$`);
const ENDS_WITH_HIGH_NOUN = new RegExp(`${HIGH_NOUN}$`);
const ENDS_WITH_MEDIUM_NOUN = new RegExp(`${MEDIUM_NOUN}$`);
const ENDS_WITH_LOW_NOUN = new RegExp(`${LOW_NOUN}$`);
const ENDS_WITH_METADATA = new RegExp(`(?:_|password)${METADATA_SUFFIX}$`);
const CONTAINS_NOUN = new RegExp(`(?:${HIGH_NOUN}|${MEDIUM_NOUN})_|password`);
const ENDS_WITH_GENERIC_KEY = new RegExp(`${GENERIC_KEY}$`);

function convertToSnakeCase(name: string): string {
  return name
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, '_')
    .replace(/[ ._-]+/g, '_')
    .toLowerCase();
}

/** Returns undefined if `name` implies no secret. The caller bounds `name.length`. */
export function classifyName(name: string): Confidence | undefined {
  if (!ANY_NOUN.test(name)) return undefined;
  const snakeCaseName = convertToSnakeCase(name);
  // The lowercase form covers irregular casing, such as `pAssWord`.
  if (ENDS_WITH_HIGH_NOUN.test(name.toLowerCase().replaceAll('-', '_'))) return 'high';
  const stem = snakeCaseName.replace(TRAILING_QUALIFIERS, '');
  if (ENDS_WITH_HIGH_NOUN.test(stem) || ENDS_WITH_MEDIUM_NOUN.test(stem)) return 'medium';
  if (ENDS_WITH_METADATA.test(stem)) return undefined;
  if (!ENDS_WITH_LOW_NOUN.test(stem) && !CONTAINS_NOUN.test(stem)) return undefined;
  const isEnvironmentVariable = /^[A-Z\d]+_[A-Z\d_]+$/.test(name);
  return isEnvironmentVariable ? 'medium' : 'low';
}

/** Whether `name` is like `stripe_key` and unlike `partition_key`. */
export function isGenericKeyName(name: string): boolean {
  return /_key$/i.test(name) && ENDS_WITH_GENERIC_KEY.test(name.toLowerCase());
}

const NUMBER = /^[[(]?[-+]?\d[\d.,:/TZ+ -]*(?:[mnµ]?s|[mhdk%]|[KMG]i?B)?[\])}.,;]*$/;
const SETTING = new RegExp(
  raw`^(?:${joinAlternatives(`
    null nil none true false undefined yes no on off enabled disabled required optional default auto strict missing
    include omit same-origin`)}[\])}.,;]*|\W*)$`,
  'i',
);
const PATH_OR_ARN = /^(?:arn:aws|(?:~|\.{1,2})?\/[a-z._-]+\/[\w./-]*[:,]?$)/;
/** A URL, a file name, a class name, a UUID or an AWS resource id. */
const IDENTIFIER = /^[a-z][a-z\d]*:\/\/|^[\w./-]+\.[A-Za-z]{2,}[:,]?$|^[\da-f]{8}-[\da-f]{4}-|^[a-z]+-[\da-f]{8,17}$/;

function hasCredentialFormat(value: string): boolean {
  if (value.length < 7 || IDENTIFIER.test(value) || /^\S*[a-z] [a-z]/i.test(value)) return false;
  const mixesCharacterClasses = /[a-z]\d+[a-z]|[a-z]{4}\d|\d[a-z]{4}|[a-z\d][!@$%^&*]/i.test(value);
  return mixesCharacterClasses || (value.length >= 16 && hasRandomCasing(value) && !/^[A-Z\d_]+$/.test(value));
}

/** Whether `value` is a secret, given the field's `name` and `confidence`. The caller bounds `value.length`. */
export function isSecretValue(value: string, name: string, confidence: Confidence): boolean {
  if (confidence === 'high') return true;
  if (SETTING.test(value) || PATH_OR_ARN.test(value)) return false;
  if (NUMBER.test(value)) {
    const allowsNumericSecret = /pass|pw|pin|otp|cv[vc]|key|secret(?!s)/i.test(name);
    return confidence === 'medium' && allowsNumericSecret && /^\d{3}/.test(value);
  }
  return confidence === 'medium' || hasCredentialFormat(value);
}
