// Parses user-written YAML and JSON files. Each error names the file, the line and the fix.

import { type Document, parseDocument } from 'yaml';
import type * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { MAX_LABEL_LENGTH, truncateText } from '../common/sanitize.ts';
import { getInputName, MIB, readText } from '../files/input.ts';
import { checkNodes, checkTokens, type RejectAt } from './yaml-limits.ts';
import { createNodeFinder, getPathOffset, getSchemaProblems, getValidKeys } from './yaml-problems.ts';

export const MAX_DOCUMENT_BYTES = 4 * MIB;
const MAX_PROBLEM_COUNT = 10;

function toPlainData(name: string, document: Document): unknown {
  try {
    return document.toJS({ maxAliasCount: -1 });
  } catch (error) {
    throw new Error(`${name}: ${(error as Error).message}`);
  }
}

export function parseDocumentText<Schema extends z.ZodType>(
  name: string,
  rawText: string,
  schema: Schema,
): z.output<Schema> {
  const text = rawText.replace(/\r\n?/g, '\n');
  const formatLocation = (offset: number): string => `${name}:${text.slice(0, offset).split('\n').length}`;
  const rejectAt: RejectAt = (offset, cause) => {
    throw new Error(`${formatLocation(offset)}: ${truncateText(cause, MAX_LABEL_LENGTH)}`);
  };
  checkTokens(text, rejectAt);
  const document = parseDocument(text, { prettyErrors: false, merge: true, uniqueKeys: false, logLevel: 'error' });
  const [error] = [...document.errors, ...document.warnings];
  if (error) rejectAt(error.pos[0], error.message);
  checkNodes(document, rejectAt);
  if (document.contents === null) throw new Error(`${name} is empty`);

  for (;;) {
    const result = schema.safeParse(toPlainData(name, document), { error: getValidKeys, reportInput: true });
    if (result.success) return result.data;
    const findNode = createNodeFinder(document);
    const problems = result.error.issues.flatMap((issue) => getSchemaProblems(findNode, issue));
    const fixes = problems.flatMap(({ applyFix }) => applyFix ?? []);
    for (const applyFix of fixes) applyFix();
    if (fixes.length > 0) continue;
    const lines = problems.slice(0, MAX_PROBLEM_COUNT).map(({ path, message }) => {
      const dotPath = truncateText(toDotPath([...path]), MAX_LABEL_LENGTH).replaceAll('\n', ' ');
      return `${formatLocation(getPathOffset(findNode, path))}: ${dotPath ? `${dotPath}: ` : ''}${message}`;
    });
    throw new Error(lines.join('\n'));
  }
}

export async function readDocument<Schema extends z.ZodType>(path: string, schema: Schema): Promise<z.output<Schema>> {
  return parseDocumentText(getInputName(path), await readText(path, MAX_DOCUMENT_BYTES), schema);
}
