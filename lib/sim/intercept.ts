/** Returns a proxy that passes each call to `port`, or to one of its methods, through `interceptor`. */
export function interceptCalls<Port extends object>(
  port: Port,
  interceptor: (run: () => Promise<unknown>) => Promise<unknown>,
): Port {
  return new Proxy(port, {
    apply: (target, self, args) => interceptor(() => Reflect.apply(target as () => Promise<unknown>, self, args)),
    get: (target, key) => {
      const member: unknown = Reflect.get(target, key);
      return typeof member === 'function'
        ? (...args: unknown[]) => interceptor(() => member.apply(target, args))
        : member;
    },
  });
}
