// Assertions on the observable result of a remediation, for either target kind.
import { expect } from 'vitest';
import type { startCheckout } from './ecs-service.ts';
import type { startPay } from './lambda-alias.ts';

type ProtectedCloud = Awaited<ReturnType<typeof startCheckout | typeof startPay>>;

/** The target got one call, with exactly this input, under the service's own role. */
export function expectOneUpdate(cloud: ProtectedCloud, input: object) {
  expect(cloud.listUpdateCalls()).toMatchObject([
    { caller: expect.stringContaining(':role/healgate/us-east-1/executor/'), status: 200 },
  ]);
  expect(cloud.listUpdateCalls()[0].input).toEqual(input);
}

/** Asserts one action, an `acted` and a `healed` notice, and no page. */
export function expectHealedOnce(cloud: ProtectedCloud) {
  expect(cloud.listNotices()).toMatchObject([
    { kind: 'acted', page: false },
    { kind: 'healed', page: false },
  ]);
  expect(cloud.listUpdateCalls()).toHaveLength(1);
}
