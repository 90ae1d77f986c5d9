// P6: each hash chain verifies, and the archive matches the table.

import { ChainVerifier } from '../../core/ledger/verify.ts';
import type { Simulation } from '../simulation.ts';
import { getCatchUpMs } from './context.ts';

export function* checkChain({ cloud }: Simulation, name: string, faultFreeMs: number): Iterable<string> {
  const stored = cloud.store.chains.get(name) ?? [];
  const archived = cloud.archive.objects.get(name) ?? [];
  const check = new ChainVerifier(name);
  for (const { line } of stored) {
    check.addLine(line);
    if (/[\n\r\u0085\u2028\u2029]/.test(line)) yield `record ${check.count} is more than one line`;
  }
  const item = cloud.store.items.get(name);
  if (item) check.verifyHead(item, 'the table');
  if (check.error) yield `record ${check.error.seq} ${check.error.what}`;
  for (const [index, line] of archived.entries())
    if (line !== stored[index]?.line) yield `record ${index + 1} in the archive is not the table's`;
  if (faultFreeMs > getCatchUpMs(stored.length) && archived.length < stored.length)
    yield `record ${archived.length + 1} never reached the archive`;
}
