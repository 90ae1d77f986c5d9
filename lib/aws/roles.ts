import { AssumeRoleCommand, STSClient } from '@aws-sdk/client-sts';
import type { Policy } from '../core/model/policy.ts';
import { CLIENT_CONFIG, type Credentials } from '../sdk/clients.ts';
import { requireField } from '../sdk/responses.ts';

const MIN_SESSION_SECONDS = 900;
const MAX_SESSION_NAME_LENGTH = 64;

/** CloudTrail records `sessionName` with each call that the credentials make. */
export function createRoleAssumer(): (role: string, sessionName: string) => Promise<Credentials> {
  const client = new STSClient(CLIENT_CONFIG);
  return async (role, sessionName) => {
    const { Credentials: credentials } = await client.send(
      new AssumeRoleCommand({
        RoleArn: role,
        RoleSessionName: sessionName.slice(-MAX_SESSION_NAME_LENGTH),
        DurationSeconds: MIN_SESSION_SECONDS,
      }),
    );
    return {
      accessKeyId: requireField(credentials?.AccessKeyId, 'an access key'),
      secretAccessKey: requireField(credentials?.SecretAccessKey, 'a secret key'),
      sessionToken: requireField(credentials?.SessionToken, 'a session token'),
    };
  };
}

export function createLogReaderCredentials(): (policy: Policy) => Promise<Credentials> {
  const assumeRole = createRoleAssumer();
  return async ({ name, logReaderRole }) => {
    if (!logReaderRole) throw new Error(`the policy of ${name} names no log-reader role: deploy its stack again`);
    return assumeRole(logReaderRole, `advisor.${name}`);
  };
}
