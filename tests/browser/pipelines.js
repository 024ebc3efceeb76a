import assert from 'node:assert/strict';
import { it } from 'node:test';
import { junctionsOf } from '../../api/web/model/pipeline.js';
import {
  assertCountOpens,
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
import {
  datasetEvent,
  figuresEvent,
  JOB,
  MARKUP,
  schemaEvent,
  seedJob,
  taskEvent,
} from './seeds.js';

const operator = (page, name) => page.locator('.operator', { has: link(page, name) });
const heading = (page) => page.locator('h1').innerText();

export function pipelineTests() {
  it('gives each branch of a graph a track until its last reader', () => {
    const inputs = { a: [], b: [], union: ['a', 'b'], c: ['b'], zip: ['union', 'c'], polled: null };
    assert.deepEqual(junctionsOf(Object.entries(inputs).map(([id, inputs]) => ({ id, inputs }))), [
      { track: 0, inputs: [], passing: [], hasOutput: true },
      { track: 1, inputs: [], passing: [0], hasOutput: true },
      { track: 0, inputs: [0, 1], passing: [1], hasOutput: true },
      { track: 1, inputs: [1], passing: [0], hasOutput: true },
      { track: 0, inputs: [0, 1], passing: [], hasOutput: false },
      { track: 0, inputs: [], passing: [], hasOutput: false },
    ]);
  });

  it('shows which operator failed and which took the time, and links them all up', () =>
    withPage(`${demo.url}#/jobs/etl?cluster=torch`, async (page) => {
      const parse = 'ReadRange->Map(parse)';
      assert.match(
        await page.locator('.culprit').innerText(),
        /parse.*Failed.*ValueError: row 617 has no label/s,
      );
      const shuffle = operator(page, /RandomShuffle/);
      assert.match(await shuffle.innerText(), /Took longest.*5\.1s elapsed.*square: int64/s);
      assert.match(await operator(page, /^Filter/).innerText(), /770ms in tasks/);
      await assertCountOpens(page, link(operator(page, parse), '4 tasks'));

      await follow(page, link(card(page, 'Failure'), 'labels_8_0'));
      await follow(page, link(operator(page, parse), '1 failed'));
      await follow(page, link(page.locator('table'), '_map_task'));
      await follow(page, link(card(page, 'Details'), parse));
      assert.equal(await heading(page), parse);
      assert.match(await page.locator('.operator[aria-current]').innerText(), /row 617/);

      await visit(page, pageOf('runs', await demo.first('runs?name=resnet-finished')));
      assert.deepEqual(await rowTitles(card(page, 'Input datasets')), ['train_2_0']);
      await follow(page, link(card(page, 'Input datasets'), 'See all'));
      assert.deepEqual(await rowTitles(page), ['train_2_0']);
    }));

  it('draws the failed and the newest of many, with their text as text', async (test) => {
    const server = await emptyServer(test);
    const stages = [['Input'], [MARKUP, 0], ['Input'], ['Pool', 2], ['Zip', 1, 3]];
    await seedJob(server, [
      datasetEvent('mix_1_0', 0, stages, 1),
      figuresEvent('mix_1_0.3', { total_rows: 1500, progress: 3, total: 4, spilled_bytes: 2048 }),
      schemaEvent('mix_1_0.1', { [MARKUP]: MARKUP }),
      taskEvent(1, {
        node: 0,
        start: 1,
        end: 2,
        operator: 'mix_1_0.1',
        error: `ValueError: ${MARKUP}`,
      }),
      taskEvent(2, { node: 0, start: 1, end: 2, operator: 'mix_1_0.3', actor: 1 }),
      taskEvent(3, { node: 0, start: 2, end: 6, actor: 1 }),
      ...[1, 2, 3, 4].map((epoch) => datasetEvent(`train_2_${epoch}`, 10 * epoch, [['Input']])),
    ]);
    await withPage(server.url + pageOf('jobs', JOB), async (page) => {
      const pipelines = card(page, 'Pipelines');
      assert.deepEqual(await pipelines.locator('h3').allInnerTexts(), [
        'mix_1_0',
        'train_2_4',
        'train_2_3',
      ]);
      await page.locator('.culprit').getByText(`ValueError: ${MARKUP}`).waitFor();
      await page.getByText(`Reads ${MARKUP} and Pool`).waitFor({ state: 'attached' });
      await page.getByText(`${MARKUP}: ${MARKUP}`).waitFor();
      await assertNoMarkup(page);
      assert.match(
        await operator(page, 'Pool').innerText(),
        /1,500 rows.3 of 4 blocks.2 KiB spilled/s,
      );
      assert.match(await operator(page, 'Pool').innerText(), /5s in tasks.*2 tasks/s);
      await assertCountOpens(page, link(operator(page, 'Pool'), '2 tasks'));
      await assertCountOpens(page, link(pipelines, '5 datasets'));
    });
  });
}
