// Groups findings by check, so that the report's length does not grow with the service count.

import { toPrintable } from '../../common/escape.ts';
import { CHECKS, type DoctorReport, type Finding } from '../../doctor/doctor.ts';
import { applyColor, pluralize } from '../output.ts';

const MAX_ENTRY_COUNT = 5;

function truncateList(entries: readonly string[], limit: number): string[] {
  const omittedCount = entries.length - limit;
  return omittedCount > 0 ? [...entries.slice(0, limit), `and ${omittedCount} more`] : [...entries];
}

/** Services with the same detail share a line. */
function formatDetails(findings: readonly Finding[], limit: number): string[] {
  const lines = [...Map.groupBy(findings, ({ detail }) => detail)].map(([detail, group]) => {
    const names = new Set(group.flatMap(({ service }) => service ?? []));
    return names.size > 0 ? `${truncateList([...names], limit).join(', ')}: ${detail}` : detail;
  });
  return truncateList(lines, limit).map((line) => `      ${toPrintable(line)}`);
}

export function renderDoctorReport({ services, passed, findings }: DoctorReport, showAll = false): string[] {
  const limit = showAll ? Number.POSITIVE_INFINITY : MAX_ENTRY_COUNT;
  const byLevel = Map.groupBy(findings, ({ level }) => level);
  const getCheckNames = (level: Finding['level']): Set<string> =>
    new Set(byLevel.get(level)?.map(({ check }) => check));
  const formatSection = (level: 'fail' | 'warn', label: string): string[] =>
    CHECKS.flatMap(({ name, problem, fix }) => {
      const details = formatDetails(byLevel.get(level)?.filter(({ check }) => check === name) ?? [], limit);
      return details.length > 0 ? [`${label}  ${name}: ${problem}`, ...details, `      Fix: ${fix}`, ''] : [];
    });
  const unchecked = [...getCheckNames('unchecked')];
  const uncheckedTitle = `${applyColor('yellow', 'COULD NOT CHECK')}  ${unchecked.join(', ')}`;
  return [
    ...formatSection('fail', applyColor('red', 'FAIL')),
    ...formatSection('warn', applyColor('yellow', 'WARN')),
    ...(unchecked.length > 0 ? [uncheckedTitle, ...formatDetails(byLevel.get('unchecked') ?? [], limit), ''] : []),
    `${pluralize(CHECKS.length, 'check')} on the gate and ${pluralize(services, 'service')}: ${passed.length} passed, ` +
      `${getCheckNames('fail').size} failed, ${getCheckNames('warn').size} warned, ${unchecked.length} could not be checked.`,
  ];
}
