import * as z from 'zod';
import type { Action } from '../core/model/proposal.ts';
import { ecsDefinition } from './ecs/definition.ts';
import { lambdaDefinition } from './lambda/definition.ts';
import type { TargetDefinition } from './types.ts';

/** By config key. These keys define `TargetKind`, so a new entry is a type error in every other registry. */
const DEFINITIONS = { ecs: ecsDefinition, lambda: lambdaDefinition };

export type TargetKind = keyof typeof DEFINITIONS;
type ConfigShape = { [Kind in TargetKind]: z.ZodOptional<(typeof DEFINITIONS)[Kind]['schema']> };
export type Target = { [Kind in TargetKind]: { kind: Kind } & NonNullable<z.output<ConfigShape[Kind]>> }[TargetKind];
type TargetConfig = Partial<Record<TargetKind, unknown>>;

export const TARGET_DEFINITIONS: Record<TargetKind, TargetDefinition<Target, object>> = DEFINITIONS;
export const TARGET_KINDS = Object.keys(DEFINITIONS) as TargetKind[];
export const TARGET_KEYS_TEXT = TARGET_KINDS.map((kind) => `\`${kind}\``).join(' or ');

export const targetConfigShape = Object.fromEntries(
  TARGET_KINDS.map((kind) => [kind, DEFINITIONS[kind].schema.optional()]),
) as ConfigShape;

const variants = TARGET_KINDS.map((kind) => TARGET_DEFINITIONS[kind].schema.extend({ kind: z.literal(kind) }));
export const targetSchema = z.discriminatedUnion('kind', variants as never) as z.ZodType<Target>;

export function getTargetKind(service: TargetConfig): TargetKind {
  const kind = TARGET_KINDS.find((key) => service[key]);
  if (!kind) throw new Error(`a service needs either ${TARGET_KEYS_TEXT}`);
  return kind;
}

export const getDefinition = (service: TargetConfig) => TARGET_DEFINITIONS[getTargetKind(service)];

export const supportsAction = (service: TargetConfig, action: Action): boolean =>
  getDefinition(service).supportedActions.includes(action);

/** Unique among targets. Stored in `observationError.cause`, where a changed text pages again. */
export function getDisplayName(target: Target): string {
  const { noun, formatAddress } = TARGET_DEFINITIONS[target.kind];
  return `${noun.singular} ${formatAddress(target)}`;
}

export const getBatchKey = (target: Target): string => TARGET_DEFINITIONS[target.kind].getBatchKey?.(target) ?? '';
