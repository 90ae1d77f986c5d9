// The names that the constructs, the functions and the CLI must agree on.

/** `healgate deploy` and the sandbox use the same stack name, so that either can update the other's gate. */
export const GATE_STACK = 'Healgate';

/** Holds the gate's addresses. The CLI finds the gate through it. */
export const GATE_PARAMETER = '/healgate/gate';
export const SETTINGS_PARAMETER = '/healgate/settings';
/** Each protected service's policy is the parameter `<this>/<name>`. */
export const POLICY_PATH = '/healgate/services';

/** The chain of the fleet's own records. No service can have this name. */
export const FLEET = '_fleet';

/** The table's partition keys. IAM conditions can distinguish items only by these. */
export const PARTITION = {
  state: 'STATE',
  record: 'RECORD#',
  order: 'ORDER#',
  evidence: 'EVIDENCE#',
  rate: 'RATE#',
} as const;

/** In the bucket, a record is the object `<this><service>/<seq, 12 digits>.jsonl`. */
export const LEDGER_PREFIX = 'ledger/';

/** Each metric is billed, so none is kept for each service. */
export const METRIC_NAMESPACE = 'Healgate';
/** Powertools gives every metric this one dimension. */
export const METRIC_DIMENSIONS = { service: 'healgate' } as const;

export const METRIC = {
  /** 1 for each sweep that completed. */
  sweeps: 'Sweeps',
  /** Records not yet in the archive, as a sweep begins. */
  unarchived: 'UnarchivedRecords',
  /** Notices not yet sent, as a sweep begins. */
  unsent: 'UnsentNotices',
  /** 1 for each restart or rollback requested. */
  actions: 'Actions',
} as const;

/** Shared by the sandbox's stack and the drill. */
export const SANDBOX = {
  service: 'sandbox',
  /** The function's logical id in that stack. */
  function: 'SandboxFunction',
  /** While this environment variable is set, every call fails. */
  fault: 'FAULT',
} as const;

export const FUNCTION_TIMEOUTS_MS = {
  // Under a minute, so that sweeps never overlap.
  triage: 55_000,
  // Longer than the deadlines for the logs and the model together, so that a late reply is still recorded.
  advisor: 90_000,
  gate: 60_000,
  executor: 30_000,
} as const;
