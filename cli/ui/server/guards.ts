import type { MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type * as z from 'zod';
import { firstIssue } from '../../../shared/text/schema-errors.ts';

const MAX_BODY_KIB = 256;
/** With any port, since a tunnel may end on another. */
const LOCAL_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

/** `code` becomes that of the `ApiError`. */
export function refuse(status: ContentfulStatusCode, message: string, code?: string): never {
  throw new HTTPException(status, { message, cause: code });
}

export function checked<T>(schema: z.ZodType<T>, input: unknown): T {
  const read = schema.safeParse(input);
  return read.success ? read.data : refuse(400, `The request cannot be read: ${firstIssue(read.error)}.`);
}

const [SELF, NONE] = [["'self'"], ["'none'"]];

export const strictHeaders = secureHeaders({
  contentSecurityPolicy: {
    ...{ defaultSrc: NONE, baseUri: NONE, formAction: NONE, frameAncestors: NONE },
    ...{ scriptSrc: SELF, styleSrc: SELF, imgSrc: SELF, connectSrc: SELF },
  },
  xFrameOptions: 'DENY',
  // That is for whatever ends TLS to decide.
  strictTransportSecurity: false,
});

/** A web page can point a name of its own at 127.0.0.1, but the browser then sends that name. */
export const localHostOnly: MiddlewareHandler = async ({ req }, next) => {
  if (!LOCAL_HOST.test(req.header('host') ?? ''))
    refuse(403, 'This console answers only to localhost, 127.0.0.1 and [::1].');
  await next();
};

/** A proxy may rewrite Host, so the browser's own word counts first. It gives that only to HTTPS and localhost. */
export const sameOriginOnly: MiddlewareHandler = async ({ req }, next) => {
  const [site, origin, host] = ['sec-fetch-site', 'origin', 'host'].map((name) => req.header(name));
  const isOwn = site ? site === 'same-origin' : [undefined, `http://${host}`, `https://${host}`].includes(origin);
  if (!isOwn) refuse(403, "Only the console's own pages may call it.");
  await next();
};

export const smallBodyOnly = bodyLimit({
  maxSize: MAX_BODY_KIB * 1024,
  onError: () => refuse(413, `A request may have ${MAX_BODY_KIB} KiB at most.`),
});
