/** AWS numbers the revisions of a family (`web:41`) and the versions of a function (`7`) in order of creation. */
export function isLaterRevision(release: string, otherRelease: string): boolean {
  const [left, right] = [release, otherRelease].map((name) => /^(?<family>.+:)?(?<revision>\d+)$/.exec(name)?.groups);
  return left?.family === right?.family && Number(left?.revision) > Number(right?.revision);
}
