// The text of the fleet's notices: merged pages, the end of a storm, and errors that stop the gate.

import type { Notice } from '../core/model/notice.ts';
import type { LedgerEvent, LedgerEventOfType } from '../core/model/record.ts';
import { FLEET } from '../core/model/resource-names.ts';
import type { MergedPageEntry, Notification } from '../core/reconcile/notification-policy.ts';
import { formatEvent } from './events.ts';
import { PAGE_REASONS } from './reasons.ts';

/** Names have up to 64 characters, and a notice's line may have 1,000. */
const NAMES_LINE_PATTERN = /.{1,900}(?:, |$)/g;
const MAX_CAUSE_COUNT = 5;
const STORM_ADVICE =
  'Look for a shared cause, such as a dependency. If the first actions prove to be cures, the gate releases the others in waves. Approving or resuming lets all of them run now.';

type NoticeText = Pick<Notice, 'service' | 'services' | 'key' | 'subject' | 'lines' | 'next'>;

function formatNames(label: string, entries: readonly MergedPageEntry[]): string[] {
  const names = entries.map(({ service }) => service).join(', ');
  return (names.match(NAMES_LINE_PATTERN) ?? []).map((part) => `${label}: ${part.replace(/, $/, '')}.`);
}

/** `service` is `FLEET` for an error that affects every service. */
function buildErrorText(service: string, cause: string): NoticeText {
  const name = service === FLEET ? 'the fleet' : service;
  return {
    service,
    services: service === FLEET ? [] : [service],
    key: `failed-${service}`,
    subject: `healgate: ${name} cannot be healed`,
    lines: [`The gate takes no action on ${name}: ${cause}.`],
    next: ['healgate doctor'],
  };
}

function buildMergedErrorText(services: string[], entries: readonly MergedPageEntry[]): NoticeText {
  const [first] = entries;
  if (first && entries.length === 1) return buildErrorText(first.service, first.cause ?? '');
  const examples = [...Map.groupBy(entries, ({ cause }) => cause)].slice(0, MAX_CAUSE_COUNT);
  return {
    ...buildErrorText(FLEET, ''),
    services,
    subject: `healgate: ${services.length} services cannot be healed`,
    lines: [
      ...formatNames('The gate takes no action on', entries),
      ...examples.map(([cause, [entry]]) => `Error for ${entry?.service}: ${cause}.`),
    ],
  };
}

function buildMergedFailureText(services: string[], entries: readonly MergedPageEntry[], now: number): NoticeText {
  const stormAction = entries.find((entry) => entry.stormAction)?.stormAction;
  const groups = Map.groupBy(entries, ({ reason = 'deadline' }) => reason);
  const failing = services.length === 1 ? `${services[0]} is failing` : `${services.length} services are failing`;
  return {
    service: FLEET,
    services,
    key: stormAction ? `storm-${stormAction}` : `failing-${now}`,
    subject: stormAction ? `healgate: ${stormAction} storm, ${failing}` : `healgate: ${failing}`,
    lines: [
      ...[...groups].flatMap(([reason, group]) => formatNames(`Failing, and ${PAGE_REASONS[reason]}`, group)),
      stormAction
        ? STORM_ADVICE
        : 'Other services have just paged too, so look for a shared cause, such as a dependency.',
    ],
    next: ['healgate status', ...(stormAction ? ['healgate approve --all', 'healgate resume --fleet'] : [])],
  };
}

function buildStormEndText(event: LedgerEventOfType<'storm'>): NoticeText {
  const subject = `healgate: storm of ${event.action}s is over`;
  const lines = [`The fleet: ${formatEvent(event)}.`];
  return { service: FLEET, services: [], key: `storm-${event.action}`, subject, lines, next: [] };
}

function buildFleetText(event: LedgerEvent, entries: readonly MergedPageEntry[], now: number): NoticeText {
  if (event.type === 'storm') return buildStormEndText(event);
  const isFailurePage = event.type === 'merged_page' && event.reason !== 'error';
  const services = entries.map(({ service }) => service);
  return isFailurePage ? buildMergedFailureText(services, entries, now) : buildMergedErrorText(services, entries);
}

export function buildFleetNotice(event: LedgerEvent, { kind, page, entries = [] }: Notification, now: number): Notice {
  return { v: 1, at: now, kind, page, ...buildFleetText(event, entries, now) };
}

/** For an error that cannot be recorded. The gate sends it directly, without DynamoDB. */
export function buildUnrecordedErrorNotice(service: string, cause: string, now: number): Notice {
  return { v: 1, at: now, kind: 'failed', page: true, ...buildErrorText(service, cause) };
}
