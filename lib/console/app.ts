import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { getDecisionService, MAX_BODY_BYTES } from '../api/operations.ts';
import type { Client } from '../client/client.ts';
import { decisionIdInputSchema } from '../core/model/action-request.ts';
import { ApiError, HTTP_STATUS } from '../core/model/api-error.ts';
import { formatDecisionResponse } from '../messages/status.ts';
import { renderApprovalPage } from './approval-page.ts';
import { renderFleetPage } from './fleet-page.ts';
import { createRequestGuard, securityHeaders } from './guard.ts';
import { readServicePageData } from './incident-history.ts';
import { type Frame, type Page, renderLayout, renderMessagePage } from './layout.ts';
import { type ChainVerifier, renderChainPage, renderLedgerPage } from './ledger-page.ts';
import { buildUrl } from './markup.ts';
import { renderServicePage } from './service-page.ts';
import { ICON, STYLE } from './style.ts';
import { renderTimeline } from './timeline.ts';

export interface Backend extends Pick<Frame, 'region'> {
  readonly client: Client;
  readonly verify: ChainVerifier;
}

type HandlerResponse = Response | Promise<Response>;

const RELOAD_SECONDS = { simulated: 2, real: 10 };

function parsePositiveInteger(text: string | undefined): number | undefined {
  return /^[1-9]\d{0,11}$/.test(text ?? '') ? Number(text) : undefined;
}

function parseDecisionId({ req }: Context): string {
  const id = decisionIdInputSchema.safeParse(req.query('id')).data;
  if (!id) throw new ApiError('invalid', 'the id parameter must be a decision id such as checkout.42');
  return id;
}

export function createApp({ client, verify, region }: Backend, token: string): Hono {
  const sendPage = (context: Context, page: Page, status: ContentfulStatusCode = 200): HandlerResponse =>
    context.html(renderLayout(page, { region }), status);

  // A reload resets keyboard focus, so it requires the `live` query parameter and is never used on the approval page.
  const sendLivePage = (context: Context, path: string, page: Page): HandlerResponse => {
    const enabled = context.req.query('live') !== undefined;
    if (enabled) context.header('refresh', String(RELOAD_SECONDS[region === null ? 'simulated' : 'real']));
    const toggleUrl = buildUrl(path, { ...context.req.query(), live: enabled ? undefined : 1 });
    return context.html(renderLayout(page, { region, reload: { enabled, toggleUrl } }));
  };

  const app = new Hono();
  app.use(securityHeaders, createRequestGuard(token));
  app.post('*', async (context, next) =>
    context.req.header('content-length') ? next() : context.text('The Content-Length header is required.', 411),
  );
  const sizeMessage = `The body exceeds ${MAX_BODY_BYTES} bytes.`;
  app.use(bodyLimit({ maxSize: MAX_BODY_BYTES, onError: (context) => context.text(sizeMessage, 413) }));
  const buildRoute = (page: string): string => `/${token}/${page}`;

  app.get(`/${token}`, (context) => context.redirect(buildRoute('')));
  app.get(buildRoute('style.css'), (context) => context.body(STYLE, 200, { 'content-type': 'text/css' }));
  app.get(buildRoute('icon.svg'), (context) => context.body(ICON, 200, { 'content-type': 'image/svg+xml' }));

  app.get(buildRoute(''), async (context) => {
    const { q = '', state = '', page } = context.req.query();
    const query = { q, state, page: parsePositiveInteger(page) ?? 1 };
    return sendLivePage(context, '', renderFleetPage(await client('status', {}), query));
  });

  app.get(buildRoute('service'), async (context) => {
    const data = await readServicePageData(client, context.req.query('name') ?? '');
    return sendLivePage(context, 'service', renderServicePage(data));
  });

  app.get(buildRoute('confirm'), async (context) => {
    const id = parseDecisionId(context);
    const name = getDecisionService(id);
    const { status, incident, history } = await readServicePageData(client, name);
    const request = incident.service.waiting.find((approval) => approval.id === id);
    if (request)
      return sendPage(context, renderApprovalPage(status, incident, request, history && renderTimeline(history)));
    const text = `${id} is not pending: it may have been approved or rejected, or have expired.`;
    return sendPage(context, renderMessagePage('No pending approval', text, buildUrl('service', { name })), 404);
  });

  app.post(buildRoute('approve'), async (context) => {
    const id = parseDecisionId(context);
    const name = getDecisionService(id);
    const response = await client('approve', { id });
    if (response.decision === 'allow') return context.redirect(buildUrl('service', { name, live: 1 }), 303);
    const page = renderMessagePage('Nothing ran', formatDecisionResponse(response), buildUrl('service', { name }));
    return sendPage(context, page, 409);
  });

  app.post(buildRoute('reject'), async (context) => {
    const id = parseDecisionId(context);
    const reason = new URLSearchParams(await context.req.text()).get('reason')?.trim() || undefined;
    await client('reject', { id, reason });
    return context.redirect(buildUrl('service', { name: getDecisionService(id) }), 303);
  });

  app.get(buildRoute('ledger'), async (context) => {
    const { service, last } = context.req.query();
    const name = service?.trim();
    const page = name ? renderChainPage(client, verify, name, parsePositiveInteger(last)) : renderLedgerPage(client);
    return sendPage(context, await page);
  });

  app.notFound((context) => sendPage(context, renderMessagePage('Not found', 'The console has no such page.'), 404));
  app.onError((error, context) => {
    const status = error instanceof ApiError ? HTTP_STATUS[error.kind] : 502;
    return sendPage(context, renderMessagePage('Request failed', error.message), status);
  });
  return app;
}
