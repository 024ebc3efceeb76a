import assert from 'node:assert/strict';
import { it } from 'node:test';
import { enterToken, env, TOKEN } from './access.js';
import {
  assertCountOpens,
  assertNoMarkup,
  downloaded,
  emptyServer,
  eventually,
  follow,
  link,
  withPage,
} from './harness.js';
import { MARKUP } from './seeds.js';

const JANUARY = '#/usage?month=2026-01';

/** Three runs of two hours on two GPUs. One failed, and one is of another month. */
async function seed(server) {
  for (const [cluster, status, date] of [
    ['a', 'FINISHED', '2026-01-10'],
    ['b', 'ERRORED', '2026-01-31'],
    ['a', 'FINISHED', '2026-02-01'],
  ]) {
    const life = { status, start_time: `${date}T10:00:00Z`, end_time: `${date}T12:00:00Z` };
    const run = { id: date, cluster, labels: { project: MARKUP } };
    await server.call('POST', 'runs', { ...run, ...life });
    await server.call('POST', `runs/${date}/attempts`, { ...life, resources: [{ GPU: 2 }] });
  }
  await server.call('PATCH', 'clusters/b', { team: 'vision' });
}

/** The group, its runs, its cost and its waste. */
function rows(page) {
  return page
    .locator('tbody tr')
    .evaluateAll((all) => all.map(({ cells }) => [0, 2, 3, 4].map((i) => cells[i].textContent)));
}

export function usageTests() {
  it('splits a month’s cost and waste in each way, and saves it with a token', async (test) => {
    const server = await emptyServer(test, { env, options: ['--price', 'GPU=2.5'] });
    await seed(server);
    const [fine, failed] = [
      ['1', '10.00', '0.00'],
      ['1', '10.00', '10.00'],
    ];
    const use = async (page) => {
      await enterToken(page, TOKEN);
      for (const [grouping, ...expected] of [
        ['Label', [MARKUP, '2', '20.00', '10.00']],
        ['Cluster', ['a', ...fine], ['b', ...failed]],
        ['Day', ['2026-01-10', ...fine], ['2026-01-31', ...failed]],
        ['Team', ['None', ...fine], ['vision', ...failed]],
      ]) {
        await follow(page, link(page.locator('.segments'), grouping));
        await eventually(() => rows(page), expected);
        await assertNoMarkup(page);
        await assertCountOpens(page, page.locator('td.number a').first());
      }
      const { name, bytes } = await downloaded(page, page.getByLabel('Download as CSV'));
      assert.equal(name, 'usage-by-team-2026-01-01-to-2026-01-31.csv');
      assert.match(`${bytes}`, /^team,total,cost,wasted_cost.*^vision,1,10,10,/ms);
    };
    await withPage(server.url + JANUARY, use, { expected: /status of 401/ });
  });

  it('gives hours where there is no price', async (test) => {
    const server = await emptyServer(test);
    await seed(server);
    await withPage(server.url + JANUARY, async (page) => {
      assert.match(await page.locator('thead').innerText(), /GPU-hours\s+In failed attempts/);
      assert.deepEqual((await rows(page))[1], ['vision', '1', '4', '4']);
    });
  });
}
