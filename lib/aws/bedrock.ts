import {
  BedrockRuntimeClient,
  ConverseCommand,
  type ConverseCommandInput,
  type ConverseResponse,
  type StopReason,
  type ToolInputSchema,
} from '@aws-sdk/client-bedrock-runtime';
import { NodeHttpHandler } from '@smithy/node-http-handler';
import { SECOND_MS } from '../common/duration.ts';
import { parseJson } from '../common/json.ts';
import type { Policy } from '../core/model/policy.ts';
import type { Model, ModelReply } from '../healing/ports.ts';
import { SINGLE_ATTEMPT_CONFIG } from '../sdk/clients.ts';
import { hasErrorName } from '../sdk/responses.ts';
import { createLogReaderCredentials } from './roles.ts';

type OutputMode = Policy['advisor']['output'];
type Fault = Extract<ModelReply, { fault: string }>['fault'];

const TIMEOUT_MS = 45 * SECOND_MS;
/** Includes reasoning tokens. */
const MAX_TOKEN_COUNT = 4096;
const SCHEMA_NAME = 'diagnosis';
const MALFORMED = { fault: 'malformed' } as const;

/** The fault for each `stopReason`, unless it is the one that the output mode expects. */
const FAULTS_BY_STOP_REASON: Record<StopReason, Fault> = {
  max_tokens: 'truncated',
  model_context_window_exceeded: 'truncated',
  stop_sequence: 'truncated',
  content_filtered: 'filtered',
  guardrail_intervened: 'filtered',
  malformed_model_output: 'malformed',
  malformed_tool_use: 'malformed',
  end_turn: 'malformed',
  tool_use: 'malformed',
};

const OUTPUT_CONFIG_BUILDERS: Record<OutputMode, (schema: object) => Partial<ConverseCommandInput>> = {
  text: () => ({}),
  tool: (schema) => ({
    toolConfig: {
      tools: [{ toolSpec: { name: SCHEMA_NAME, inputSchema: { json: schema } as ToolInputSchema } }],
      toolChoice: { tool: { name: SCHEMA_NAME } },
    },
  }),
  schema: (schema) => ({
    outputConfig: {
      textFormat: {
        type: 'json_schema',
        structure: { jsonSchema: { name: SCHEMA_NAME, schema: JSON.stringify(schema) } },
      },
    },
  }),
};

function toModelReply({ stopReason, output }: ConverseResponse, mode: OutputMode): ModelReply {
  if (stopReason !== (mode === 'tool' ? 'tool_use' : 'end_turn')) {
    return { fault: (stopReason && FAULTS_BY_STOP_REASON[stopReason]) ?? 'malformed' };
  }
  const blocks = (output?.message?.content ?? []).filter(({ reasoningContent }) => !reasoningContent);
  if (mode === 'tool') {
    const [toolCall, ...otherCalls] = blocks.flatMap(({ toolUse }) => toolUse ?? []);
    return toolCall?.name === SCHEMA_NAME && otherCalls.length === 0 ? { value: toolCall.input } : MALFORMED;
  }
  if (blocks.some(({ text }) => text === undefined)) return MALFORMED;
  const value = parseJson(blocks.map(({ text }) => text).join(''));
  return value === undefined ? MALFORMED : { value };
}

export interface BedrockOptions {
  /** False to call on the process's own credentials, and not under the service's log-reader role. */
  readonly assumeRole?: boolean;
  readonly timeoutMs?: number;
}

export function createBedrockModel({ assumeRole = true, timeoutMs = TIMEOUT_MS }: BedrockOptions = {}): Model {
  const getCredentials = createLogReaderCredentials();
  // This client defaults to HTTP/2, which only its bidirectional streams need and which proxies often lack.
  const config = { ...SINGLE_ATTEMPT_CONFIG, requestHandler: new NodeHttpHandler() };
  const defaultClient = new BedrockRuntimeClient(config);
  return async (policy, { system, prompt, schema }) => {
    const { model, output } = policy.advisor;
    if (!model) throw new Error(`advisor.model is not set in the policy of ${policy.name}`);
    const client = assumeRole
      ? new BedrockRuntimeClient({ ...config, credentials: await getCredentials(policy) })
      : defaultClient;
    const command = new ConverseCommand({
      modelId: model,
      system: [{ text: system }],
      messages: [{ role: 'user', content: [{ text: prompt }] }],
      inferenceConfig: { maxTokens: MAX_TOKEN_COUNT },
      ...OUTPUT_CONFIG_BUILDERS[output](schema),
    });
    const abortSignal = AbortSignal.timeout(timeoutMs);
    try {
      return toModelReply(await client.send(command, { abortSignal }), output);
    } catch (error) {
      if (abortSignal.aborted || hasErrorName(error, 'ModelTimeoutException')) return { fault: 'late' };
      throw error;
    }
  };
}
