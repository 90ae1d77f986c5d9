// S3 handlers, backed by a simulated archive. Each key has one version.

import { padSeq } from '../../lib/aws/table.ts';
import { LEDGER_PREFIX } from '../../lib/core/model/resource-names.ts';
import type { MemoryArchive } from '../../lib/sim/archive.ts';
import { getPage } from './pagination.ts';
import type { AwsHandlers } from './server.ts';
import { toXml } from './xml.ts';

const KEYS_PER_PAGE = 1000;
const splitKey = (key: string) => key.slice(LEDGER_PREFIX.length).split('/');
const getEntryKey = (entry: { Key: string } | { Prefix: string }) => ('Key' in entry ? entry.Key : entry.Prefix);

interface ListVersionsQuery {
  prefix: string;
  delimiter?: string;
  'key-marker'?: string;
}

export function createBucketHandlers({ objects }: MemoryArchive): AwsHandlers {
  const listPrefixes = (names: string[]) => names.map((name) => ({ Prefix: `${LEDGER_PREFIX}${name}/` }));
  const listVersions = (names: string[]) =>
    names.flatMap((name) =>
      (objects.get(name) ?? []).map((line, index) => ({
        Key: `${LEDGER_PREFIX}${name}/${padSeq(index + 1)}.jsonl`,
        VersionId: '1',
        Size: Buffer.byteLength(line) + 1,
      })),
    );
  return {
    ListObjectVersions({ prefix, delimiter, 'key-marker': marker = '' }: ListVersionsQuery) {
      const [name] = splitKey(prefix);
      const names = name ? [name] : [...objects.keys()];
      const isGrouped = delimiter && !name;
      const remainingEntries = [...(isGrouped ? listPrefixes(names) : listVersions(names))]
        .filter((entry) => getEntryKey(entry) > marker)
        .sort((first, second) => (getEntryKey(first) < getEntryKey(second) ? -1 : 1));
      const { items, nextToken } = getPage(remainingEntries, undefined, KEYS_PER_PAGE);
      const page = {
        [isGrouped ? 'CommonPrefixes' : 'Version']: items,
        IsTruncated: Boolean(nextToken),
        NextKeyMarker: nextToken && items.map(getEntryKey).at(-1),
      };
      return toXml({ ListVersionsResult: page });
    },
    GetObject({ key }: { key: string }) {
      const [name = '', file = ''] = splitKey(key);
      return `${objects.get(name)?.[Number.parseInt(file, 10) - 1]}\n`;
    },
    PutObject: () => '',
  };
}
