export type { NamedAlias, NamedService, Protectable } from '../targets/constructs.ts';
export { HealingGate, type HealingGateProps } from './healing-gate.ts';
export { Protection, type ProtectionProps, type ProtectOptions } from './protection.ts';
