import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { it } from 'node:test';
import { enterToken, env } from './access.js';
import {
  assertNoMarkup,
  card,
  emptyServer,
  eventually,
  follow,
  link,
  rowTitles,
  visit,
  withPage,
} from './harness.js';
import { MARKUP } from './seeds.js';

const button = (page, name) => page.getByRole('button', { name });
const identity = (page) => page.locator('.identity > *').allTextContents();
const secretOn = (page) => page.locator('.secret pre').innerText();

async function statusWith(server, token) {
  const headers = { Authorization: `Bearer ${token}` };
  return (await fetch(`${server.url}api/v1/runs`, { headers })).status;
}

/** Answers the first delivery with 200, and the others with 500. */
async function receiver(test) {
  let count = 0;
  const server = createServer((_, reply) => reply.writeHead(count++ ? 500 : 200).end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  test.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

export function adminTests() {
  it('warns of the first token, shows each secret once, and revokes', async (test) => {
    const server = await emptyServer(test);
    const use = async (page) => {
      assert.deepEqual(await identity(page), ['Anyone', 'This server has no tokens']);
      await page.getByText('Once it has one, every request needs one').waitFor();
      await page.getByLabel('Name', { exact: true }).fill('first');
      assert.equal(await page.locator('form.entry:invalid').count(), 1);
      await page.getByLabel('Require a token from now on').check();
      await button(page, 'Make token').click();
      assert.equal(await statusWith(server, await secretOn(page)), 200);
      assert.deepEqual(await identity(page), ['first', 'admin, every team']);

      await page.getByLabel('Name', { exact: true }).fill(MARKUP);
      await page.getByLabel('Team').fill('vision');
      await page.getByLabel('Expires').selectOption('30d');
      await button(page, 'Make token').click();
      await page.getByText(`This is the token “${MARKUP}”`).waitFor();
      const secret = await secretOn(page);
      assert.equal(await statusWith(server, secret), 200);
      await page.getByRole('row', { name: /read vision first/ }).waitFor();
      await assertNoMarkup(page);
      await visit(page, '#/runs');
      await visit(page, '#/tokens');
      assert.ok(!(await page.content()).includes(secret));

      await page.getByLabel('Name', { exact: true }).fill('half typed');
      page.once('dialog', (dialog) => dialog.accept());
      await button(page, `Revoke ${MARKUP}`).click();
      await eventually(() => page.locator('td.title').allTextContents(), ['firstyours']);
      assert.equal(await statusWith(server, secret), 401);
      assert.equal(await page.getByLabel('Name', { exact: true }).inputValue(), 'half typed');
    };
    await withPage(`${server.url}#/tokens`, use, { expected: /status of 401|net::ERR_/ });
  });

  it('gives a cluster to a team, and tells each role what it may not do', async (test) => {
    const server = await emptyServer(test, { env });
    const tokenOf = async (role) =>
      (await server.call('POST', 'tokens', { name: role, role, team: 'vision' })).token;
    await server.call('POST', 'runs?cluster=c', { name: 'theirs' });
    await server.call('POST', 'runs?cluster=other', { name: 'hidden' });
    const use = async (page) => {
      await enterToken(page, env.RUNLEDGER_WRITE_TOKEN);
      await page.getByLabel('Give it to').fill('vision');
      await button(page, 'Move cluster').click();
      await page.getByText('It belongs to vision.').waitFor();
      await follow(page, link(page.locator('nav'), 'Clusters'));
      await page.getByRole('row', { name: /^c .*vision/ }).waitFor();

      await button(page, 'Change token').click();
      await enterToken(page, await tokenOf('ingest'));
      await page.getByRole('heading', { name: 'This token cannot read' }).waitFor();
      await button(page, 'Use another token').click();
      await enterToken(page, await tokenOf('read'));
      await eventually(() => rowTitles(page), ['c']);
      assert.deepEqual(await identity(page), ['read', 'read, vision']);
      assert.equal(await link(page, 'Tokens').count(), 0);
      await visit(page, '#/webhooks');
      assert.equal(await page.locator('h1').innerText(), 'This page is for admins');
    };
    await withPage(`${server.url}#/clusters/c`, use, { expected: /status of 401/ });
  });

  it('makes, tests and deletes a webhook, and shows its deliveries', async (test) => {
    const server = await emptyServer(test, { options: ['--webhook-allow', '127.0.0.1'] });
    const url = await receiver(test);
    const use = async (page) => {
      await page.getByLabel('URL').fill(url);
      await page.getByLabel('Filter').fill('colour=red');
      await button(page, 'Make webhook').click();
      await card(page, 'New webhook')
        .getByText(/filter: .*colour/)
        .waitFor();
      await page.getByLabel('Filter').fill(`name=${encodeURIComponent(MARKUP)}`);
      await page.getByLabel('A run stalls').uncheck();
      await button(page, 'Make webhook').click();
      assert.match(await secretOn(page), /^whsec_/);
      assert.deepEqual((await server.get('webhooks')).items[0].events, ['run.failed']);

      await button(page, 'Send a test').click();
      await page.getByRole('row', { name: /Delivered.*200/ }).waitFor();
      await server.call('POST', 'runs', { name: MARKUP, status: 'ERRORED' });
      await page.getByRole('row', { name: /run\.failed Pending.*500.*again at/ }).waitFor();
      await assertNoMarkup(page);

      page.once('dialog', (dialog) => dialog.accept());
      await button(page, 'Delete').click();
      await page.locator('.webhook').waitFor({ state: 'detached' });
      assert.deepEqual((await server.get('webhooks')).items, []);
    };
    await withPage(`${server.url}#/webhooks`, use, { expected: /status of 400/ });
  });
}
