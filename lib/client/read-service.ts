import type { ServiceStatus, Status } from '../api/status.ts';
import type { Client } from './client.ts';

export async function readService(client: Client, name: string): Promise<{ status: Status; service: ServiceStatus }> {
  const status = await client('status', { service: name });
  const [service] = status.services;
  if (!service) throw new Error(`${name} is no longer protected`);
  return { status, service };
}
