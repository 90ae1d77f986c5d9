import type { ActionRequest } from '../core/model/action-request.ts';
import type { ExecutionResult } from '../core/model/observation.ts';
import type { ActionRequestStore, Commit, StateItem, Store, StoredRecord } from '../healing/ports.ts';

/** The table, in memory. */
export class MemoryStore implements Store, ActionRequestStore {
  readonly items = new Map<string, StateItem>();
  readonly chains = new Map<string, StoredRecord[]>();
  readonly actionRequests = new Map<
    string,
    { actionRequest: ActionRequest; claimedBy?: string; report?: ExecutionResult }
  >();
  readonly evidenceById = new Map<string, string>();
  /** Models the idempotency of the `ClientRequestToken` that the SDK sends with each attempt. */
  readonly #committed = new WeakSet<Commit>();
  readonly #counts = new Map<string, number>();

  async read(name: string): Promise<StateItem | undefined> {
    return this.items.get(name);
  }

  async list(): Promise<StateItem[]> {
    return [...this.items.values()];
  }

  async commit(commit: Commit): Promise<boolean> {
    if (this.#committed.has(commit)) return true;
    const { writes, actionRequest, evidence } = commit;
    if (writes.some(({ name, expectedVersion }) => (this.items.get(name)?.version ?? 0) !== expectedVersion))
      return false;
    for (const { name, expectedVersion, state, seq, hash, records } of writes) {
      const { archived = 0, unsent = [] } = this.items.get(name) ?? {};
      const noticeSeqs = records.filter(({ notice }) => notice !== undefined).map((record) => record.seq);
      this.items.set(name, {
        name,
        version: expectedVersion + 1,
        state,
        seq,
        hash,
        archived,
        unsent: [...unsent, ...noticeSeqs],
      });
      this.chains.getOrInsert(name, []).push(...records);
    }
    this.#committed.add(commit);
    if (actionRequest) this.actionRequests.set(actionRequest.id, { actionRequest });
    if (evidence) this.evidenceById.set(evidence.id, evidence.text);
    return true;
  }

  async readRecords(name: string, first: number, last: number): Promise<StoredRecord[]> {
    return this.chains.get(name)?.slice(Math.max(0, first - 1), Math.max(0, last)) ?? [];
  }

  async markArchived(name: string, seq: number): Promise<void> {
    const item = this.items.get(name);
    if (item) this.items.set(name, { ...item, archived: Math.max(item.archived, seq) });
  }

  async markSent(name: string, seq: number): Promise<void> {
    const item = this.items.get(name);
    if (item) this.items.set(name, { ...item, unsent: item.unsent.filter((unsentSeq) => unsentSeq !== seq) });
  }

  async readEvidence(id: string): Promise<string | undefined> {
    return this.evidenceById.get(id);
  }

  async incrementCounter(key: string, expiresAt: number): Promise<number> {
    const count = (this.#counts.get(`${key} ${expiresAt}`) ?? 0) + 1;
    this.#counts.set(`${key} ${expiresAt}`, count);
    return count;
  }

  async claim(id: string, caller: string): Promise<ActionRequest | undefined> {
    const stored = this.actionRequests.get(id);
    if (!stored) return undefined;
    stored.claimedBy ??= caller;
    return stored.claimedBy === caller ? stored.actionRequest : undefined;
  }

  async saveResult(id: string, report: ExecutionResult): Promise<void> {
    const stored = this.actionRequests.get(id);
    if (stored) stored.report = report;
  }

  async readExecutionResult(id: string): Promise<ExecutionResult | undefined> {
    return this.actionRequests.get(id)?.report;
  }
}
