// Resolves the caller's AWS credentials and region, and reads the gate's addresses from SSM.

import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { isThrottlingError } from '../common/retry.ts';
import { type Addresses, addressesSchema } from '../core/model/addresses.ts';
import { InvalidStoredDataError, parseStoredJson } from '../core/model/deserialize.ts';
import { GATE_PARAMETER } from '../core/model/resource-names.ts';
import { formatError } from '../healing/errors.ts';
import { CLIENT_CONFIG } from '../sdk/clients.ts';
import { ignoreErrors } from '../sdk/responses.ts';

export interface AccountOptions {
  readonly profile?: string | undefined;
  readonly region?: string | undefined;
}

export interface Account {
  readonly region: string;
  readonly credentials: SSMClient['config']['credentials'];
  /** Throws if `GATE_PARAMETER` does not exist in `region`. */
  getAddresses(): Promise<Addresses>;
}

/** Converts an AWS SDK error to a one-line error that includes the fix, if one is known. */
export function toAccountError(error: unknown): Error {
  if (error instanceof InvalidStoredDataError) return error;
  const cause = formatError(error).replace(/\s+/g, ' ');
  if (isThrottlingError(error)) return new Error(`AWS throttled the call: try again in a moment (${cause})`);
  if (/^(CredentialsProviderError|TokenProviderError|ExpiredToken|UnrecognizedClient|InvalidClientTokenId)/.test(cause))
    return new Error(`no usable AWS credentials: sign in, or set AWS_PROFILE (${cause})`);
  if (/AccessDenied|NotAuthorized|AuthorizationError/.test(cause)) return new Error(`no permission (${cause})`);
  return new Error(`a call to AWS failed (${cause})`);
}

export function throwAccountError(error: unknown): never {
  throw toAccountError(error);
}

export async function openAccount({ profile, region }: AccountOptions): Promise<Account> {
  // Set in `process.env`, so that every SDK client and the CDK subprocess use the same profile and region.
  if (profile) process.env.AWS_PROFILE = profile;
  const requestedRegion = region ?? process.env.AWS_REGION ?? process.env.AWS_DEFAULT_REGION;
  if (requestedRegion) process.env.AWS_REGION = requestedRegion;
  const ssm = new SSMClient(CLIENT_CONFIG);
  const resolvedRegion = await ssm.config.region().catch(() => {
    throw new Error('no AWS region is set: pass --region, or set AWS_REGION');
  });
  await ssm.config.credentials().catch(throwAccountError);
  return {
    region: resolvedRegion,
    credentials: ssm.config.credentials,
    async getAddresses() {
      const call = ssm.send(new GetParameterCommand({ Name: GATE_PARAMETER }));
      const text = (await ignoreErrors(call, 'ParameterNotFound').catch(throwAccountError))?.Parameter?.Value;
      if (text === undefined)
        throw new Error(`no gate in ${resolvedRegion}: deploy one, or pass --region or --profile`);
      return parseStoredJson(addressesSchema, text, `the parameter ${GATE_PARAMETER}`);
    },
  };
}
