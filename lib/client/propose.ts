import type { OperationOutput } from '../api/operations.ts';
import type { Proposal } from '../core/model/proposal.ts';
import type { Client } from './client.ts';
import { readService } from './read-service.ts';

async function getDefaultTarget(client: Client, name: string, action: string): Promise<string | null> {
  const { service } = await readService(client, name);
  return action === 'rollback' ? service.confirmed : service.release;
}

/** `proposal.target` defaults to the last confirmed release for a rollback, and otherwise to the live release. */
export async function submitProposal(
  client: Client,
  service: string,
  proposal: Proposal,
): Promise<OperationOutput<'propose'>> {
  const target = proposal.target ?? (await getDefaultTarget(client, service, proposal.action));
  return client('propose', { service, proposal: { ...proposal, target } });
}
