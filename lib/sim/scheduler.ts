import { Heap } from 'heap-js';
import type { Clock } from '../healing/ports.ts';

interface Task {
  readonly at: number;
  readonly rank: number;
  readonly sequence: number;
  readonly run: () => void;
}

/** The order of tasks with equal times: service changes, then function invocations, then the sweep. */
export const RANK = { service: 0, work: 1, sweep: 2 } as const;

/** The virtual clock. Runs one task at a time, and drains the microtask queue before the next. */
export class Scheduler implements Clock {
  #now: number;
  #nextSequence = 0;
  readonly #tasks = new Heap<Task>((a, b) => a.at - b.at || a.rank - b.rank || a.sequence - b.sequence);

  constructor(start: number) {
    this.#now = start;
  }

  now(): number {
    return this.#now;
  }

  at(at: number, rank: number, run: () => void): void {
    this.#tasks.push({ at: Math.max(at, this.#now), rank, sequence: this.#nextSequence++, run });
  }

  sleep(durationMs: number): Promise<void> {
    return new Promise((resolve) => this.at(this.#now + durationMs, RANK.work, resolve));
  }

  async runUntil(end: number): Promise<void> {
    for (let task = this.#tasks.peek(); task && task.at <= end; task = this.#tasks.peek()) {
      this.#tasks.pop();
      this.#now = task.at;
      task.run();
      // Simulated ports await only this clock, so after the microtasks have run, every invocation is blocked.
      await new Promise(setImmediate);
    }
    this.#now = Math.max(this.#now, end);
  }
}
