import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { it } from 'node:test';
import {
  card,
  curlCommand,
  emptyServer,
  eventually,
  exported,
  follow,
  link,
  rowTitles,
  withPage,
} from './harness.js';

export const TOKEN = 'read-0123456789abcdef0123456789abcdef';
export const env = { RUNLEDGER_READ_TOKEN: TOKEN, RUNLEDGER_WRITE_TOKEN: `write-${TOKEN}` };

export async function enterToken(page, token) {
  await page.getByLabel('Access token').fill(token);
  await page.getByRole('button', { name: 'Continue' }).click();
}

/** From the list of runs: a live update, and a download. */
async function assertWorks(page, server) {
  await page.getByText('Live', { exact: true }).waitFor();
  await server.call('POST', 'runs', { name: 'fresh' });
  await eventually(() => rowTitles(page), ['fresh']);
  await follow(page, link(page, 'fresh'));
  assert.match(`${(await exported(page, 'JSON')).bytes}`, /"name":"fresh"/);
}

export function accessTests() {
  it('asks for a token, sends it only as a header, and forgets it', async (test) => {
    const server = await emptyServer(test, { env });
    await withPage(
      `${server.url}#/runs`,
      async (page) => {
        const urls = [];
        page.on('request', (request) => urls.push(request.url()));
        await enterToken(page, 'wrong');
        await page.getByText('The server refused that token.').waitFor();
        await enterToken(page, TOKEN);
        await assertWorks(page, server);

        await page.reload();
        const command = await curlCommand(page.locator('.page-header'));
        const shell = { env: { ...process.env, RUNLEDGER_READ_TOKEN: TOKEN } };
        assert.equal(
          JSON.parse(execFileSync('sh', ['-c', `${command} --silent`], shell)).name,
          'fresh',
        );
        assert.ok(![command, await page.content(), ...urls].join().includes(TOKEN));

        await page.getByRole('button', { name: 'Change token' }).click();
        await page.getByLabel('Access token').waitFor();
      },
      { expected: /status of 401/ },
    );
  });

  it('works under a base path', async (test) => {
    const server = await emptyServer(test, { basePath: '/tools/ledger' });
    await withPage(`${server.url.slice(0, -1)}#/runs`, async (page) => {
      assert.ok((await curlCommand(card(page, 'List'))).includes(`${server.url}api/v1/runs?`));
      await page.keyboard.press('Escape');
      await assertWorks(page, server);
    });
  });
}
