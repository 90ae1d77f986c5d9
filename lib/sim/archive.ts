import { type Archive, ArchiveConflictError, type StoredRecord } from '../healing/ports.ts';

/** The ledger bucket, in memory. */
export class MemoryArchive implements Archive {
  /** The lines of each chain. Record `seq` is at index `seq - 1`. */
  readonly objects = new Map<string, string[]>();

  async put(name: string, { seq, line }: StoredRecord): Promise<void> {
    const lines = this.objects.getOrInsert(name, []);
    lines[seq - 1] ??= line;
    if (lines[seq - 1] !== line) throw new ArchiveConflictError(name, seq);
  }
}
