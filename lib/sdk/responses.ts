// Reads AWS's responses: absent fields, named errors and pages.

/** The SDK types every field as optional. Throws if a field that AWS documents as present is absent. */
export function requireField<Value>(value: Value | undefined, fieldName: string): Value {
  if (value === undefined) throw new Error(`AWS's reply lacks ${fieldName}`);
  return value;
}

/** The name or id that ends an ARN. */
export const getArnSuffix = (arn: string): string => arn.slice(arn.lastIndexOf('/') + 1);

export function hasErrorName(error: unknown, ...names: string[]): error is Error {
  return error instanceof Error && names.includes(error.name);
}

/** `undefined` when the call fails with one of these errors. */
export async function ignoreErrors<Reply>(call: Promise<Reply>, ...names: string[]): Promise<Reply | undefined> {
  try {
    return await call;
  } catch (error) {
    if (hasErrorName(error, ...names)) return undefined;
    throw error;
  }
}

export async function collectPages<Page, Entry>(
  pages: AsyncIterable<Page>,
  getEntries: (page: Page) => readonly Entry[] | undefined,
): Promise<Entry[]> {
  return (await Array.fromAsync(pages, (page) => getEntries(page) ?? [])).flat();
}
