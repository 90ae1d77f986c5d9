import { describe, expect, it } from 'vitest';
import { getPrincipal, identifyCaller, lowerToAgent } from '../../../lib/core/decision/caller.ts';
import { formatProposer, isInScope } from '../../../lib/core/model/proposer.ts';

const toIamArn = (resource) => `arn:aws:iam::111122223333:${resource}`;

const toSessionArn = (role) => `arn:aws:sts::111122223333:assumed-role/${role}/someone`;

describe('caller identity', () => {
  it('getPrincipal ignores path, session and letter case', () => {
    expect(
      [toSessionArn('OnCall'), toIamArn('role/team/a/OnCall'), toIamArn('user/team/Pat')].map(getPrincipal),
    ).toEqual([toIamArn('role/oncall'), toIamArn('role/oncall'), toIamArn('user/pat')]);
    const unparsedArns = [toIamArn('root'), ` ${toIamArn('role/A')}`, `${toIamArn('role/A')}\n`];
    expect(unparsedArns.map(getPrincipal)).toEqual(unparsedArns);
  });

  it('identifyCaller selects the less trusted of two roles', () => {
    const createGrant = (role) => ({ role, principal: toIamArn('role/OnCall'), services: ['shop'] });
    const proposers = { a: createGrant('operator'), b: createGrant('deployer'), c: createGrant('agent') };
    expect(identifyCaller({ proposers }, toSessionArn('OnCall'), toIamArn('root'))).toEqual({
      name: 'b',
      role: 'deployer',
      services: ['shop'],
      arn: toSessionArn('OnCall'),
    });
    expect(identifyCaller({ proposers }, toSessionArn('Other'), toIamArn('root'))).toBeUndefined();
  });

  it("identifyCaller matches a whole permission set name in the gate's account only", () => {
    const settings = { proposers: { ops: { role: 'operator', permissionSet: 'OnCall' } } };
    const identifyName = (suffix, gate = toIamArn('root')) =>
      identifyCaller(settings, toSessionArn(`AWSReservedSSO_OnCall_${suffix}`), gate)?.name;
    const id = '0123456789abcdef';
    expect([
      identifyName(id),
      identifyName(`${id}0`),
      identifyName(`Lite_${id}`),
      identifyName(id, 'arn:aws:iam::999988887777:root'),
    ]).toEqual(['ops', undefined, undefined, undefined]);
  });

  it('lowerToAgent never raises trust', () => {
    expect(['operator', 'agent', 'deployer', null].map((role) => lowerToAgent({ name: 'a', role }).role)).toEqual([
      'agent',
      'agent',
      'viewer',
      'viewer',
    ]);
  });

  it('isInScope checks services, and formatProposer includes the ARN', () => {
    expect(['shop', 'bank', null].map((service) => isInScope({ services: ['shop'] }, service))).toEqual([
      true,
      false,
      false,
    ]);
    expect([{ name: 'ops' }, { name: 'ops', arn: 'arn' }].map(formatProposer)).toEqual(['ops', 'ops (arn)']);
  });
});
