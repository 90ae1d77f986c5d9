/** Detects secrets and personal data by their format. redact-fields.ts detects them by their field name. */
import { FIELD_DETECTOR } from './redact-fields.ts';
import { type Detector, hasRandomCasing, QUOTE, type Span, STRING_END } from './redact-syntax.ts';

const { raw } = String;

const BASE64 = '[A-Za-z0-9+/]';
const WHITESPACE = raw`(?:\s|\\{1,4}[rn])`;
/** The start of a word, also after an escape such as `\n` or `%20`. */
const WORD_START = raw`(?:\b|(?<=\\[nrt]|%[0-9A-F]{2}|_))`;
const AFTER_DELIMITER = raw`(?<=^|[\s"'=,(]|\\[nrt])`;
const PEM_LABEL = '[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----';
const PEM_LINE = `(?:Proc-Type: 4,ENCRYPTED|DEK-Info: [A-Z0-9,-]{1,80}|${BASE64}{16,200}={0,2})`;

const VENDOR_PREFIXES = [
  'gh[pousr]_|github_pat_',
  'gl(?:pat|rt|dt|ptt|cbt)-',
  'xox[a-z]-|xapp-',
  '[sr]k_(?:live|test)_|whsec_',
  'sk-(?:ant|proj|svcacct|admin)-|sk-(?=[A-Za-z0-9]{32})',
  raw`AIza|GOCSPX-|ya29\.`,
  'npm_(?=[A-Za-z0-9]{36})|pypi-(?=AgE)|dckr_(?:pat|oat)_',
  '(?:hf|gsk|ntn|lin_api|rubygems)_(?=[A-Za-z0-9]{30})',
  raw`SG\.(?=[\w-]{22}\.)|hv[sbr]\.(?=[\w-]{24})|dp\.(?:pt|st|sa)\.`,
  'shp(?:at|ca|pa|ss)_|do[opr]_v1_|dapi(?=[a-f0-9]{32})|sq0(?:atp|csp)-',
  'glsa_|glc_(?=eyJ)|sntry[su]_|NRAK-|PMAK-|ATATT3|tskey-|figd_|ops_(?=eyJ)|AGE-SECRET-KEY-',
].join('|');

/** Each match of `source` is a secret, except for a leading group named `prefix`, unless `validate` rejects it. */
export function createDetector(
  kind: string,
  source: string,
  flags = '',
  validate?: (secret: string) => boolean,
): Detector {
  const regex = new RegExp(source, `gm${flags}`);
  function findSpans(text: string): Span[] {
    const spans: Span[] = [];
    regex.lastIndex = 0;
    for (let match = regex.exec(text); match; match = regex.exec(text)) {
      const start = match.index + (match.groups?.prefix?.length ?? 0);
      const end = regex.lastIndex;
      // A valid match may begin inside a rejected one, as a card number does after a year.
      if (validate && !validate(text.slice(start, end))) regex.lastIndex = match.index + 1;
      else if (end > start) spans.push({ start, end });
    }
    return spans;
  }
  return { kind, findSpans };
}

function passesLuhnCheck(cardNumber: string): boolean {
  const digits = [...cardNumber.replace(/\D/g, '')].reverse().map(Number);
  const checksum = digits.reduce((sum, digit, index) => sum + (index % 2 ? digit * 2 - (digit > 4 ? 9 : 0) : digit), 0);
  return checksum % 10 === 0;
}

/** No issuer's numbers start with 1 or 20, as timestamps do. ECS names its deployments with 19 digits. */
function createCardDetector(digitsSource: string): Detector {
  return createDetector('card', raw`\b(?=2[2-7]|[3-6])(?<!\d\.|ecs-svc/)${digitsSource}\b`, '', passesLuhnCheck);
}

/**
 * Applied in order. To stay linear, an unbounded quantifier must end its match, be unable to fail, or be unable to start
 * again inside itself. `x{20}x*` replaces `x{20,}`, which overflows V8's stack on a run of megabytes.
 */
export const DETECTORS: readonly Detector[] = [
  createDetector('private-key', `-----BEGIN${PEM_LABEL}(?:(?!-----BEGIN)[^])*?-----END${PEM_LABEL}`),
  createDetector(
    'private-key',
    `-----BEGIN${PEM_LABEL}(?:${WHITESPACE}{0,40}${PEM_LINE}){0,500}(?:${WHITESPACE}{1,2}${BASE64}{1,15}$)?`,
  ),
  createDetector('private-key', `${AFTER_DELIMITER}${BASE64}{1,76}={0,2}${WHITESPACE}{1,4}-----END${PEM_LABEL}`),
  createDetector('aws-access-key', '(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}'),
  createDetector('aws-session-token', raw`(?:IQoJb3JpZ2lu|F[wQ]oGZXIvYXdz|FQoDYXdz)[\w+/=%]*`),
  createDetector('jwt', raw`eyJ(?<=(?:^|[^\w-]|\\[nrt]|%[0-9A-F]{2})eyJ)[\w-]+\.[\w-]*(?:\.[\w-]*){1,3}`),
  createDetector(
    'token',
    raw`(?=${VENDOR_PREFIXES})${WORD_START}(?:${VENDOR_PREFIXES})[\w-]{16}[\w-]*(?:\.[\w-]+){0,3}`,
  ),
  createDetector('token', raw`(?<prefix>discord(?:app)?\.com/api/webhooks/\d{1,20}/|api\.telegram\.org/bot)[\w:-]+`),
  createDetector('token', raw`(?<prefix>hooks\.slack\.com/(?:services|workflows|triggers)/)[\w/]+`),
  createDetector(
    'credentials',
    raw`(?<prefix>:\\?/\\?/)[^\s/:"]{0,200}:(?!\d{1,5}[/"',])(?:[^\s"/]|/(?!/)){1,2000}(?=@)`,
  ),
  createDetector('credentials', raw`(?<prefix>://)[\w.~%+-]+(?=@)`),
  createDetector('credentials', raw`(?<![\w.[-])[\w.-]{1,64}:\S{1,200}(?=@(?:tcp|unix)\()`),
  createDetector('credentials', raw`(?<prefix>jdbc:oracle:\w{1,8}:)[\w.-]{1,64}/\S{1,200}(?=@)`),
  createDetector('credentials', raw`(?<prefix>\bcurl .{0,200}?(?<= )(?:-u|--user) ["']?)[^\s:]{1,100}:[^\s"']+`),
  createDetector(
    'token',
    raw`(?<prefix>authorization(?:${QUOTE})? ?[:=] ?\[?(?:${QUOTE})?(?:bearer|basic|token|apikey) +)[\w.~+/=%:-]+`,
    'i',
  ),
  createDetector(
    'token',
    raw`(?<prefix>authorization(?:${QUOTE})? ?[:=] ?(?:${QUOTE})?)(?!AWS4-)[\w.~+/=-]{20}[\w.~+/=-]*`,
    'i',
  ),
  createDetector(
    'token',
    raw`(?<prefix>bearer(?: +|%20))(?![a-z]{1,19}\b[.]?(?![\w.~+/=-]))[\w.~+/=-]{8}[\w.~+/=-]*`,
    'i',
  ),
  createDetector('token', raw`(?<prefix>\bBasic +)${BASE64}{8}${BASE64}*={0,2}`, '', hasRandomCasing),
  createDetector(
    'cookie',
    raw`(?<prefix>cookie(?:${QUOTE})? ?[:=] ?\[?(?:${QUOTE})?)[\w.-]{1,100}=.*?(?=${STRING_END}|$)`,
    'i',
  ),
  createDetector(
    'secret',
    raw`(?<prefix>identified (?:with \w{1,40} )?by (?<quote>['"])).*?(?=(?<!\\)\k<quote>|$)`,
    'i',
  ),
  createDetector(
    'secret',
    raw`(?<prefix>\b(?:mysql\w{0,10}|mariadb) (?:.{0,200}? )?-p|\bsshpass -p ?)(?:'[^'\n]*'?|"[^"\n]*"?|[^\s"']+)`,
  ),
  FIELD_DETECTOR,
  createDetector('private-key', `${AFTER_DELIMITER}MII${BASE64}{60}${BASE64}*={0,2}`),
  createDetector(
    'private-key',
    raw`${AFTER_DELIMITER}${BASE64}{64}(?:${BASE64}{6})?(?=$|[\s"'\\])`,
    '',
    hasRandomCasing,
  ),
  createDetector(
    'aws-secret-key',
    raw`(?:${AFTER_DELIMITER}|(?<=key\]:))${BASE64}{40}(?![\w+/=-]|\.\w)`,
    '',
    hasRandomCasing,
  ),
  // What follows the @ in `pkg@1.2.3-rc.final` or `render@main.js:12` is not a domain.
  createDetector(
    'email',
    raw`(?<![\p{L}\d_.%+-])[\p{L}\d_.%+-]{1,128}(?:@|%40)(?!v?\d+\.\d+\.)(?:[\p{L}\d-]{1,63}\.){1,8}(?![cm]?[jt]sx?:\d)\p{L}{2,24}`,
    'u',
  ),
  createCardDetector(raw`\d{13,19}`),
  createCardDetector(raw`\d{4}(?:[ -]\d{4}){3}`),
  createCardDetector(raw`\d{4}(?:[ -]\d{4}){3}[ -]\d{3}`),
  createCardDetector(raw`\d{4}[ -]\d{6}[ -]\d{4,5}`),
];
