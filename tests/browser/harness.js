// One browser and one server with the demo's history, which the tests share and do not change.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import { Server } from './server.js';

const PATIENCE_MS = 60_000;
// The whole browser would double the cost of each page, with a window around it.
const CHROMIUM = process.env.CHROMIUM ?? '/usr/bin/chromium-headless-shell';
const folder = process.env.DEMO_FOLDER;

const prices = await readFile(new URL('../../scripts/demo/prices', import.meta.url), 'utf8');

// A run stalls only while its feed is alive.
export const demo = new Server(join(folder, 'demo.db'), {
  options: [
    '--follow',
    `synthetic-prod=${join(folder, 'synthetic/synthetic-prod')}`,
    ...prices.trim().split('\n'),
  ],
});
let browser;

export async function start() {
  await demo.start();
  browser = await chromium.launch({ executablePath: CHROMIUM });
}

export async function stop() {
  await browser?.close();
  await demo.stop();
}

/** A server with an empty database, for this test alone. */
export async function emptyServer(test, settings) {
  const server = await new Server(join(folder, `${randomUUID()}.db`), settings).start();
  test.after(() => server.stop());
  return server;
}

/**
 * Opens a page in a fresh profile and gives it to `use`. Anything in its console is a failure,
 * unless it matches `expected`.
 */
export async function withPage(url, use, { expected, ...settings } = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...settings });
  context.setDefaultTimeout(PATIENCE_MS);
  const complaints = [];
  try {
    const page = await context.newPage();
    page.on('pageerror', (error) => complaints.push(error.stack));
    page.on(
      'console',
      (message) => expected?.test(message.text()) || complaints.push(message.text()),
    );
    await page.goto(url);
    await drawn(page);
    await use(page);
  } finally {
    await context.close();
    assert.deepEqual(complaints, []);
  }
}

function drawn(page) {
  return page.locator('#page:not([aria-busy]) h1').waitFor();
}

/** Does something that changes the URL, and waits for its page. */
export async function navigating(page, action) {
  await page.evaluate(() => {
    window.navigated = new Promise((resolve) =>
      addEventListener('hashchange', () => resolve(), { once: true }),
    );
  });
  await action();
  await page.evaluate(() => window.navigated);
  await drawn(page);
}

export function follow(page, link) {
  return navigating(page, () => link.click());
}

export function visit(page, fragment) {
  return navigating(page, () => page.evaluate((hash) => (location.hash = hash), fragment));
}

export function pageOf(kind, { id, cluster }) {
  return `#/${kind}/${encodeURIComponent(id)}?cluster=${encodeURIComponent(cluster)}`;
}

export function link(within, name) {
  return within.getByRole('link', { name, exact: typeof name === 'string' });
}

export function card(page, name) {
  return page.getByRole('region', { name, exact: true });
}

/** The text of each row's own link. */
export function rowTitles(within) {
  return within.locator('td.title a').allTextContents();
}

/** For a page that shows `MARKUP`. */
export async function assertNoMarkup(page) {
  assert.equal(await page.locator('main :is(img, b)').count(), 0);
}

/** That the list on show has so many rows, on all its pages. */
export async function assertListed(page, count) {
  assert.match(await page.locator('.position').innerText(), new RegExp(` of ${count}$`));
}

/** Follows a link that holds a count, to a list of as many rows, and comes back. */
export async function assertCountOpens(page, countLink) {
  const [count] = /\d[\d,]*/.exec(await countLink.innerText());
  await follow(page, countLink);
  await assertListed(page, count);
  await navigating(page, () => page.goBack());
}

export async function eventually(read, expected) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return assert.deepEqual(await read(), expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await setTimeout(50);
    }
  }
}

export function exported(page, format) {
  return downloaded(page, page.getByRole('button', { name: `Export as ${format}` }));
}

export async function downloaded(page, button) {
  const [download] = await Promise.all([page.waitForEvent('download'), button.click()]);
  return { name: download.suggestedFilename(), bytes: await readFile(await download.path()) };
}

export async function curlCommand(within) {
  await within.locator('summary', { hasText: 'curl' }).click();
  return within.locator('.popover[open] pre').innerText();
}
