/** One line for each issue; empty if `schema` accepts `value`. */
export const formatIssues = (schema, value) =>
  (schema.safeParse(value).error?.issues ?? [])
    .map(({ code, path, message }) => `${code} at ${path.join('.')}: ${message}`)
    .join('\n');

export const filterAccepted = (schema, values) => values.filter((value) => schema.safeParse(value).success);
