import { describe, expect, it } from 'vitest';
import { buildFleetNotice, buildUnrecordedErrorNotice } from '../../lib/messages/fleet-notices.ts';
import { PAGE_REASONS } from '../../lib/messages/reasons.ts';

const buildMergedPage = (reason, entries) =>
  buildFleetNotice(
    { type: 'merged_page', reason, services: entries.map(({ service }) => service) },
    { kind: 'failing', page: true, entries },
    7,
  );

describe('buildFleetNotice', () => {
  it('groups failing services by reason', () => {
    expect(
      buildMergedPage('failure', [
        { service: 'a' },
        { service: 'b', reason: 'approval' },
        { service: 'c', reason: 'deadline' },
      ]),
    ).toEqual({
      v: 1,
      at: 7,
      kind: 'failing',
      page: true,
      service: '_fleet',
      services: ['a', 'b', 'c'],
      key: 'failing-7',
      subject: 'healgate: 3 services are failing',
      lines: [
        `Failing, and ${PAGE_REASONS.deadline}: a, c.`,
        `Failing, and ${PAGE_REASONS.approval}: b.`,
        'Other services have just paged too, so look for a shared cause, such as a dependency.',
      ],
      next: ['healgate status'],
    });
  });

  it('formats a storm', () => {
    expect(buildMergedPage('storm', [{ service: 'a', reason: 'storm', stormAction: 'restart' }])).toMatchObject({
      key: 'storm-restart',
      subject: 'healgate: restart storm, a is failing',
      lines: [`Failing, and ${PAGE_REASONS.storm}: a.`, expect.stringContaining('releases the others in waves')],
      next: ['healgate status', 'healgate approve --all', 'healgate resume --fleet'],
    });
  });

  it('names every service in lines of at most 1,000 characters', () => {
    const entries = Array.from({ length: 40 }, (_, index) => ({ service: `${index}`.padStart(64, 'x') }));
    const { lines } = buildMergedPage('failure', entries);
    expect(lines.join().match(/x+\d+/g)).toEqual(entries.map(({ service }) => service));
    expect(lines.filter((line) => line.length > 1000 || line.endsWith(', .'))).toEqual([]);
  });

  it('shows one example for each of at most 5 error causes', () => {
    const entries = [...'abcdefg'].map((service, index) => ({ service, cause: `E${Math.max(1, index)}` }));
    expect(buildMergedPage('error', entries)).toMatchObject({
      key: 'failed-_fleet',
      services: [...'abcdefg'],
      subject: 'healgate: 7 services cannot be healed',
      lines: [
        'The gate takes no action on: a, b, c, d, e, f, g.',
        'Error for a: E1.',
        'Error for c: E2.',
        'Error for d: E3.',
        'Error for e: E4.',
        'Error for f: E5.',
      ],
    });
  });

  it("formats a single error as that service's page", () => {
    expect(buildMergedPage('error', [{ service: 'a', cause: 'x' }])).toEqual({
      ...buildUnrecordedErrorNotice('a', 'x', 7),
      kind: 'failing',
    });
  });

  it('formats an error of the fleet', () => {
    expect(
      buildFleetNotice(
        { type: 'api_error' },
        { kind: 'failed', page: true, entries: [{ service: '_fleet', cause: 'x' }] },
        7,
      ),
    ).toMatchObject({
      services: [],
      subject: 'healgate: the fleet cannot be healed',
      lines: ['The gate takes no action on the fleet: x.'],
    });
  });

  it('formats the end of a storm', () => {
    expect(
      buildFleetNotice({ type: 'storm', action: 'restart', stage: 'ended' }, { kind: 'storm', page: false }, 7),
    ).toMatchObject({
      services: [],
      key: 'storm-restart',
      subject: 'healgate: storm of restarts is over',
      lines: ['The fleet: a storm of restarts is over.'],
      next: [],
    });
  });
});

describe('buildUnrecordedErrorNotice', () => {
  it('pages for the service', () => {
    expect(buildUnrecordedErrorNotice('shop', 'no table', 7)).toEqual({
      v: 1,
      at: 7,
      service: 'shop',
      services: ['shop'],
      kind: 'failed',
      page: true,
      key: 'failed-shop',
      subject: 'healgate: shop cannot be healed',
      lines: ['The gate takes no action on shop: no table.'],
      next: ['healgate doctor'],
    });
  });
});
