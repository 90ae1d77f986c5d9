import type { ServerResponse } from 'node:http';
import { expect, it } from 'vitest';
import { type BedrockOptions, createBedrockModel } from '../../lib/aws/bedrock.ts';
import { replyWithError, startCannedAws } from './canned-aws.ts';
import { AssumeRole, createPolicy } from './fixtures.ts';

const model = 'us.maker.model-v1:0';
const schema = { type: 'object' };
const value = { summary: 'out of memory' };
const text = { text: JSON.stringify(value) };
const buildToolUse = (name = 'diagnosis') => ({ toolUse: { toolUseId: '1', name, input: value } });
const reasoning = { reasoningContent: { reasoningText: { text: '{"summary":"a first thought"}' } } };
const buildResponse = (stopReason: string, ...content: object[]) => ({
  stopReason,
  output: { message: { role: 'assistant', content } },
});
const startBedrock = (reply: object) => startCannedAws({ AssumeRole, POST: () => reply });
const invokeModel = (output = 'text', options?: BedrockOptions) =>
  createBedrockModel(options)(createPolicy({ advisor: { model, output } }), {
    system: 'rules',
    prompt: 'logs',
    schema,
  });

const toolConfig = {
  tools: [{ toolSpec: { name: 'diagnosis', inputSchema: { json: schema } } }],
  toolChoice: { tool: { name: 'diagnosis' } },
};
const jsonSchema = { name: 'diagnosis', schema: '{"type":"object"}' };

it.each([
  ['text', {}, buildResponse('end_turn', reasoning, text)],
  ['tool', { toolConfig }, buildResponse('tool_use', reasoning, { text: 'Here it is.' }, buildToolUse())],
  [
    'schema',
    { outputConfig: { textFormat: { type: 'json_schema', structure: { jsonSchema } } } },
    buildResponse('end_turn', reasoning, text),
  ],
])('requests %s output under the log-reader role, and ignores reasoning blocks', async (output, fields, reply) => {
  const aws = await startBedrock(reply);
  expect(await invokeModel(output)).toEqual({ value });
  const [assumed, converse] = aws.calls;
  expect(assumed.input.RoleArn).toBe(createPolicy().logReaderRole);
  expect(converse.headers.authorization).toContain('Credential=assumed/');
  expect(converse.url.pathname).toBe(`/model/${encodeURIComponent(model)}/converse`);
  expect(converse.input).toEqual({
    system: [{ text: 'rules' }],
    messages: [{ role: 'user', content: [{ text: 'logs' }] }],
    inferenceConfig: { maxTokens: 4096 },
    ...fields,
  });
});

it("uses the caller's credentials if assumeRole is false", async () => {
  const aws = await startBedrock(buildResponse('end_turn', text));
  expect(await invokeModel('text', { assumeRole: false })).toEqual({ value });
  expect(aws.calls.map(({ headers }) => headers.authorization)).toEqual([expect.stringContaining('=testing/')]);
});

it.each([
  ['max_tokens', 'truncated'],
  ['model_context_window_exceeded', 'truncated'],
  ['stop_sequence', 'truncated'],
  ['content_filtered', 'filtered'],
  ['guardrail_intervened', 'filtered'],
  ['malformed_model_output', 'malformed'],
  ['malformed_tool_use', 'malformed'],
  ['tool_use', 'malformed'],
  ['a_reason_yet_to_come', 'malformed'],
])('maps the stop reason %s to %s, even with valid text', async (reason, fault) => {
  await startBedrock(buildResponse(reason, text));
  expect(await invokeModel()).toEqual({ fault });
});

it.each([
  ['a code fence', 'text', buildResponse('end_turn', { text: `\`\`\`json\n${text.text}\n\`\`\`` })],
  ['a preamble', 'schema', buildResponse('end_turn', { text: 'Here it is.' }, text)],
  ['two answers', 'text', buildResponse('end_turn', text, text)],
  ['reasoning alone', 'text', buildResponse('end_turn', reasoning)],
  ['a tool that was not offered', 'text', buildResponse('end_turn', text, buildToolUse())],
  ['text instead of a tool call', 'tool', buildResponse('end_turn', text)],
  ['another tool', 'tool', buildResponse('tool_use', buildToolUse('restart'))],
  ['two uses of the tool', 'tool', buildResponse('tool_use', buildToolUse(), buildToolUse())],
  ['an empty reply', 'text', {}],
])('does not repair %s', async (_, output, reply) => {
  await startBedrock(reply);
  expect(await invokeModel(output)).toEqual({ fault: 'malformed' });
});

it.each([
  ['no response', () => {}],
  ['a reply that stalls', (response: ServerResponse) => response.write('{')],
  ["Bedrock's own timeout", replyWithError('ModelTimeoutException', 408)],
])('reports %s as late', async (_, reply) => {
  await startBedrock(reply);
  expect(await invokeModel('text', { timeoutMs: 300 })).toEqual({ fault: 'late' });
});

it.each([
  ['ThrottlingException', 429],
  ['InternalServerException', 500],
  ['AccessDeniedException', 403],
])('does not retry, and throws a %s', async (name, status) => {
  const aws = await startBedrock(replyWithError(name, status));
  await expect(invokeModel()).rejects.toMatchObject({ name });
  expect(aws.getInputs('POST')).toHaveLength(1);
});
