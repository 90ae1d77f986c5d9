// Every request runs with the operator's credentials, and any page in their browser can send requests to loopback.

import { timingSafeEqual } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { computeSha256 } from '../common/hash.ts';

export const securityHeaders: MiddlewareHandler = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    styleSrc: ["'self'"],
    imgSrc: ["'self'"],
    formAction: ["'self'"],
    frameAncestors: ["'none'"],
    baseUri: ["'none'"],
  },
  // With `no-referrer`, a browser sends `Origin: null` from the console's own forms.
  referrerPolicy: 'same-origin',
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
});

const computeDigest = (text: string): Buffer => Buffer.from(computeSha256(text));

/** The token is in the path, since a cookie would also be sent to every other port of this host. */
export function createRequestGuard(token: string): MiddlewareHandler {
  return async (context, next) => {
    const { req } = context;
    context.header('cache-control', 'no-store');
    const host = req.header('host') ?? '';
    // Any other host name may be a DNS rebinding attack. Any port is allowed, to support SSH tunnels.
    if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host)) return context.text('Refused: not a loopback host.', 403);
    const origin = req.header('origin');
    const isReadMethod = req.method === 'GET' || req.method === 'HEAD';
    if (origin === undefined ? !isReadMethod : origin !== `http://${host}`)
      return context.text("Refused: the request is not from the console's own pages.", 403);
    if (!timingSafeEqual(computeDigest(req.path.split('/')[1] ?? ''), computeDigest(token)))
      return context.text('Refused: open the whole address that `healgate console` printed.', 403);
    return next();
  };
}
