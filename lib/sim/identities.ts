import type { Role } from '../core/model/settings.ts';

/** The simulated gate has one proposer for each role, with the role's name. */
export const getRoleArn = (role: Role): string => `arn:aws:iam::111122223333:role/${role}`;
