import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import axe from 'axe-core';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { createSimulatedClient } from '../../lib/client/in-process.ts';
import { getRoleArn } from '../../lib/sim/identities.ts';
import { scenarioSchema } from '../../lib/sim/scenario.ts';
import { SimulatedService } from '../../lib/sim/service.ts';
import { Simulation } from '../../lib/sim/simulation.ts';
import { createSimulationWithApproval, launchConsole, serveSimulation } from './console-harness.ts';

const executablePath =
  process.env.CHROMIUM ||
  ['google-chrome', 'google-chrome-stable', 'chromium', 'chromium-browser']
    .flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((directory) => join(directory, name)))
    .find(existsSync);

if (!executablePath) {
  const missing = 'no Chromium or Chrome is on the PATH: install one, or set CHROMIUM';
  if (process.env.CI === 'true') throw new Error(missing);
  process.stderr.write(`\n*** SKIPPED the console's browser tests: ${missing} ***\n\n`);
}

describe.skipIf(!executablePath)('the console in a browser', () => {
  let browser: Browser;
  beforeAll(async () => {
    // Chromium's sandbox refuses to run as root.
    browser = await chromium.launch({ executablePath, chromiumSandbox: process.getuid?.() !== 0 });
  });
  afterAll(() => browser?.close());

  async function openPage(url) {
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    await page.goto(url);
    return page;
  }

  it("heals the demo's service once its rollback is approved by keyboard", async () => {
    const page = await openPage(await launchConsole(['--demo']));
    const activateByKeyboard = async (role, name) => {
      const control = page.getByRole(role, { name });
      for (let tabCount = 0; !(await control.evaluate((node) => node.matches(':focus'))); tabCount++) {
        expect(tabCount).toBeLessThan(20);
        await page.keyboard.press('Tab');
      }
      await page.keyboard.press('Enter');
    };
    await activateByKeyboard('link', 'Review checkout');
    await page.waitForURL(/confirm/);
    const text = await page.innerText('body');
    for (const expectedText of [
      'Simulated.',
      'Roll checkout back from v42 to v41?',
      'high_impact',
      'Tainted.',
      'Untrusted from',
    ])
      expect(text).toContain(expectedText);
    await activateByKeyboard('button', 'Approve the rollback');
    await page.getByRole('heading', { name: 'checkout ok' }).waitFor({ timeout: 80_000 });
    expect(await page.textContent('[data-lane=Actions]')).toContain('the rollback to v41 worked');
    expect(await page.locator('[data-lane=Alarms] .band text').allTextContents()).toEqual([
      'ALARM · checkout-errors',
      'OK · checkout-errors',
    ]);
    expect(await page.textContent('[data-lane=Releases]')).toContain('v42 · candidate');
  }, 120_000);

  const buildMarkup = (id) => `"></title></svg><u id="${id}">x</u><script>alert(1)</script>`;
  const escapedNote = `${buildMarkup('note')}\\u202e`;

  async function serveMarkupSimulation() {
    const name = vi.spyOn(SimulatedService.prototype, 'alarmName', 'get').mockReturnValue(buildMarkup('alarm'));
    onTestFinished(() => name.mockRestore());
    const simulation = await createSimulationWithApproval([
      { at: '4m', service: 'checkout', log: `connection refused ${buildMarkup('log')}` },
    ]);
    const proposal = { source: 'agent', action: 'restart', target: 'v2', note: `${buildMarkup('note')}\u202e` };
    const response = await createSimulatedClient(simulation, getRoleArn('agent'))('propose', {
      service: 'checkout',
      proposal,
    });
    expect(response.decision).toBe('confirm');
    const { url } = await serveSimulation(simulation);
    return { approvalUrl: `${url}confirm?id=${response.waiting}`, serviceUrl: `${url}service?name=checkout` };
  }

  it('shows markup in a note, a log line and an alarm name as text', async () => {
    const { approvalUrl, serviceUrl } = await serveMarkupSimulation();
    for (const url of [approvalUrl, serviceUrl]) {
      const page = await openPage(url);
      const text = await page.innerText('main');
      for (const expectedText of [buildMarkup('alarm'), buildMarkup('log')]) expect(text).toContain(expectedText);
      if (url === approvalUrl) expect(text).toContain(escapedNote);
      expect(await page.locator('u, script').count()).toBe(0);
    }
  });

  it("shows an agent's note on the service's page", async () => {
    const page = await openPage((await serveMarkupSimulation()).serviceUrl);
    expect(await page.innerText('main')).toContain(escapedNote);
  });

  it('refuses a request without the token, and a form on another origin', async () => {
    const { url, origin, listPendingApprovals } = await serveSimulation(await createSimulationWithApproval());
    const page = await openPage(origin);
    expect(await page.innerText('body')).toContain('Refused: open the whole address');
    const other = await openPage('about:blank');
    await other.setContent(
      `<form method="post" action="${url}approve?id=${(await listPendingApprovals())[0].id}"><button>Go`,
    );
    await other.click('button');
    await other.getByText("not from the console's own pages").waitFor();
    expect(await listPendingApprovals()).toHaveLength(1);
  });

  it.each([
    ['light', 1280],
    ['dark', 360],
  ])('has no axe violations and fits the window, in %s at %i pixels', async (colorScheme, width) => {
    const url = await launchConsole(['--demo']);
    const page = await openPage(url);
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const approvalPath = await page.getByRole('link', { name: 'Review checkout' }).getAttribute('href');
    for (const path of ['', approvalPath, 'service?name=billing', 'ledger?service=payments']) {
      expect((await page.goto(url + path)).status()).toBe(200);
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate('axe.run()');
      expect(violations.map(({ id, nodes }) => `${path}: ${id} ${nodes[0].html}`)).toEqual([]);
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(width);
    }
  });

  it('pages and searches a fleet of 1,000 services', async () => {
    const services = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`service-${index}`, {}]));
    const events = [{ at: '0s', service: 'service-999', operator: 'pause' }];
    const simulation = await new Simulation(scenarioSchema.parse({ duration: '1s', services, events }), 1).run();
    const page = await openPage((await serveSimulation(simulation)).url);
    const getServiceNames = () => page.locator('tbody th').allInnerTexts();
    expect(await getServiceNames()).toHaveLength(50);
    expect((await getServiceNames())[0]).toBe('service-999');
    await page.getByRole('link', { name: 'Next' }).click();
    await page.getByText('Page 2 of 20').waitFor();
    await page.getByLabel('Find a service').fill('SERVICE-742');
    await page.keyboard.press('Enter');
    await page.waitForURL(/742/);
    expect(await getServiceNames()).toEqual(['service-742']);
  });
});
