// Renders a simulation's events in time order, grouped by service.

import { formatDuration, SECOND_MS } from '../common/duration.ts';
import { toPrintable } from '../common/escape.ts';
import { sanitizeText } from '../common/sanitize.ts';
import { FLEET } from '../core/model/resource-names.ts';
import { formatEvent } from '../messages/events.ts';
import { buildOutcome, getRecords } from '../sim/outcome.ts';
import type { Simulation } from '../sim/simulation.ts';
import { applyColor, type Color, formatTable, getSeverityColor } from './output.ts';

interface TimelineRow {
  readonly at: number;
  readonly seq: number;
  readonly origin: string;
  readonly text: string;
  readonly color: Color | null;
}

function formatElapsedTime(elapsedMs: number): string {
  const seconds = Math.round(elapsedMs / SECOND_MS);
  const formatTwoDigits = (value: number): string => String(Math.floor(value) % 60).padStart(2, '0');
  return `${Math.floor(seconds / 3600)}:${formatTwoDigits(seconds / 60)}:${formatTwoDigits(seconds)}`.padStart(9);
}

function groupRowsByService(simulation: Simulation): Map<string, TimelineRow[]> {
  const rows = new Map<string, TimelineRow[]>([FLEET, ...simulation.cloud.services.keys()].map((name) => [name, []]));
  for (const { service, at, seq, what } of simulation.events) {
    rows.get(service)?.push({ at, seq: seq + 0.5, origin: 'world', text: sanitizeText(what, 160), color: 'dim' });
  }
  for (const record of getRecords(simulation)) {
    const at = Date.parse(record.at);
    // A `started` outcome duplicates the release record that follows it.
    if (at < simulation.start || (record.type === 'outcome' && record.result === 'started')) continue;
    if (record.type === 'diagnosis' && record.outcome === 'no_logs') continue;
    rows
      .get(record.service)
      ?.push({ at, seq: record.seq, origin: 'gate', text: formatEvent(record), color: getSeverityColor(record) });
  }
  for (const { service, at, page, subject } of simulation.cloud.notices) {
    if (page)
      rows.get(service)?.push({ at, seq: Number.MAX_SAFE_INTEGER, origin: 'PAGE', text: subject, color: 'red' });
  }
  return rows;
}

export function renderTimeline(simulation: Simulation): string {
  const lines = [
    applyColor(
      'dim',
      `The cloud here is simulated: ${simulation.scenario.duration} of virtual time, and no call to AWS.`,
    ),
  ];
  for (const [name, rows] of groupRowsByService(simulation)) {
    if (rows.length === 0) continue;
    lines.push('', applyColor('bold', name === FLEET ? 'the fleet' : name));
    for (const { at, origin, text, color } of rows.sort((a, b) => a.at - b.at || a.seq - b.seq)) {
      const line = `${origin.padEnd(5)}  ${toPrintable(text)}`;
      const time = applyColor('dim', formatElapsedTime(at - simulation.start));
      lines.push(`${time}  ${color ? applyColor(color, line) : line}`);
    }
  }
  const { services, actions, notices } = buildOutcome(simulation);
  const actionGroups = Map.groupBy(actions, ({ service, action }) => `${service} ${action}`);
  const pageGroups = Map.groupBy(notices, ({ service, page }) => page && service);
  const summary = Object.entries(services).map(([name, { release, confirmed, healthy, unhealthySeconds }]) => [
    name,
    release,
    confirmed ?? 'none',
    healthy ? 'healthy' : 'UNHEALTHY',
    formatDuration(unhealthySeconds * SECOND_MS),
    ...['restart', 'rollback'].map((action) => actionGroups.get(`${name} ${action}`)?.length ?? 0),
    pageGroups.get(name)?.length ?? 0,
  ]);
  const header = ['service', 'live', 'confirmed', 'now', 'unhealthy', 'restarts', 'rollbacks', 'pages'];
  return [...lines, '', formatTable(header, summary)].join('\n');
}
