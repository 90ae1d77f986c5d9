import * as z from 'zod';
import { OPERATIONS, type Operation, type OperationInput, type OperationOutput } from '../api/operations.ts';
import { parseResponse } from '../api/parse-response.ts';
import { parseJson } from '../common/json.ts';
import { ApiError, HTTP_STATUS } from '../core/model/api-error.ts';
import { formatFirstIssue } from '../core/model/deserialize.ts';
import type { HttpResponse } from '../healing/gate/http-handler.ts';

export type Transport = (operation: Operation, body: string) => Promise<HttpResponse>;

/** Throws `ApiError` if the request is invalid or refused, and `Error` on a transport failure. */
export type Client = <Name extends Operation>(
  operation: Name,
  input: OperationInput<Name>,
) => Promise<OperationOutput<Name>>;

const apiErrorSchema = z.object({ kind: z.enum(Object.keys(HTTP_STATUS) as ApiError['kind'][]), error: z.string() });

const READ_OPERATIONS: readonly Operation[] = ['status', 'incident', 'heads', 'records'];

/** For a response that the Lambda service generated, instead of the gate's handler. */
function createPlatformError(operation: Operation, status: number): Error {
  if (status === HTTP_STATUS.forbidden)
    return new ApiError(
      'forbidden',
      "AWS refused the call to the gate's URL: attach the gate's caller policy, or renew your credentials",
    );
  if (status === HTTP_STATUS.tooFast) return new Error('AWS throttled the call to the gate: try again in a moment');
  if (READ_OPERATIONS.includes(operation))
    return new Error(`the gate answered ${status}: try again, or run \`healgate doctor\``);
  return new Error(`the gate answered ${status}, and may or may not have acted: see \`healgate status\``);
}

export function createClient(transport: Transport): Client {
  return async <Name extends Operation>(operation: Name, input: OperationInput<Name>) => {
    const schemas = OPERATIONS[operation];
    const { error } = schemas.input.safeParse(input);
    if (error) throw new ApiError('invalid', formatFirstIssue(error));
    const { status, body } = await transport(operation, JSON.stringify(input));
    if (status === 200) return parseResponse(schemas.output, body, "the gate's reply") as OperationOutput<Name>;
    const apiError = apiErrorSchema.safeParse(parseJson(body)).data;
    throw apiError ? new ApiError(apiError.kind, apiError.error) : createPlatformError(operation, status);
  };
}
