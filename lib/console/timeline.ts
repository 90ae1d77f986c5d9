// Renders an incident as SVG. X coordinates are percentages and nothing is scaled, so text size is independent of width.

import { formatDuration, formatTimestamp } from '../common/duration.ts';
import type { LedgerRecord } from '../core/model/record.ts';
import { formatEvent } from '../messages/events.ts';
import { getAlarmSeverity, getRecordSeverity, type Severity } from '../messages/severity.ts';
import type { IncidentHistory } from './incident-history.ts';
import { html, type Markup } from './markup.ts';
import { getRecordLabel } from './severities.ts';

const ROW_HEIGHT_PX = 28;
const TITLE_HEIGHT_PX = 24;
/** The approximate width of a marker and its label on a narrow page. */
const MARKER_WIDTH_PERCENT = 24;
const MAX_ROW_COUNT = 5;

/** A state that applies from `at` until the next change in its row. */
interface StateChange {
  readonly at: number;
  readonly label: string;
  readonly tone: Severity;
}

const getRecordTime = ({ at }: LedgerRecord): number => Date.parse(at);

function toXPercent({ from, to }: IncidentHistory, time: number): number {
  return Math.round(Math.min(1, Math.max(0, (time - from) / (to - from))) * 1000) / 10;
}

function renderBand(history: IncidentHistory, changes: readonly StateChange[]): Markup {
  return html`${changes.map(({ at, label, tone }, index) => {
    const x = toXPercent(history, at);
    const width = toXPercent(history, changes[index + 1]?.at ?? history.to) - x;
    // The inner svg clips its label.
    return (
      width > 0 &&
      html`<svg class="band ${tone}" x="${x}%" width="${width.toFixed(1)}%" height="24"><title>${label}</title><rect width="100%" height="24" rx="5"/><text x="8" y="16">${label}</text></svg>`
    );
  })}`;
}

function renderAlarmRows(history: IncidentHistory): Markup[] {
  const rows = new Map<string, StateChange[]>();
  const addChange = (alarm: string, value: string, since: string): void => {
    const changes = rows.get(alarm) ?? [];
    const next = { at: Date.parse(since), label: `${value} · ${alarm}`, tone: getAlarmSeverity(value) };
    if (changes.at(-1)?.label !== next.label) rows.set(alarm, [...changes, next]);
  };
  for (const record of history.records.filter(({ incident }) => incident === history.id)) {
    // The alarms that open an incident have no record of their own, nor do changes once it has escalated.
    if (record.type === 'opened') for (const alarm of record.alarms) addChange(alarm, 'ALARM', record.since);
    if (record.type === 'alarm') addChange(record.alarm, record.value, record.since);
    if (record.type === 'closed' && record.healthyAt)
      for (const alarm of rows.keys()) addChange(alarm, 'OK', record.healthyAt);
  }
  return [...rows.values()].map((changes) => renderBand(history, changes));
}

function renderReleaseRow(history: IncidentHistory): Markup {
  const changes = history.records.flatMap((record): StateChange[] => {
    if (record.type !== 'release' && record.type !== 'confirmed') return [];
    const candidate = record.type === 'release' && record.candidate;
    const label = `${record.release} · ${candidate ? 'candidate' : 'confirmed'}`;
    return [{ at: getRecordTime(record), label, tone: candidate ? 'warn' : 'good' }];
  });
  return renderBand(history, changes);
}

function getMarkerLabel(record: LedgerRecord): string {
  if (record.type === 'decision' && record.decision === 'confirm') return 'needs a person';
  if (record.type === 'operator') return record.operation;
  return record.type === 'outcome' && record.result === 'started' ? record.action : getRecordLabel(record);
}

/** Puts each marker in the first row with free space. Beyond `MAX_ROW_COUNT` rows, its label is omitted. */
function renderMarkerRows(history: IncidentHistory, types: readonly LedgerRecord['type'][]): Markup[] {
  const rows: { end: number; marks: Markup[] }[] = [];
  for (const record of history.records) {
    if (!types.includes(record.type) || getRecordTime(record) < history.from) continue;
    const x = toXPercent(history, getRecordTime(record));
    const isLabelLeft = x > 100 - MARKER_WIDTH_PERCENT;
    const freeRow = rows.find(({ end }) => end <= (isLabelLeft ? x - MARKER_WIDTH_PERCENT : x));
    const overflowRow = !freeRow && rows.length === MAX_ROW_COUNT ? rows.at(-1) : undefined;
    const row = freeRow ?? overflowRow ?? { end: 0, marks: [] };
    if (!freeRow && !overflowRow) rows.push(row);
    row.end = isLabelLeft ? x : x + MARKER_WIDTH_PERCENT;
    row.marks.push(
      html`<g class="mark ${getRecordSeverity(record)}"><title>${formatEvent(record)}</title><circle cx="${x}%" cy="12" r="6"/>${!overflowRow && html`<text x="${x}%" y="16" dx="${isLabelLeft ? -12 : 12}" text-anchor="${isLabelLeft ? 'end' : 'start'}">${getMarkerLabel(record)}</text>`}</g>`,
    );
  }
  return rows.map(({ marks }) => html`${marks}`);
}

function renderAxis({ from, to }: IncidentHistory, y: number): Markup[] {
  return [0, 25, 50, 75, 100].map((x) => {
    const anchor = { 0: 'start', 100: 'end' }[x] ?? 'middle';
    const time = formatTimestamp(from + ((to - from) * x) / 100).slice(11, 16);
    return html`<line x1="${x}%" x2="${x}%" y1="${TITLE_HEIGHT_PX}" y2="${y}"/><text class="tick" x="${x}%" y="${y + 16}" text-anchor="${anchor}">${time}</text>`;
  });
}

export function renderTimeline(history: IncidentHistory): Markup {
  const lanes = {
    Alarms: renderAlarmRows(history),
    Releases: [renderReleaseRow(history)],
    Decisions: renderMarkerRows(history, ['decision', 'escalated', 'lapsed', 'operator']),
    Actions: renderMarkerRows(history, ['outcome']),
  };
  let height = 0;
  const renderedLanes = Object.entries(lanes).map(([name, rows]) => {
    const top = height;
    const visibleRows = rows.length > 0 ? rows : [html`<text class="tick" x="8" y="16">none recorded</text>`];
    height += TITLE_HEIGHT_PX + visibleRows.length * ROW_HEIGHT_PX + 4;
    return html`<g data-lane="${name}"><text class="lane" y="${top + 16}">${name}</text>${visibleRows.map(
      (row, index) => html`<g transform="translate(0 ${top + TITLE_HEIGHT_PX + index * ROW_HEIGHT_PX})">${row}</g>`,
    )}</g>`;
  });
  const label = `Alarms, releases, decisions and actions over ${formatDuration(history.to - history.from)}`;
  return html`<svg class="timeline" width="100%" height="${height + 22}" role="img" aria-label="${label}">${renderAxis(history, height)}${renderedLanes}</svg>`;
}
