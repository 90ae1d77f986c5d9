// The gate function, as its URL sees it: who is calling, whether they may, and then the operation.

import {
  getDecisionService,
  MAX_BODY_BYTES,
  OPERATIONS,
  type Operation,
  type OperationInput,
} from '../../api/operations.ts';
import { encodeLine } from '../../common/escape.ts';
import { parseBoundedJson } from '../../common/json.ts';
import { MAX_LABEL_LENGTH, sanitizeText } from '../../common/sanitize.ts';
import { getPrincipal, identifyCaller, lowerToAgent } from '../../core/decision/caller.ts';
import { ApiError, HTTP_STATUS } from '../../core/model/api-error.ts';
import { formatFirstIssue, parseSettings } from '../../core/model/deserialize.ts';
import { formatProposer, isInScope, isTainted, type Proposer } from '../../core/model/proposer.ts';
import { appendEvent, appendFleetEvent } from '../../core/reconcile/context.ts';
import { toRecordedLabel } from '../../core/reconcile/untrusted-text.ts';
import { formatError } from '../errors.ts';
import type { GatePorts } from '../ports.ts';
import { OPERATION_HANDLERS, type OperationContext } from './operations.ts';
import { consumeRateLimit, RATE_LIMITS } from './rate-limit.ts';
import { updateFleetState, updateServiceState } from './transaction.ts';

export interface HttpRequest {
  readonly method: string;
  readonly operation: string;
  readonly body: string;
  readonly asAgent: boolean;
  /** The caller's IAM ARN. `gateArn` is the gate function's ARN. */
  readonly callerArn: string;
  readonly gateArn: string;
}

export interface HttpResponse {
  readonly status: number;
  /** JSON. */
  readonly body: string;
}

/** The caller and service for a `refused` record, if they were identified before the refusal. */
interface RefusalSubject {
  caller?: Proposer | undefined;
  service?: string | undefined;
}

const isOperation = (name: string): name is Operation => Object.hasOwn(OPERATIONS, name);

function runOperation<Name extends Operation>(
  name: Name,
  context: OperationContext,
  input: OperationInput<Name>,
): Promise<unknown> {
  return OPERATION_HANDLERS[name](context, input);
}

async function authenticateCaller(ports: GatePorts, request: HttpRequest): Promise<OperationContext> {
  const settings = parseSettings(await ports.policies.getSettings());
  const identifiedCaller = identifyCaller(settings, request.callerArn, request.gateArn);
  if (!identifiedCaller) throw new ApiError('forbidden', `${request.callerArn} is not among the gate's proposers`);
  const caller = request.asAgent ? lowerToAgent(identifiedCaller) : identifiedCaller;
  const limitName = isTainted(caller) ? 'agentCalls' : 'calls';
  if (!(await consumeRateLimit(ports, limitName, caller.name)))
    throw new ApiError('tooFast', `${caller.name} may make ${RATE_LIMITS[limitName].limit} calls a minute`);
  return { ports, caller, internalNames: settings.internalNames };
}

async function dispatchRequest(ports: GatePorts, request: HttpRequest, subject: RefusalSubject): Promise<unknown> {
  const { operation } = request;
  // Mail scanners send a GET to every link, which must not run an operation.
  if (request.method !== 'POST') throw new ApiError('method', 'every operation is a POST');
  if (!isOperation(operation)) throw new ApiError('unknown', 'the gate has no such operation');
  if (Buffer.byteLength(request.body) > MAX_BODY_BYTES)
    throw new ApiError('tooLarge', `a request may be ${MAX_BODY_BYTES / 1024} KiB`);
  const context = await authenticateCaller(ports, request);
  const { caller } = context;
  subject.caller = caller;

  const { roles, input: schema } = OPERATIONS[operation];
  if (!roles.some((role) => role === caller.role))
    throw new ApiError(
      'forbidden',
      `${operation} needs the role ${roles.join(' or ')}, and ${caller.name} has ${caller.role}`,
    );
  const { data: input, error } = schema.safeParse(parseBoundedJson(request.body).value);
  if (!input) throw new ApiError('invalid', `the request is invalid (${formatFirstIssue(error)})`);
  const service = 'id' in input ? getDecisionService(input.id) : 'service' in input ? input.service : undefined;
  // The `scope` rule evaluates a proposal's service, and a listing is filtered to the caller's services.
  if (operation !== 'propose' && service !== undefined && !isInScope(caller, service))
    throw new ApiError(
      'forbidden',
      `${service === null ? 'the fleet' : toRecordedLabel(service, caller, context.internalNames)} is outside the scope of ${caller.name}`,
    );
  subject.service = service ?? undefined;
  return runOperation(operation, context, input);
}

async function recordRefusal(
  ports: GatePorts,
  request: HttpRequest,
  { caller, service }: RefusalSubject,
  reason: string,
): Promise<void> {
  if (!(await consumeRateLimit(ports, 'refusals', `${getPrincipal(request.callerArn)} ${request.asAgent}`))) return;
  const event = {
    type: 'refused',
    caller: caller ? formatProposer(caller) : request.callerArn,
    operation: request.operation,
    why: sanitizeText(reason, MAX_LABEL_LENGTH),
  } as const;
  if (service === undefined) await updateFleetState(ports, (context) => appendFleetEvent(context, event));
  else await updateServiceState(ports, service, (context) => appendEvent(context, event));
}

/** Never throws. */
export async function handleHttpRequest(ports: GatePorts, request: HttpRequest): Promise<HttpResponse> {
  const subject: RefusalSubject = {};
  try {
    return { status: 200, body: encodeLine(await dispatchRequest(ports, request, subject)) };
  } catch (error) {
    const { kind, message } =
      error instanceof ApiError ? error : new ApiError('failed', `the gate failed: ${formatError(error)}`);
    const fields = {
      caller: request.callerArn,
      operation: sanitizeText(request.operation, MAX_LABEL_LENGTH),
      kind,
      cause: message,
    };
    ports.log[kind === 'failed' ? 'error' : 'info']('Call refused', fields);
    if (kind === 'forbidden' || kind === 'refused') {
      await recordRefusal(ports, request, subject, message).catch((recordingError: unknown) =>
        ports.log.error('A refusal was not recorded', { ...fields, cause: formatError(recordingError) }),
      );
    }
    return { status: HTTP_STATUS[kind], body: encodeLine({ kind, error: message }) };
  }
}
