import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { it } from 'node:test';
import { fileURLToPath } from 'node:url';
import {
  card,
  curlCommand,
  demo,
  emptyServer,
  follow,
  link,
  navigating,
  rowTitles,
  visit,
  withPage,
} from './harness.js';

async function assertRuns(page, query) {
  const { items } = await demo.get(`runs?limit=50&${query}`);
  assert.notEqual(items.length, 0);
  assert.deepEqual(
    await rowTitles(page),
    items.map(({ name }) => name),
  );
}

export function listTests() {
  it('filters, searches and sorts, and keeps it all in the URL', () =>
    withPage(`${demo.url}#/runs`, async (page) => {
      await follow(page, link(page, /^Aborted \d/));
      await follow(page, link(page, /^Errored \d/));
      await assertRuns(page, 'status=errored');
      await navigating(page, () =>
        page.getByLabel('Cluster', { exact: true }).selectOption('synthetic-prod'),
      );
      await page.locator('h1').press('/');
      await navigating(page, () => page.keyboard.insertText('ranker'));
      await follow(page, link(page, 'Duration'));
      const query = 'status=errored&cluster=synthetic-prod&q=ranker&sort=-duration_s';
      assert.equal(new URL(page.url()).hash, `#/runs?${query}`);
      await assertRuns(page, query);

      await page.reload();
      await page.locator('table').waitFor();
      await assertRuns(page, query);
      await page.getByRole('searchbox').focus();
      await navigating(page, () => page.goBack());
      await navigating(page, () => page.goBack());
      await assertRuns(page, 'status=errored&cluster=synthetic-prod');
      assert.equal(await page.getByRole('searchbox').inputValue(), '');
    }));

  it('pages through every run once, and back', () =>
    withPage(`${demo.url}#/runs`, async (page) => {
      const pages = [await rowTitles(page)];
      while (await link(page, 'Next').getAttribute('href')) {
        await follow(page, link(page, 'Next'));
        pages.push(await rowTitles(page));
      }
      const { items } = await demo.get('runs?limit=1000&fields=name');
      assert.deepEqual(
        pages.flat(),
        items.map(({ name }) => name),
      );
      for (const isReloaded of [false, true]) {
        if (isReloaded) await page.reload();
        pages.pop();
        await follow(page, link(page, 'Previous'));
        assert.deepEqual(await rowTitles(page), pages.at(-1));
        const [last, position] = [50 * pages.length, await page.locator('.position').innerText()];
        assert.equal(position, `${last - 49}–${last} of ${items.length}`);
      }
    }));

  it('sorts ranks as numbers', async () => {
    const { id } = await demo.first('runs?name=reward-model-large-4');
    await withPage(`${demo.url}#/workers?run_id=${id}&limit=12`, async (page) => {
      assert.deepEqual((await rowTitles(page)).slice(9), ['Rank 9', 'Rank 10', 'Rank 11']);
    });
  });

  it('comes back to where the list was scrolled', () =>
    withPage(`${demo.url}#/runs`, async (page) => {
      const last = page.locator('td.title a').last();
      await last.scrollIntoViewIfNeeded();
      const top = await page.evaluate(() => scrollY);
      assert.ok(top > 0);
      await follow(page, last);
      assert.equal(await page.evaluate(() => scrollY), 0);
      await navigating(page, () => page.goBack());
      assert.equal(await page.evaluate(() => scrollY), top);
    }));

  it('filters by the part of a bar that is chosen', () =>
    withPage(`${demo.url}#/actors?cluster=train-v2`, async (page) => {
      await follow(page, link(page, 'TrainController: 6 dead'));
      assert.deepEqual(await rowTitles(page), Array(6).fill('TrainController'));
      await visit(page, '#/jobs?q=nightly-etl');
      await follow(page, link(page, 'core: 1 succeeded'));
      assert.deepEqual(await rowTitles(page), ['nightly-etl']);
    }));

  it('offers a curl command that gives the same rows', () =>
    withPage(`${demo.url}#/runs?status!=finished&name!=it's $HOME`, async (page) => {
      const command = await curlCommand(card(page, 'List'));
      const { items } = JSON.parse(execFileSync('sh', ['-c', `${command} --silent`]));
      assert.notEqual(items.length, 0);
      assert.deepEqual(
        items.map(({ name }) => name),
        await rowTitles(page),
      );
    }));

  it('says what is wrong with an address, and offers a way on', () =>
    withPage(
      `${demo.url}#/runs?colour=red`,
      async (page) => {
        assert.match(await page.locator('.interruption').innerText(), /not valid.*colour/s);
        await follow(page, link(page, 'Clear the filters'));
        await assertRuns(page, '');

        await visit(page, '#/jobs/nightly-etl');
        await follow(page, link(page, 'Choose one'));
        assert.deepEqual(await rowTitles(page), Array(3).fill('nightly-etl'));

        for (const fragment of ['#/runs/100%', '#/constructor']) {
          await visit(page, fragment);
          assert.equal(await page.locator('h1').innerText(), 'Not found');
        }
        await visit(page, '#/runs?q=no-such-run');
        await page.getByText('No runs match').waitFor();
      },
      { expected: /status of 40[049]/ },
    ));

  it("shows the health of a cluster's feed", async (test) => {
    const recording = new URL('../fixtures/recordings/edge', import.meta.url);
    const server = await emptyServer(test, {
      options: ['--follow', `edge=${fileURLToPath(recording)}`],
    });
    await withPage(server.url, async (page) => {
      await card(page, 'Clusters')
        .getByRole('row', { name: /^edge.*Follow.*heard/ })
        .waitFor();
      await follow(page, link(card(page, 'Clusters'), 'edge'));
      assert.match(await card(page, 'Feeds').innerText(), /Follow\s+Active\s+follow .*edge/);
    });
  });

  it('links a cluster to the pages of Ray only if they are served', async (test) => {
    const { id } = await demo.get('clusters/core');
    await withPage(`${demo.url}#/clusters/${id}`, async (page) => {
      assert.equal(await link(page, 'Ray dashboard').count(), 0);
    });

    const anyPages = fileURLToPath(new URL('../../api/web', import.meta.url));
    const server = await emptyServer(test, { options: ['--ray-ui', anyPages] });
    await server.call('POST', 'runs', { name: 'a' });
    await withPage(`${server.url}#/clusters/default`, async (page) => {
      const address = await link(page, 'Ray dashboard').evaluate(({ href }) => href);
      assert.equal(address, `${server.url}clusters/default/`);
      assert.equal((await fetch(address)).status, 200);
    });
  });
}
