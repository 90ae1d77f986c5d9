/** Returns one page of `items`. A token is the index of its page's first item. */
export function getPage<T>(items: readonly T[], token: string | undefined, pageSize: number) {
  const start = Number(token ?? 0);
  const end = start + pageSize;
  return { items: items.slice(start, end), nextToken: end < items.length ? String(end) : undefined };
}
