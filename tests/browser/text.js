import assert from 'node:assert/strict';
import { it } from 'node:test';
import {
  assertNoMarkup,
  card,
  demo,
  emptyServer,
  follow,
  link,
  pageOf,
  rowTitles,
  visit,
  withPage,
} from './harness.js';
import { MARKUP } from './seeds.js';

export function textTests() {
  it('shows the markup in a recorded traceback as text', async () => {
    const run = await demo.first('runs?name=gpt-errored');
    const [markup] = /<script>.*<\/script>/.exec(run.status_detail);
    await withPage(demo.url + pageOf('runs', run), async (page) => {
      assert.ok((await card(page, 'Failure').locator('pre').textContent()).includes(markup));
      assert.equal(await page.locator('main script').count(), 0);
    });
  });

  it('shows no recorded escape sequence raw', async () => {
    const { items } = await demo.get('tasks?status=failed&limit=1000');
    const task = items.find(({ error_message: text }) => text?.includes('\x1b[36m'));
    await withPage(demo.url + pageOf('tasks', task), async (page) => {
      const text = await card(page, 'Error message').innerText();
      assert.ok(text.includes(task.error_message.trim().split('\n').at(-1).slice(0, 10)));
      assert.ok(!text.includes('\x1b') && !text.includes('[36m'));
    });
  });

  it('keeps markup and URL syntax in names, ids and labels whole', async (test) => {
    const server = await emptyServer(test);
    const odd = 'a/b?c#d,e\\f%20 +é';
    const run = { id: odd, cluster: odd, name: MARKUP, labels: { team: odd } };
    await server.call('POST', 'runs', {
      ...run,
      status: 'ERRORED',
      status_detail: `ValueError: ${MARKUP}`,
    });
    await server.call('POST', 'runs', { name: 'other' });

    await withPage(server.url, async (page) => {
      await assertNoMarkup(page);
      await follow(page, link(card(page, 'Failed lately'), MARKUP));
      assert.equal(await page.locator('h1').innerText(), MARKUP);
      await assertNoMarkup(page);
      await follow(page, link(page, `team: ${odd}`));
      assert.deepEqual(await rowTitles(page), [MARKUP]);
      await follow(page, link(page.locator('table'), odd));
      await follow(page, link(page.locator('main'), 'Runs'));
      assert.deepEqual(await rowTitles(page), [MARKUP]);
      await visit(page, '#/failures?by=signature');
      await page.getByText(`ValueError: ${MARKUP}`).waitFor();
      await assertNoMarkup(page);
    });
  });
}
