/** One row of the table in docs/performance.md. */
export interface Row {
  readonly workload: string;
  readonly against: string;
  readonly target: string;
  readonly figure: string;
  /** `null` if the row has no target, or could not be compared with it. */
  readonly isMet: boolean | null;
}

/** The argument of `measureRows`, which each file in rows/ exports. */
export interface BenchmarkOptions {
  readonly seed: number;
  /** The path of the Rust gate's executable. */
  readonly peer: string | undefined;
  /** An empty temporary directory. */
  readonly directory: string;
}
