import type { VerificationResult } from '../audit/ledger.ts';
import type { Client } from '../client/client.ts';
import { findRecords } from '../client/records.ts';
import { ApiError } from '../core/model/api-error.ts';
import { parseStoredJson } from '../core/model/deserialize.ts';
import { recordSchema } from '../core/model/record.ts';
import type { Page } from './layout.ts';
import { buildUrl, html, type Markup } from './markup.ts';
import { renderRecordTable } from './record-table.ts';

const PAGE_SIZE = 50;

/** Verifies the chain of `service` against S3. Throws if the chain cannot be read. */
export type ChainVerifier = (service: string) => Promise<VerificationResult>;

function renderServiceForm(service: string): Markup {
  return html`<form class="tools" action="./ledger">
    <label for="service">Service</label>
    <input id="service" name="service" value="${service}">
    <button>Show and verify</button>
  </form>`;
}

function renderVerification({ ok, records, pending, faults }: VerificationResult): Markup {
  if (!ok) {
    const items = faults.map(
      ({ service, seq, what }) => html`<li>${service}${seq !== null && `.${seq}`}: ${what}</li>`,
    );
    return html`<div class="callout bad"><p><b>Does not verify.</b></p><ul>${items}</ul></div>`;
  }
  if (pending > 0)
    return html`<p class="callout warn"><b>Not all checked.</b> The ${records} records in S3 are sound; ${pending} newer have not reached it.</p>`;
  return html`<p class="callout good"><b>Verified.</b> The ${records} records in S3 form an unbroken chain, which agrees with the table's head.</p>`;
}

export async function renderLedgerPage(client: Client): Promise<Page> {
  const { found } = await findRecords(client, {}, PAGE_SIZE);
  const body = html`<h1>Ledger</h1>
    <p class="callout quiet">The fleet's newest records, not verified here. Name a service to verify its chain, or run <code>healgate ledger verify</code> for all.</p>
    <section class="card" aria-label="Records">${renderServiceForm('')}${renderRecordTable(found.map(({ record }) => record))}</section>`;
  return { title: 'Ledger', section: 'ledger', body };
}

/** Verification reads the whole chain, so it is skipped when `lastSeq` selects an older page. */
export async function renderChainPage(
  client: Client,
  verify: ChainVerifier,
  service: string,
  lastSeq?: number,
): Promise<Page> {
  const head = (await client('heads', {})).heads.find((head) => head.service === service);
  if (!head) throw new ApiError('unknown', `the ledger has no chain for ${service}`);
  const last = Math.min(lastSeq ?? head.seq, head.seq);
  const first = Math.max(1, last - PAGE_SIZE + 1);
  const { lines } = await client('records', { ranges: [{ service, first, last }] });
  const verification =
    lastSeq === undefined
      ? await verify(service).then(
          renderVerification,
          (error: Error) => html`<p class="callout warn"><b>Could not be checked:</b> ${error.message}</p>`,
        )
      : html`<p class="callout quiet">Not verified here. <a href="${buildUrl('ledger', { service })}">Verify the chain</a></p>`;
  const body = html`<h1>Ledger of ${service}</h1>
    ${verification}
    <section class="card" aria-label="Records">
      ${renderServiceForm(service)}
      ${renderRecordTable(lines.flat().map((line) => parseStoredJson(recordSchema, line, `a record of ${service}`)))}
      <nav class="pager" aria-label="Paging">
        <span>Records ${first} to ${last} of ${head.seq}, as the gate's table holds them</span>
        ${last < head.seq && html`<a class="button" href="${buildUrl('ledger', { service, last: last + PAGE_SIZE })}">Newer</a>`}
        ${first > 1 && html`<a class="button" href="${buildUrl('ledger', { service, last: first - 1 })}">Older</a>`}
      </nav>
    </section>`;
  return { title: `Ledger of ${service}`, section: 'ledger', body };
}
