import type { ActuatorFactory } from '../healing/ports.ts';
import { createActuator } from '../targets/adapters.ts';
import { createRoleAssumer } from './roles.ts';

export function createActuatorFactory(): ActuatorFactory {
  const assumeRole = createRoleAssumer();
  // With the decision's id as the session name, CloudTrail shows which decision made the change.
  return async (request) => createActuator(request, await assumeRole(request.role, request.id));
}
