/**
 * Finds the values of fields with a secret name, in any supported syntax.
 *
 * Time is linear: the work for each name is bounded until a value is accepted, and an accepted value is masked, so
 * that it is not parsed again.
 */
import { type Confidence, classifyName, isGenericKeyName, isSecretValue } from './redact-names.ts';
import { type Detector, QUOTE, type Span, STRING_END } from './redact-syntax.ts';

interface Field {
  readonly name: string;
  readonly nameSpan: Span;
  readonly confidence: Confidence;
}

/** Returns the spans of the secrets in the value that begins at `index`. */
type ValueParser = (text: string, index: number, field: Field) => Span[];

interface FieldSyntax {
  /** Must match at the start of the name. */
  readonly prefix?: RegExp;
  /** Matches from the end of the name to the start of the value. */
  readonly separator: RegExp;
  readonly parseValue: ValueParser;
  /** Upper bound on the name's confidence, for a syntax that ordinary text also has. */
  readonly maxConfidence?: Exclude<Confidence, 'high'>;
}

const { raw } = String;

const MAX_NAME_LENGTH = 100;
/** A value is accepted or rejected on this many leading characters. */
const SAMPLE_LENGTH = 200;
/** Keeps the scan linear when each item of a collection starts another collection. */
const MAX_ITEM_COUNT = 100;

function compileSticky(source: string): RegExp {
  return new RegExp(source, 'imy');
}

function compileLookbehind(source: string): RegExp {
  return compileSticky(`(?<=${source})`);
}

function matchAt(regex: RegExp, text: string, index: number): RegExpExecArray | null {
  regex.lastIndex = index;
  return regex.exec(text);
}

const SPACES = raw`[ \t]{0,40}`;
const LINE_BREAK = raw`(?:\r?\n|(?:\\{1,4}r)?\\{1,4}n)`;
const WHITESPACE = raw`(?:\s|\\{1,4}[rnt]){0,80}`;
const TAG_OPEN = raw`(?:<|&lt;|\\u003c)`;
const TAG_CLOSE = raw`(?:>|&gt;|\\u003e)`;
const TAG_ATTRIBUTES = raw`(?:\s(?:(?!${TAG_OPEN}|${TAG_CLOSE})[^]){0,200})?(?<!/)`;
/** In an ARN or an image reference, a colon that no space follows is a delimiter, not an assignment. */
const COLON = raw`:(?:(?=\s|${QUOTE}|\\)|(?<!arn:aws[\w:/.-]{1,300}|/[\w.-]{1,100}:)(?!:))`;
const ASSIGNMENT = raw`${QUOTE}?(?:\]|%5D)?${QUOTE}?${SPACES}(?:=>|:=|={1,3}|%3D|(?<=%22)%3A|${COLON})${SPACES}`;
const PAIR_OPERATOR = `${QUOTE}?${SPACES}(?:=>|[:=])${SPACES}`;
const NAME_LABEL = raw`(?:name|key|header|field|\bid|\btype)${PAIR_OPERATOR}${QUOTE}?`;
const VALUE_LABEL = raw`(?:value|\bval|\bcontent)${PAIR_OPERATOR}`;
/** Other members of the same object, tag or YAML list item. */
const SIBLING_FIELDS = raw`(?:(?!\n${SPACES}- |\n\n|\b(?:name|key)${PAIR_OPERATOR}|${TAG_OPEN})[^{}]){0,160}?`;
/** In "failed to refresh token: connection refused", the text after the name is the error's cause. */
const ERROR_CAUSE = raw`(?<=: )(?:\w{1,60}(?:exception|error):|(?:x509|econn[a-z]{1,9}|etimedout|enotfound|connection|context|dial|timeout|failed|unable|invalid|expired|operation|access|permission|no|not)(?::? |$))`;
const NEXT_FIELD = raw`[&;,]${QUOTE}?[\w-]{1,40}(?:=|${QUOTE}:)`;
/** A Python string prefix, a YAML tag, or the type that PHP's var_dump prints. */
const TYPE_ANNOTATION = raw`(?:[bru]|!!\w{1,10} |string\(\d{1,6}\) )`;

const OPENING_QUOTE = compileSticky(`${TYPE_ANNOTATION}?(?<quote>"""|'''|${QUOTE})`);
const QUOTED_VALUE = compileSticky(
  raw`(?<opening>${TYPE_ANNOTATION}?(?<quote>"""|'''|${QUOTE}))(?<value>(?<="""|''')[^]{0,4096}?(?=\k<quote>)|.*?(?=(?<!\\)\k<quote>|$))\k<quote>?`,
);
const UNQUOTED_VALUE = compileSticky(
  raw`(?<opening>(?:!!\w{1,10} )?)(?<value>(?:\[[^[\]"'\n]{1,150}(?=\]))?\S+?)(?=\s|$|${NEXT_FIELD}|${STRING_END})`,
);
const NON_VALUE = compileSticky(raw`${ERROR_CAUSE}|[=>]|(?:null|true|false|undefined)\b`);
/** After a colon: a word of a sentence, a line number, or an IAM action. */
const PROSE = compileSticky(
  raw`(?<=: )[a-z][a-z'-]{0,30}[:,]? (?![\w.-]{1,40}[:=])\S|(?<=[a-z] [a-z]{1,20}: )[a-z]{1,20}[.:]?(?:$|${QUOTE})|(?<=\w:)\d{1,5}\b|(?<=\b[a-z]{1,20}:)[a-z]{1,60}\b`,
);
const NESTED_STRUCTURE = compileSticky(raw`\{|\[\s{0,80}[{[]|\[\s{0,80}$|[\w.]{1,80}[({]|\[object\b`);
const LIST_START = compileSticky(raw`(?:\[|\(|array\()${WHITESPACE}(?=b?${QUOTE})`);
const LIST_DELIMITER = compileSticky(`${SPACES},${WHITESPACE}`);
const MAP_KEY = compileSticky(raw`${SPACES}[{,]${WHITESPACE}${QUOTE}?(?<key>[\w.-]{1,60})${PAIR_OPERATOR}`);
const TERRAFORM_ARROW = compileSticky(' -> ');
const CDATA = compileSticky(raw`(?<opening>\s{0,80}<!\[CDATA\[)(?<value>[^]*?)(?=\]\]>|$(?![^]))`);
/** Requires a closing tag, or a truncated line, so that `login <password> [options]` does not match. */
const ELEMENT_TEXT = compileSticky(
  raw`\s{0,80}(?<text>(?!\s)(?:(?!${TAG_OPEN})[^])+?)(?=\s{0,80}${TAG_OPEN}\\?/)|(?<truncated>[^\s<&\\]{1,4096})$`,
);
const HEREDOC = compileSticky(
  raw`(?<opening><<[-~]?(?<tag>\w{1,20})\r?\n)(?<value>[^]*?)(?=\r?\n${SPACES}\k<tag>\b|$(?![^]))`,
);
const BLOCK_SCALAR_HEADER = compileSticky(raw`[|>][+\d-]{0,2}${SPACES}(?=\r?\n)`);
const INDENTED_LINE = compileSticky(raw`(?:\r?\n){1,8}(?<indent>[ \t]{1,200})(?=\S).*`);
const YAML_ITEM_START = compileSticky(raw`${SPACES}\r?\n${SPACES}- (?![\w.-]{1,60}:\s)`);
const LINE_REMAINDER = compileSticky(raw`(?<opening>)(?<value>.+?)(?=${LINE_BREAK}|$)`);
const COMMON_FIELD_NAME = /^(?:e-?mail|user_?(?:name|id)?|name|login|id|role|phone|host|port|string|text)$/i;

interface ParsedValue extends Span {
  /** The index after the value and its closing quotation mark. */
  readonly nextIndex: number;
  readonly isSecret: boolean;
}

/** Matches `regex`, with groups `opening` and `value`. A rejected value is read for at most SAMPLE_LENGTH characters. */
function parseWithRegex(regex: RegExp, text: string, index: number, field: Field): ParsedValue | undefined {
  const sample = matchAt(regex, text.slice(index, index + SAMPLE_LENGTH), 0);
  if (!sample) return undefined;
  const isSecret = isSecretValue(sample.groups?.value ?? '', field.name, field.confidence);
  const match = isSecret ? matchAt(regex, text, index) : sample;
  if (!match) return undefined;
  const start = index + (match.groups?.opening?.length ?? 0);
  return { start, end: start + (match.groups?.value?.length ?? 0), nextIndex: index + match[0].length, isSecret };
}

function selectSecrets(...values: (ParsedValue | undefined)[]): Span[] {
  return values.filter((value): value is ParsedValue => value?.isSecret === true);
}

/** A collection that reaches `MAX_ITEM_COUNT` may hold more secrets, so the rest of `text` is redacted too. */
function selectCollectionSecrets(text: string, values: readonly ParsedValue[]): Span[] {
  const lastValue = values[MAX_ITEM_COUNT - 1];
  return [...selectSecrets(...values), ...(lastValue ? [{ start: lastValue.start, end: text.length }] : [])];
}

/** Parses quoted strings separated by `delimiter`. */
function parseQuotedSequence(text: string, index: number, field: Field, delimiter: RegExp): Span[] {
  const values: ParsedValue[] = [];
  for (let itemIndex = index; values.length < MAX_ITEM_COUNT;) {
    const value = parseWithRegex(QUOTED_VALUE, text, itemIndex, field);
    if (!value) break;
    values.push(value);
    if (!matchAt(delimiter, text, value.nextIndex)) break;
    itemIndex = delimiter.lastIndex;
  }
  return selectCollectionSecrets(text, values);
}

/** Parses a flat map of strings, such as `{"stripe":"…"}`. Its members are not all secrets, hence `low`. */
function parseMap(text: string, index: number, field: Field): Span[] {
  const values: ParsedValue[] = [];
  for (let memberIndex = index; values.length < MAX_ITEM_COUNT;) {
    const key = matchAt(MAP_KEY, text, memberIndex)?.groups?.key;
    const value = key && parseWithRegex(QUOTED_VALUE, text, MAP_KEY.lastIndex, { ...field, confidence: 'low' });
    if (!value) break;
    values.push(/(?:name|id|user|host|region|from|type)$/i.test(key) ? { ...value, isSecret: false } : value);
    memberIndex = value.nextIndex;
  }
  return selectCollectionSecrets(text, values);
}

/** Parses the lines after a YAML `|` or `>` that have at least the first line's indentation. */
function parseBlockScalar(text: string, index: number, field: Field): Span[] {
  const firstLine = matchAt(INDENTED_LINE, text, index);
  if (!firstLine) return [];
  const indentWidth = firstLine.groups?.indent?.length ?? 0;
  const start = index + firstLine[0].search(/\S/);
  if (!isSecretValue(firstLine[0].trim().slice(0, SAMPLE_LENGTH), field.name, field.confidence)) return [];
  let end = INDENTED_LINE.lastIndex;
  while ((matchAt(INDENTED_LINE, text, end)?.groups?.indent?.length ?? 0) >= indentWidth) end = INDENTED_LINE.lastIndex;
  return [{ start, end }];
}

function parseYamlList(text: string, index: number, field: Field): Span[] {
  const values: ParsedValue[] = [];
  for (let itemIndex = index; values.length < MAX_ITEM_COUNT && matchAt(YAML_ITEM_START, text, itemIndex);) {
    const start = YAML_ITEM_START.lastIndex;
    const regex = matchAt(OPENING_QUOTE, text, start) ? QUOTED_VALUE : UNQUOTED_VALUE;
    const value = parseWithRegex(regex, text, start, field);
    if (!value) break;
    values.push(value);
    itemIndex = value.nextIndex;
  }
  return selectCollectionSecrets(text, values);
}

function parseAnyValue(text: string, index: number, field: Field): Span[] {
  if (matchAt(OPENING_QUOTE, text, index)) return parseQuotedSequence(text, index, field, TERRAFORM_ARROW);
  if (matchAt(LIST_START, text, index)) return parseQuotedSequence(text, LIST_START.lastIndex, field, LIST_DELIMITER);
  if (matchAt(BLOCK_SCALAR_HEADER, text, index)) return parseBlockScalar(text, BLOCK_SCALAR_HEADER.lastIndex, field);
  if (matchAt(YAML_ITEM_START, text, index)) return parseYamlList(text, index, field);
  const heredoc = parseWithRegex(HEREDOC, text, index, field);
  if (heredoc) return selectSecrets(heredoc);
  if (matchAt(NON_VALUE, text, index)) return [];
  if (field.confidence !== 'high') {
    if (matchAt(NESTED_STRUCTURE, text, index)) return parseMap(text, index, field);
    if (matchAt(PROSE, text, index)) return [];
  }
  return selectSecrets(parseWithRegex(UNQUOTED_VALUE, text, index, field));
}

function parseElementText(text: string, index: number, field: Field): Span[] {
  const cdata = parseWithRegex(CDATA, text, index, field);
  if (cdata) return selectSecrets(cdata);
  const groups = matchAt(ELEMENT_TEXT, text, index)?.groups;
  const value = groups?.text ?? groups?.truncated;
  if (!value || !isSecretValue(value.slice(0, SAMPLE_LENGTH), field.name, field.confidence)) return [];
  return [{ start: ELEMENT_TEXT.lastIndex - value.length, end: ELEMENT_TEXT.lastIndex }];
}

/** In `['password', 'email']` the second item is another name, not a value. */
function parseTupleItem(text: string, index: number, field: Field): Span[] {
  const sample = matchAt(QUOTED_VALUE, text.slice(index, index + SAMPLE_LENGTH), 0)?.groups?.value ?? '';
  const isName = /^[a-z_-]{1,40}$/i.test(sample) && (COMMON_FIELD_NAME.test(sample) || classifyName(sample));
  return isName ? [] : selectSecrets(parseWithRegex(QUOTED_VALUE, text, index, field));
}

function parseLine(text: string, index: number, field: Field): Span[] {
  return selectSecrets(parseWithRegex(LINE_REMAINDER, text, index, field));
}

const AFTER_NAME_LABEL = compileLookbehind(NAME_LABEL);
const PRECEDING_VALUE = compileLookbehind(
  raw`${VALUE_LABEL}(?<distance>(?:${QUOTE}[^"'\n]{0,4096}${QUOTE})?${SIBLING_FIELDS}${NAME_LABEL})`,
);

const ASSIGNMENT_SYNTAX: FieldSyntax = {
  // The optional tail is a JSON value on the next line.
  separator: compileSticky(raw`${ASSIGNMENT}(?:\r?\n${SPACES}(?=${QUOTE}[^"'\n]{0,200}${QUOTE}(?! ?:)))?`),
  parseValue: parseAnyValue,
};

/** Tried in order for each name, until one yields a secret or parseAnyValue rejects the value. */
const FIELD_SYNTAXES: readonly FieldSyntax[] = [
  // name=value, "name": value, 'name' => value, form[name]=value
  ASSIGNMENT_SYNTAX,
  // --name value, ["--name", "value"]
  {
    prefix: compileLookbehind(raw`(?<![\w-])--`),
    separator: compileSticky(
      raw`(?:[ \t]{1,40}|${QUOTE},${WHITESPACE}(?=${QUOTE}))(?!${QUOTE}?--|${QUOTE}value${QUOTE}:)`,
    ),
    parseValue: parseAnyValue,
  },
  // ENV NAME value
  {
    prefix: compileLookbehind(raw`\b(?:setenv|setx) |(?:^|: |\] )ENV `),
    separator: compileSticky(' {1,40}'),
    parseValue: parseAnyValue,
  },
  // PHP serialize(): s:8:"name";s:5:"value"
  { separator: compileSticky(raw`${QUOTE};s:\d{1,6}:`), parseValue: parseAnyValue },
  // "name", value: "value"
  { separator: compileSticky(`${QUOTE},${WHITESPACE}${QUOTE}?value${PAIR_OPERATOR}`), parseValue: parseAnyValue },
  // <name>value</name>
  {
    prefix: compileLookbehind(raw`${TAG_OPEN}(?:[\w-]{1,20}:)?`),
    separator: compileSticky(`${TAG_ATTRIBUTES}${TAG_CLOSE}(?:${WHITESPACE}${TAG_OPEN}value${TAG_CLOSE})?`),
    parseValue: parseElementText,
  },
  // <name value="value"/>
  {
    prefix: compileLookbehind(raw`${TAG_OPEN}(?:[\w-]{1,20}:)?`),
    separator: compileSticky(raw`\s${SIBLING_FIELDS}${VALUE_LABEL}`),
    parseValue: parseAnyValue,
  },
  // <key>name</key><string>value</string>
  {
    prefix: compileLookbehind(`(?:name|key)${TAG_CLOSE}`),
    separator: compileSticky(
      raw`${TAG_OPEN}/[\w:-]{1,40}${TAG_CLOSE}${WHITESPACE}${TAG_OPEN}(?:[\w:-]{0,20}value|string|data)${TAG_CLOSE}`,
    ),
    parseValue: parseElementText,
  },
  // multipart/form-data
  {
    prefix: compileLookbehind(raw`form-data; name=${QUOTE}(?:\w{1,40}\[)?`),
    separator: compileSticky(raw`\]?${QUOTE}(?:${LINE_BREAK}content-[^\r\n\\]{1,100}){0,3}${LINE_BREAK}{2}`),
    parseValue: parseLine,
  },
  // <input type="password" name="any" value="value">
  {
    prefix: compileLookbehind(raw`\stype=${QUOTE}`),
    separator: compileSticky(raw`${QUOTE}${TAG_ATTRIBUTES}\svalue=`),
    parseValue: parseAnyValue,
  },
  // {"name": "name", "value": "value"}, <add key="name" value="value"/>
  {
    prefix: AFTER_NAME_LABEL,
    separator: compileSticky(raw`(?=${QUOTE}|,|\r?\n| \w{1,20}=)${SIBLING_FIELDS}${VALUE_LABEL}`),
    parseValue: parseAnyValue,
  },
  // <entry key="name">value</entry>. ELEMENT_TEXT stops at TAG_OPEN, so requiring one here keeps the time linear.
  {
    prefix: compileLookbehind(`${TAG_OPEN}[^<>]{1,200}${NAME_LABEL}`),
    separator: compileSticky(`${QUOTE}${TAG_ATTRIBUTES}${TAG_CLOSE}(?:${WHITESPACE}${TAG_OPEN}value${TAG_CLOSE})?`),
    parseValue: parseElementText,
  },
  // variable "name" { default = "value" }
  {
    prefix: compileLookbehind(`(?:variable|output) ${QUOTE}`),
    separator: compileSticky(raw`${QUOTE} ?\{[^{}]{0,300}?\b(?:default|value)${SPACES}=${SPACES}`),
    parseValue: parseAnyValue,
  },
  // ('name', 'value'), setHeader("name", "value")
  {
    prefix: compileLookbehind(`[[({]${WHITESPACE}b?${QUOTE}`),
    separator: compileSticky(
      raw`${QUOTE},${WHITESPACE}(?=b?${QUOTE}(?:[^"'\n]{200}|[^"'\n]{0,200}${QUOTE}${WHITESPACE}[\])}]))`,
    ),
    parseValue: parseTupleItem,
    maxConfidence: 'medium',
  },
  // ['Host', 'a', 'name', 'value']
  {
    prefix: compileLookbehind(QUOTE),
    separator: compileSticky(raw`${QUOTE},${WHITESPACE}(?=b?${QUOTE})(?!${QUOTE}[\w.-]{1,60}${QUOTE} ?:)`),
    parseValue: parseTupleItem,
    maxConfidence: 'low',
  },
  // SQL: PASSWORD 'value'
  { separator: compileSticky("(?<=password) (?=')"), parseValue: parseAnyValue },
  // .netrc and sentences: password value, password is value
  {
    separator: compileSticky('(?<=pass(?:word|phrase)|api[ _-]?key|requirepass) (?:(?:is|was|to):? )?'),
    parseValue: parseAnyValue,
    maxConfidence: 'low',
  },
];

const NAME = /(?:\b(?:api|access|secret|private|licen[cs]e|connection) (?=(?:keys?|string)\b))?[a-z_][\w.-]*/gi;
/** The part of an escape sequence, such as `\u003c` or `%5B`, that NAME matches as the start of a name. */
const ESCAPE_REMAINDER = compileSticky(raw`(?<=\\)u003[ce]|(?<=%5)B`);
/** The KIND of an existing marker, and the lexer token in a syntax error. */
const NON_FIELD = compileSticky(raw`(?<=\[redacted:)[a-z-]{1,20}\]|(?<=unexpected )token\b`);
/** Names that imply a secret only in a query string, a signature header, a Docker or npm configuration, or SSM. */
const CONTEXTUAL_NAME = compileLookbehind(
  raw`[?&](?:sig(?:nature)?|key)|, ?signature|["_]auth|securestring(?=${QUOTE},)`,
);
/** Headers whose assignment form is in redact-detectors.ts, which keeps the authentication scheme readable. */
const CREDENTIAL_HEADER = /^(?:proxy-)?authorization$|^(?:set-)?cookie$/i;

function classifyField(text: string, name: string, nameSpan: Span): Confidence | undefined {
  if (matchAt(CONTEXTUAL_NAME, text, nameSpan.end)) return 'high';
  if (text[nameSpan.end] === '=' && isGenericKeyName(name)) return 'high';
  if (CREDENTIAL_HEADER.test(name))
    return matchAt(ASSIGNMENT_SYNTAX.separator, text, nameSpan.end) ? undefined : 'medium';
  return classifyName(name);
}

function findValueSpans(text: string, field: Field): Span[] {
  const { start, end } = field.nameSpan;
  for (const { prefix, separator, parseValue, maxConfidence } of FIELD_SYNTAXES) {
    if ((prefix && !matchAt(prefix, text, start)) || !matchAt(separator, text, end)) continue;
    const confidence = field.confidence === 'low' ? 'low' : (maxConfidence ?? field.confidence);
    const spans = parseValue(text, separator.lastIndex, { ...field, confidence });
    if (spans.length > 0 || parseValue === parseAnyValue) return spans;
  }
  // {"value": "value", "name": "name"}
  const distance = matchAt(AFTER_NAME_LABEL, text, start) && matchAt(PRECEDING_VALUE, text, start)?.groups?.distance;
  if (!distance) return [];
  const valueStart = start - distance.length;
  // Parsing a slice keeps an unterminated value from extending past the name. The offset keeps the operator in it.
  const offset = Math.max(0, valueStart - 2);
  return parseAnyValue(text.slice(offset, start), valueStart - offset, field).map((span) => ({
    start: span.start + offset,
    end: span.end + offset,
  }));
}

function convertMaskToSpans(mask: Uint8Array): Span[] {
  const spans: Span[] = [];
  for (let start = mask.indexOf(1); start >= 0;) {
    const zeroIndex = mask.indexOf(0, start);
    const end = zeroIndex < 0 ? mask.length : zeroIndex;
    spans.push({ start, end });
    start = mask.indexOf(1, end);
  }
  return spans;
}

function findFieldSpans(text: string): Span[] {
  let mask: Uint8Array | undefined;
  for (const match of text.matchAll(NAME)) {
    const start = match.index + (matchAt(ESCAPE_REMAINDER, text, match.index)?.[0].length ?? 0);
    const nameSpan = { start, end: match.index + match[0].length };
    if (mask?.[nameSpan.end - 1] || matchAt(NON_FIELD, text, start)) continue;
    const name = text.slice(Math.max(start, nameSpan.end - MAX_NAME_LENGTH), nameSpan.end);
    const confidence = classifyField(text, name, nameSpan);
    if (!confidence) continue;
    for (const span of findValueSpans(text, { name, nameSpan, confidence })) {
      mask ??= new Uint8Array(text.length);
      mask.fill(1, span.start, span.end);
    }
  }
  return mask ? convertMaskToSpans(mask) : [];
}

export const FIELD_DETECTOR: Detector = { kind: 'secret', findSpans: findFieldSpans };
