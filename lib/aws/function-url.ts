import type { APIGatewayProxyEventV2WithIAMAuthorizer, APIGatewayProxyStructuredResultV2 } from 'aws-lambda';
import { AS_AGENT_HEADER } from '../api/operations.ts';
import type { HttpRequest, HttpResponse } from '../healing/gate/http-handler.ts';

export type UrlEvent = APIGatewayProxyEventV2WithIAMAuthorizer;
export type UrlResult = APIGatewayProxyStructuredResultV2;

export function toHttpRequest(
  { requestContext, rawPath, headers, body = '', isBase64Encoded }: UrlEvent,
  gateArn: string,
): HttpRequest {
  // `userArn` is absent if the URL's auth type is NONE, or if the event is not from the URL.
  const callerArn = requestContext.authorizer?.iam?.userArn;
  if (!callerArn) throw new Error('the request has no IAM caller: the URL must use AWS_IAM');
  return {
    method: requestContext.http.method,
    operation: rawPath.slice(1),
    body: isBase64Encoded ? Buffer.from(body, 'base64').toString() : body,
    asAgent: AS_AGENT_HEADER in headers,
    callerArn,
    gateArn,
  };
}

export function toUrlResult({ status, body }: HttpResponse): UrlResult {
  return { statusCode: status, headers: { 'content-type': 'application/json' }, body };
}
