import * as z from 'zod';

export const ruleNameSchema = z.enum([
  'schema',
  'action_not_allowed',
  'role',
  'scope',
  'unsupported',
  'paused',
  'suppressed',
  'no_incident',
  'busy',
  'escalated',
  'restart_target',
  'restart_budget',
  'rollback_target',
  'already_live',
  'target_unavailable',
  'tainted',
  'high_impact',
  'rollback_held',
  'predates_release',
  'target_suspect',
  'confirmed_release',
  'stale_rollback',
  'image_moved',
  'storm',
]);
export type RuleName = z.output<typeof ruleNameSchema>;
