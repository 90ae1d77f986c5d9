import type { Ledger } from '../audit/ledger.ts';
import type { Simulation } from '../sim/simulation.ts';
import { type Client, createClient } from './client.ts';

/** Calls the simulated gate as the principal `arn`. */
export function createSimulatedClient({ platform }: Simulation, arn: string, asAgent = false): Client {
  return createClient((operation, body) => platform.sendHttpRequest({ operation, body, callerArn: arn, asAgent }));
}

/** The simulated archive, with the table's current heads as the expected ends of its chains. */
export function createSimulatedLedger({ cloud: { store, archive } }: Simulation): Ledger {
  const names = [...new Set([...store.items.keys(), ...archive.objects.keys()])].sort();
  return {
    headSource: 'the table',
    faults: [],
    chains: names.map((name) => ({
      name,
      head: store.items.get(name),
      async *lines() {
        yield [...(archive.objects.get(name) ?? [])];
      },
      latest: () => store.read(name),
    })),
  };
}
