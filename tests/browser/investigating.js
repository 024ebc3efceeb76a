import assert from 'node:assert/strict';
import { it } from 'node:test';
import {
  assertListed,
  card,
  demo,
  emptyServer,
  eventually,
  follow,
  link,
  navigating,
  rowTitles,
  visit,
  withPage,
} from './harness.js';
import { JOB, seedJob, taskEvent } from './seeds.js';
import { GPU_FAULT, MONDAY, seedRuns, TUESDAY } from './tangle.js';

const PHONE = { width: 390, height: 800 };
const HOUR_MS = 3_600_000;
const heading = (page) => page.locator('h1').innerText();

async function withRuns(test, fragment, use, settings) {
  const server = await emptyServer(test, { options: ['--price', 'GPU=2'] });
  await seedRuns(server);
  await withPage(server.url + fragment, (page) => use(page, server), settings);
}

async function find(page, text, title) {
  await page.getByRole('search').getByRole('textbox').fill(text);
  await page.keyboard.press('Enter');
  await page.getByRole('heading', { name: title, exact: true, level: 1 }).waitFor();
}

export function investigationTests() {
  it('opens with what needs someone, in order', () =>
    withPage(demo.url, async (page) => {
      await card(page, 'Stalled now').waitFor();
      await card(page, 'Hosts to drain').waitFor();
      const titles = await page.locator('#page > .card h2').allInnerTexts();
      assert.deepEqual(titles.filter((title) => title !== 'Failing now').slice(0, 3), [
        'Stalled now',
        'Failed lately',
        'Hosts to drain',
      ]);
    }));

  it('draws the overview without waiting for the hosts', () =>
    withPage(`${demo.url}#/find`, async (page) => {
      let hold;
      const asked = new Promise((resolve) => (hold = resolve));
      await page.route(/insights\/hosts/, (route) => hold(route), { times: 1 });
      await visit(page, '#/');
      await page.getByText('Looking for hosts').waitFor();
      await (await asked).continue();
      await card(page, 'Hosts to drain').waitFor();
    }));

  it('leads from the overview to a decisive line in two steps, and to the attempt', (test) =>
    withRuns(test, '', async (page) => {
      assert.match(await card(page, 'Failing now').innerText(), /1 failure.*long.*GPU fault/s);
      const blame = page.locator('.blame').first();
      assert.match(await blame.innerText(), /^Infrastructure\s+2 failures\s+59.8 .*cost 119.60/);
      await navigating(page, () => link(blame.locator('.group'), '2 failures').press('Enter'));
      await navigating(page, () => link(page, GPU_FAULT).first().press('Enter'));
      await page.locator('.log-row.chosen', { hasText: GPU_FAULT }).waitFor();

      await visit(page, '#/failures?days=7&by=blame');
      await follow(page, page.locator('.group a.failed').first());
      assert.match(await card(page, 'Failure').innerText(), /Attempt 3 of 4/);
    }));

  it('shows what failed since the last visit, until it is marked as seen', (test) =>
    withRuns(test, '', async (page) => {
      const counts = () => page.locator('.blame > .entry-head a').allInnerTexts();
      assert.deepEqual(await counts(), ['2 failures', '1 failure']);
      await page.reload();
      await eventually(counts, ['2 failures', '1 failure']);

      await page.evaluate(
        (time) => {
          localStorage.setItem(localStorage.key(0), `1 ${time}`);
        },
        Date.now() - 2 * HOUR_MS,
      );
      await page.reload();
      await eventually(counts, ['1 failure']);
      await page.getByRole('button', { name: 'Mark as seen' }).click();
      await page.getByText('Nothing has failed').waitFor();
    }));

  it('takes an id, a name, an address or an error to its place', (test) =>
    withRuns(test, '#/usage', async (page, server) => {
      await seedJob(server, [taskEvent(171, { node: 0, start: 1, end: 2 })]);
      await page.keyboard.press('/');
      assert.equal(await page.locator('.find input:focus').count(), 1);
      await find(page, '.', 'no-attempts');
      await find(page, JOB.id, JOB.id);
      await find(page, (await server.first('tasks?')).task_id.toUpperCase(), 'task_171');
      await find(page, 'no-attempts', 'no-attempts');
      await find(page, 'prod', 'Find “prod”');
      assert.equal((await rowTitles(card(page, 'Clusters'))).length, 2);
      await find(page, '10.0.0.1', 'Find “10.0.0.1”');
      assert.deepEqual(await rowTitles(card(page, 'Workers')), Array(4).fill('Rank 0'));
      await find(page, 'uncorrectable ecc', 'Find “uncorrectable ecc”');
      assert.deepEqual(await rowTitles(card(page, 'Attempts')), ['again', 'faulty']);
      await link(card(page, 'Lines of logs'), GPU_FAULT).waitFor();
      await find(page, 'no such %', 'Find “no such %”');
      await page.getByText('Nothing was found').waitFor();

      await visit(page, '#/workers?q=10.0.0.1');
      await assertListed(page, 4);
      await visit(page, '#/runs/long?q=10.0.0.1');
      assert.deepEqual(await rowTitles(card(page, 'Workers')), ['0']);
    }));

  it('tells clusters of one name apart on a phone, sorts by that, and renames', (test) =>
    withRuns(
      test,
      '#/runs?sort=cluster_name',
      async (page, server) => {
        const clusters = () => page.locator('.whereabouts:visible').allTextContents();
        const [monday, tuesday] = ['prod · 01-05 03:00:00', 'prod · 01-06 03:00:00'];
        assert.deepEqual(await clusters(), [monday, tuesday, tuesday]);
        await server.call('POST', `runs?cluster=${TUESDAY}&cluster_name=dev`, { name: 'new' });
        await eventually(clusters, ['dev', 'dev', 'dev', 'prod']);
        await visit(page, `#/clusters/${MONDAY}`);
        assert.equal(await heading(page), 'prod');
      },
      { viewport: PHONE },
    ));

  it('gives a bar to the tasks that failed, however few they are', async (test) => {
    const server = await emptyServer(test);
    const tasks = Array.from({ length: 9 }, (_, index) =>
      taskEvent(index + 1, { node: 0, start: 1, end: 2, error: index === 8 ? 'Error' : undefined }),
    );
    await seedJob(server, tasks);
    await withPage(`${server.url}#/jobs/${JOB.id}`, async (page) => {
      assert.equal(await card(page, 'Tasks').locator('.bar-name').first().innerText(), 'task_9');
      await follow(page, link(card(page, 'Tasks'), '9 tasks'));
      await assertListed(page, 9);
    });
  });
}
