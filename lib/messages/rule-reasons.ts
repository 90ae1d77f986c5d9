import type { RuleName } from '../core/model/rule-names.ts';

export const REASONS = {
  schema: 'the proposal is not well-formed',
  action_not_allowed: 'only restart and rollback can run',
  role: "the proposer's role may not propose",
  scope: "the service is unknown, or outside the proposer's scope",
  unsupported: 'the target cannot do this, or its policy says never',
  paused: 'an operator has paused healing',
  suppressed: 'every firing alarm is muted, suppressed or has its actions disabled',
  no_incident: 'nothing is wrong',
  busy: 'another action or rollout is under way',
  escalated: "the incident is in a person's hands",
  restart_target: 'a restart must name the live release',
  restart_budget: 'the restart budget is spent',
  rollback_target: 'a rollback must name the last confirmed release',
  already_live: 'that release is already live',
  target_unavailable:
    'that release can no longer be deployed: its revision is INACTIVE, or its version or image is gone',
  tainted: 'the proposer reads untrusted text',
  high_impact: "the service's policy asks for a person before this action",
  rollback_held: 'a pipeline has held rollbacks, as it would for a migration',
  predates_release: 'the trouble began before this release arrived',
  target_suspect: 'that release was replaced during a failure that began while it was live',
  confirmed_release: 'the live release is confirmed but recent, and the rollback would revoke it',
  stale_rollback: 'the rollback target was last live more than a day ago',
  image_moved: 'an image tag no longer names the digest that ran, or could not be checked',
  storm: 'many services have needed this at once, which points to a shared cause',
} as const satisfies Record<RuleName, string>;
