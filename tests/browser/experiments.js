import assert from 'node:assert/strict';
import { it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { settingAxis } from '../../api/web/model/setting-axis.js';
import {
  assertCountOpens,
  assertNoMarkup,
  card,
  demo,
  emptyServer,
  follow,
  link,
  navigating,
  rowTitles,
  visit,
  withPage,
} from './harness.js';
import { importFolder, MARKUP, seedSweep } from './seeds.js';

const ranked = (page) => rowTitles(card(page, 'Ranking'));
const lines = (page) => card(page, 'Curves').locator('path.line').count();
const plotNames = (page) => page.locator('.scatter-name strong').allInnerTexts();

export function experimentTests() {
  it('chooses an axis that suits the values of a setting', () => {
    const labels = (values) => settingAxis(values).ticks.map(({ label }) => label);
    assert.equal(settingAxis([1e-4, 1e-3, 1e-2]).isLog, true);
    assert.equal(settingAxis([0.001, 0.2, 0.3, 0.5]).isLog, false);
    assert.deepEqual(settingAxis([1, null]).shares, [0.5, NaN]);
    assert.deepEqual(labels(['sgd', [1, 2], true, 'sgd']), ['[1,2]', 'sgd', 'true']);
    assert.deepEqual(labels([...'hgfedcba']), [...'defgh', '3 others']);
  });

  it('leads from a job to its experiment, to a failed trial, and back to the job', () =>
    withPage(`${demo.url}#/jobs/lr-sweep?cluster=torch`, async (page) => {
      await follow(page, link(card(page, 'Trials'), 'Experiment lr-sweep'));
      assert.equal(await lines(page), 3);
      assert.deepEqual(await plotNames(page), ['lr']);
      await follow(page, link(page, '2a23b_00002'));
      assert.match(await card(page, 'Failure').innerText(), /Diverged.*loss is nan.*ImplicitFunc/s);
      assert.equal(await lines(page), 1);
      await follow(page, link(page, 'Job'));
      assert.equal(await page.locator('h1').innerText(), 'lr-sweep');
      await card(page, 'Trials').waitFor();
    }));

  it('ranks either way with no value last, and lists trials that have no status', async (test) => {
    const server = await emptyServer(test);
    for (const name of ['best-trial', 'no-snapshot'])
      importFolder(server, fileURLToPath(new URL(`../fixtures/tune/${name}`, import.meta.url)));
    const [low, high] = [
      ['2a8d5_00002', '91d3a_00000'],
      ['2a8d5_00004', '91d3a_00001'],
    ];
    await withPage(`${server.url}#/trials`, async (page) => {
      await follow(page, link(page.locator('table'), 'lr_search').first());
      assert.deepEqual((await ranked(page)).slice(0, 2), low);
      await follow(page, link(page, 'Highest'));
      assert.deepEqual((await ranked(page)).slice(0, 2), high);
      assert.deepEqual((await ranked(page)).slice(-2).sort(), ['2a8d5_00001', '2a8d5_00003']);
      await page.getByText('drawn for 5 of 7 trials').waitFor();
      await assertCountOpens(page, link(page, 'Unknown 2'));
      await follow(page, link(page, '91d3a_00000'));
      await page.getByText('Its status is unknown').waitFor();
    });
  });

  it('has every trial of a large sweep, with its text as text', async (test) => {
    const server = await emptyServer(test);
    const [count, name, key] = [1100, 'a,b?<b>', `${MARKUP},`];
    const id = (number) => `t_${`${number}`.padStart(5, '0')}`;
    const trials = Array.from({ length: count }, (_, number) => ({
      id: id(number),
      config: { fixed: 1, model: { depth: number }, [key]: number < count / 2 ? MARKUP : 'late' },
      result: { loss: number, eval: { '<b>top,1': number } },
    }));
    seedSweep(server, name, trials);
    await withPage(`${server.url}#/experiments/${encodeURIComponent(name)}`, async (page) => {
      assert.equal(await page.locator('h1').innerText(), name);
      assert.deepEqual(await plotNames(page), [key, 'model.depth']);
      await follow(page, link(card(page, 'Ranking'), 'Next'));
      assert.equal((await ranked(page))[0], id(10));
      await navigating(page, () => page.getByLabel('Rank by').selectOption('eval/<b>top,1'));
      assert.equal((await ranked(page))[0], id(count - 1));
      await assertNoMarkup(page);

      const plot = page.locator('.scatter').last();
      const paths = await plot
        .locator('path')
        .evaluateAll((all) => all.map((path) => path.getAttribute('d')));
      assert.equal(paths.join().match(/M/g).length, count);
      await plot.locator('.dot-layer').hover();
      const pointed = await plot.locator('.readings strong').innerText();
      await follow(page, plot.locator('.dot-layer'));
      assert.equal(await page.locator('h1').innerText(), pointed);
      await assertNoMarkup(page);

      await visit(page, '#/experiments/none');
      assert.equal(await page.locator('h1').innerText(), 'Not found');
    });
  });
}
