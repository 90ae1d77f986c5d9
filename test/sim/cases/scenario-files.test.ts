import { describe, expect, it } from 'vitest';
import {
  buildNames,
  expectMinutes,
  formatActions,
  getApprovalRequests,
  getMinutes,
  getNotices,
  getPagedServices,
  getPages,
  getPagesNaming,
  getRollbacks,
  runScenarioFile,
  SEEDS,
} from './harness.ts';

describe('paging scenarios', () => {
  it('confirmed-release-crash-loop: one page by 0:28, and no restart', async () => {
    const outcome = await runScenarioFile('paging/confirmed-release-crash-loop');
    expect(outcome.actions).toEqual([]);
    expectMinutes(getPagesNaming(outcome, 'worker'), [13, 28]);
  });

  it('deploys-after-recovery: one restart and no page', async () => {
    const outcome = await runScenarioFile('paging/deploys-after-recovery');
    expect(formatActions(outcome)).toEqual(['restart v1']);
    expect(getPages(outcome)).toEqual([]);
  });

  it('deploys-during-outage: one page', async () => {
    const outcome = await runScenarioFile('paging/deploys-during-outage');
    expectMinutes(getPages(outcome), [13, 35]);
    expect(getPagedServices(outcome)).toEqual(new Set(['api']));
  });

  it('hang-after-two-escalations: a page by 3:24', async () => {
    const pages = getPagesNaming(await runScenarioFile('paging/hang-after-two-escalations'), 'api');
    expectMinutes(pages.filter(({ at }) => at >= 3 * 3600).slice(0, 1), [183, 204]);
  });

  it('lambda-shared-outage: at most 5 pages, which name all 12 services by the deadline', async () => {
    const outcome = await runScenarioFile('paging/lambda-shared-outage');
    expect(getPages(outcome).length).toBeLessThanOrEqual(5);
    for (const name of buildNames(12)) expectMinutes(getPagesNaming(outcome, name), [13, 28]);
  });

  it.each(SEEDS)('lost-replies: no page with seed %i', async (seed) => {
    const outcome = await runScenarioFile('paging/lost-replies', seed);
    expect(getPages(outcome)).toEqual([]);
    expect(outcome.actions).toEqual([]);
  });

  it('outage-after-storm: payments is restarted at 0:53, and the storm page names d', async () => {
    const outcome = await runScenarioFile('paging/outage-after-storm');
    expect(outcome.actions.filter(({ service }) => service === 'payments')).toMatchObject([
      { at: 53 * 60, action: 'restart' },
    ]);
    expect(getPagesNaming(outcome, 'd')).toMatchObject([{ kind: 'storm' }]);
  });

  it('scaled-to-zero-overnight: the healed notice gives a duration of minutes', async () => {
    const notices = getNotices(await runScenarioFile('paging/scaled-to-zero-overnight'), 'healed');
    expectMinutes(notices, [720, 750]);
    expect(notices[0].text).toMatch(/\b\d+m(\d+s)?\b/);
    expect(notices[0].text).not.toMatch(/\b\d+h(\d+[ms])?\b/);
  });

  it('slow-alarm: one restart and no page', async () => {
    const outcome = await runScenarioFile('paging/slow-alarm');
    expect(formatActions(outcome)).toEqual(['restart v1']);
    expect(getPages(outcome)).toEqual([]);
  });

  it('third-outage: a page by 2:04', async () => {
    expectMinutes(getPagesNaming(await runScenarioFile('paging/third-outage'), 'pay'), [13, 28], [103, 124]);
  });
});

describe('rollback scenarios', () => {
  it("across-migration: an operator's rollback needs an approval for rollback_held", async () => {
    const outcome = await runScenarioFile('rollback/across-migration');
    expect(getRollbacks(outcome)).toEqual([]);
    expect(getApprovalRequests(outcome, 'rollback_held')).toContainEqual(
      expect.objectContaining({ at: 61 * 60, proposer: 'operator', action: 'rollback', target: 'v1' }),
    );
  });

  it('bad-base-image: all nine are rolled back by 0:45', async () => {
    const outcome = await runScenarioFile('rollback/bad-base-image');
    expect(formatActions(outcome)).toEqual(Array(9).fill('rollback v1'));
    expect(outcome.actions.map(({ service }) => service).sort()).toEqual(buildNames(9));
    expect(Math.max(...getMinutes(outcome.actions))).toBeLessThanOrEqual(45);
  });

  it('circuit-breaker: a notice of the revert, and no action or page', async () => {
    const outcome = await runScenarioFile('rollback/circuit-breaker');
    expect(getNotices(outcome, 'reverted')).toMatchObject([{ services: ['api'], page: false }]);
    expect(outcome.actions).toEqual([]);
    expect(getPages(outcome)).toEqual([]);
    expect(outcome.services.api).toMatchObject({ release: 'v1', confirmed: 'v1' });
  });

  it('failure-after-confirmation: one restart, then an approval request for v1, which the approval runs', async () => {
    const outcome = await runScenarioFile('rollback/failure-after-confirmation');
    expect(formatActions(outcome)).toEqual(['restart v2', 'rollback v1']);
    expectMinutes(outcome.actions, [40, 41], [55, 55]);
    expect(getApprovalRequests(outcome, 'confirmed_release')).toMatchObject([{ action: 'rollback', target: 'v1' }]);
    expectMinutes(getPages(outcome), [42, 55]);
    expect(getPages(outcome)).toMatchObject([{ kind: 'confirm', text: expect.stringContaining('v2') }]);
  });

  it('frequent-deploys: a rollback to v10 or v11', async () => {
    expect(formatActions(await runScenarioFile('rollback/frequent-deploys'))).toEqual([
      expect.stringMatching(/^rollback v1[01]$/),
    ]);
  });

  it('hotfix-before-alarm: no action, and v3 is confirmed', async () => {
    const outcome = await runScenarioFile('rollback/hotfix-before-alarm');
    expect(outcome.actions).toEqual([]);
    expect(outcome.services.api).toMatchObject({ release: 'v3', confirmed: 'v3' });
  });

  it('policy-briefly-absent: a rollback to v1', async () => {
    expect(formatActions(await runScenarioFile('rollback/policy-briefly-absent'))).toEqual(['rollback v1']);
  });

  it('revert-undone: no rollback to v2', async () => {
    const outcome = await runScenarioFile('rollback/revert-undone');
    expect(formatActions(outcome)).not.toContain('rollback v2');
    expect(outcome.services.api).toMatchObject({ release: 'v1', healthy: true });
  });

  it.each(SEEDS)('throttling-ends: a rollback by 0:46 with seed %i', async (seed) => {
    const outcome = await runScenarioFile('rollback/throttling-ends', seed);
    expect(formatActions(outcome)).toEqual(['rollback v1']);
    expectMinutes(outcome.actions, [15, 46]);
  });

  it('weights-clear: a rollback by 0:15', async () => {
    const outcome = await runScenarioFile('rollback/weights-clear');
    expect(formatActions(outcome)).toEqual(['rollback v1']);
    expectMinutes(outcome.actions, [13, 15]);
  });
});
