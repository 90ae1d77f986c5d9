// Converts zod issues in a YAML file to source offsets and messages that give the fix.

import { closest } from 'fastest-levenshtein';
import { type Document, isMap, isNode, isScalar, isSeq, type Pair, type YAMLMap } from 'yaml';
import * as z from 'zod';
import { isAction } from '../core/model/proposal.ts';

type Path = readonly PropertyKey[];

interface Problem {
  readonly path: Path;
  readonly message: string;
  /** Corrects the document. Set only if the error is an unambiguous difference in letter case. */
  readonly applyFix?: (() => void) | undefined;
}

type NodeFinder = (path: Path) => { readonly key?: unknown; readonly value?: unknown };

/** Indexes each mapping by key, because `Document.getIn` scans the whole mapping on every call. */
export function createNodeFinder(document: Document): NodeFinder {
  const indexes = new Map<YAMLMap, Map<unknown, Pair>>();
  const findNode: NodeFinder = (path) => {
    if (path.length === 0) return { value: document.contents };
    const { value: parent } = findNode(path.slice(0, -1));
    if (isSeq(parent)) return { value: parent.items[Number(path.at(-1))] };
    if (!isMap(parent)) return {};
    const index = indexes.getOrInsertComputed(
      parent,
      () => new Map(parent.items.map((pair) => [isScalar(pair.key) && String(pair.key.value), pair])),
    );
    return index.get(path.at(-1)) ?? {};
  };
  return findNode;
}

function createCaseFix(node: unknown, validValues: readonly unknown[]): (() => void) | undefined {
  if (!isScalar(node)) return undefined;
  const match = validValues.find(
    (candidate) =>
      String(candidate).toLowerCase() === String(node.value).toLowerCase() && typeof candidate === typeof node.value,
  );
  return match === undefined ? undefined : () => Object.assign(node, { value: match });
}

export function getSchemaProblems(findNode: NodeFinder, issue: z.core.$ZodIssue): Problem[] {
  const { path } = issue;
  if (issue.code === 'unrecognized_keys') {
    const validValues = issue.message.split(' ');
    const unusedKeys = validValues.filter((key) => !findNode([...path, key]).key);
    return issue.keys.slice(0, 100).map((key) => ({
      path: [...path, key],
      message: `unknown key; the nearest valid one is \`${closest(key.slice(0, 64), validValues)}\``,
      applyFix: createCaseFix(findNode([...path, key]).key, unusedKeys),
    }));
  }
  if (issue.code === 'invalid_value') {
    const values = issue.values.map(String);
    const applyFix = values.every(isAction) ? undefined : createCaseFix(findNode(path).value, values);
    return [{ path, message: `must be ${values.length > 1 ? 'one of ' : ''}${values.join(', ')}`, applyFix }];
  }
  if (issue.code === 'invalid_key') return [{ path, message: `the name ${issue.issues[0]?.message}` }];
  const isMissing = issue.code === 'invalid_type' && issue.input === undefined;
  return [{ path, message: isMissing ? 'is missing' : issue.message.replace(/^Invalid input: /, '') }];
}

/** Returns the source offset of the node at `path`, or of its nearest existing ancestor. */
export function getPathOffset(findNode: NodeFinder, path: Path): number {
  if (path.length === 0) return 0;
  const { value, key: node = value } = findNode(path);
  return (isNode(node) ? node.range?.[0] : undefined) ?? getPathOffset(findNode, path.slice(0, -1));
}

/** Puts the valid keys in the message of an `unrecognized_keys` issue, because zod exposes them nowhere else. */
export const getValidKeys: z.core.$ZodErrorMap = ({ code, inst }) =>
  code === 'unrecognized_keys' && inst instanceof z.ZodObject ? Object.keys(inst.shape).join(' ') : undefined;
