import assert from 'node:assert/strict';
import { it } from 'node:test';
import {
  card,
  demo,
  downloaded,
  emptyServer,
  eventually,
  follow,
  link,
  navigating,
  pageOf,
  rowTitles,
  visit,
  withPage,
} from './harness.js';

const ODD_NAME = '<b>a,b\\c</b>';

const plot = (page, name) => page.getByRole('slider', { name: `Values of ${name}`, exact: true });
const reading = (page, name) => plot(page, name).getAttribute('aria-valuetext');
const press = (page, name) => navigating(page, () => page.getByRole('button', { name }).click());
const cells = (within) =>
  within
    .locator('tbody tr')
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));

/** Holds the edges of some elements to their places on an axis from `from` to `to`. */
async function assertPlaced(elements, ranges, axis, [from, to]) {
  const boxes = await elements.evaluateAll((all) =>
    all.map((element) => element.getBoundingClientRect().toJSON()),
  );
  assert.equal(boxes.length, ranges.length);
  for (const [index, range] of ranges.entries()) {
    const [left, right] = range.map((x) => axis.x + (axis.width * (x - from)) / (to - from));
    assert.ok(Math.abs(boxes[index].left - left) < 2.5, `${boxes[index].left} for ${left}`);
    assert.ok(Math.abs(boxes[index].right - right) < 2.5, `${boxes[index].right} for ${right}`);
  }
}

export function curveTests() {
  it('shades what each failure cost, under its attempt, by time and by step', async () => {
    const { id } = await demo.first('runs?name=llm-70b-pretrain-7');
    const run = await demo.get(`runs/${id}`);
    const { items: series } = await demo.get(`series?run_id=${id}&name=loss&points=all`);
    const { items: saved } = await demo.get(`checkpoints?run_id=${id}&sort=step`);
    const times = (span) => [span.start_time, span.end_time].map(Date.parse);
    const steps = run.attempts.map((attempt) =>
      series.find((each) => each.attempt_id === attempt.id).points.map(({ step }) => step),
    );
    const lostSteps = run.attempts.map((attempt, index) => [
      saved.findLast((each) => each.attempt_id === attempt.id).step,
      steps[index].at(-1),
    ]);

    await withPage(demo.url + pageOf('runs', run), async (page) => {
      const loss = page.getByRole('group', { name: 'loss', exact: true });
      const axis = await page.locator('.axis').boundingBox();
      for (const within of [loss, page.locator('a.lane')]) {
        await assertPlaced(within.locator('.lost'), run.losses.map(times), axis, times(run));
        await assertPlaced(within.locator('.stalled'), run.stalls.map(times), axis, times(run));
        assert.equal(await within.locator('.checkpoint').count(), saved.length);
      }
      assert.deepEqual([run.losses.length, run.stalls.length], [3, 1]);
      assert.ok((await card(page, 'Last checkpoint').innerText()).includes(saved.at(-1).path));

      await follow(page, link(page, 'Step'));
      const whole = [steps[0][0], steps[2].at(-1)];
      await assertPlaced(loss.locator('.lost'), lostSteps, axis, whole);
      const drawn = steps.map((each) => [each[0], each.at(-1)]);
      await assertPlaced(loss.locator('path.line'), drawn, axis, whole);
      const redone = (lostSteps[0][0] + lostSteps[0][1]) / 2;
      const x = (axis.width * (redone - whole[0])) / (whole[1] - whole[0]);
      await plot(page, 'loss').hover({ position: { x, y: 20 } });
      assert.match(await loss.locator('.readings').innerText(), /Attempt 1.*Attempt 2.*Lost/s);
    });
  });

  it('reads, zooms and tabulates a long curve among many, and keeps up', async (test) => {
    const server = await emptyServer(test);
    await server.call('POST', 'runs', { id: 'r' });
    const report = (body) => server.call('POST', 'runs/r/metrics', body);
    const many = Array.from({ length: 300 }, (_, index) => [`layer${index}`, index]);
    await report({ step: 0, metrics: { ...Object.fromEntries(many), [ODD_NAME]: 1 } });
    const value = (step) => (step === 777 ? 'NaN' : step);
    await report(
      Array.from({ length: 20_001 }, (_, step) => ({ step, metrics: { loss: value(step) } })),
    );

    await withPage(
      `${server.url}#/runs/r?x=step`,
      async (page) => {
        const loss = page.getByRole('group', { name: 'loss', exact: true });
        assert.equal(await page.locator('.curves').count(), 3);
        assert.equal(await loss.locator('.non-finite').innerText(), 'reached NaN');
        assert.equal(await plot(page, ODD_NAME).count(), 1);
        await follow(page, link(page, 'Hide layer0'));
        await navigating(page, () => page.getByLabel('Add a metric').selectOption('layer299'));
        assert.deepEqual(await page.locator('h3').allTextContents(), [
          'loss',
          ODD_NAME,
          'layer299',
        ]);

        await report({ step: 20_001, metrics: { loss: 0.5 } });
        await eventually(() => loss.locator('.last-value').innerText(), '0.5');

        await plot(page, 'loss').scrollIntoViewIfNeeded();
        const box = await plot(page, 'loss').boundingBox();
        await page.mouse.move(box.x + 0.03 * box.width, box.y + 20);
        await page.mouse.down();
        await page.mouse.move(box.x + 0.05 * box.width, box.y + 20);
        await navigating(page, () => page.mouse.up());
        const [from, to] = /zoom=(\d+),(\d+)/.exec(page.url()).slice(1).map(Number);
        assert.ok(Math.abs(from - 600) < 30 && Math.abs(to - 1000) < 30, page.url());
        for (const key of ['Home', 'ArrowRight']) await plot(page, 'loss').press(key);
        assert.equal(await reading(page, 'loss'), `Run, step ${from + 1}: ${from + 1}`);

        await visit(page, '#/runs/r?x=step&metric=loss&zoom=776,778');
        await follow(page, link(page, 'Table'));
        assert.deepEqual(
          (await cells(card(page, 'Timeline'))).map((row) => [row[0], row[3]]),
          [
            ['778', '778'],
            ['777', 'NaN'],
            ['776', '776'],
          ],
        );
        const { bytes } = await downloaded(page, page.getByRole('button', { name: /CSV/ }));
        assert.equal(`${bytes}`.trim().split('\n').length, 1 + 20_002);

        await follow(page, link(page, 'Table'));
        await press(page, 'Show all');
        await follow(page, link(page, 'Log scale'));
        assert.match(await loss.innerText(), /1 point ≤ 0 not drawn.*\b10\s+100\s+1,000/s);
        await plot(page, 'loss').tap({ position: { x: 0.9 * box.width, y: 20 } });
        const touched = await reading(page, 'loss');
        assert.match(touched, /step 1(79|80)\d\d/);
        await press(page, 'Zoom in');
        assert.match(page.url(), /zoom=(89|90)\d\d,(189|190)\d\d/);
      },
      { hasTouch: true },
    );
  });

  it('sorts runs by a metric, and compares those that are ticked', () =>
    withPage(`${demo.url}#/runs?q=sft-lr`, async (page) => {
      await navigating(page, () => page.getByLabel('Add a metric').selectOption('loss'));
      await follow(page, link(page, 'loss'));
      const { items } = await demo.get('runs?q=sft-lr&sort=metric.loss');
      assert.deepEqual(
        await rowTitles(page),
        items.map(({ name }) => name),
      );
      assert.equal(await page.locator('td.metric').last().innerText(), 'NaN');

      const names = ['sft-lr-3e-4', 'sft-lr-6e-4'];
      for (const name of names)
        await navigating(page, () => page.getByLabel(`Compare ${name}`).press('Space'));
      await follow(page, link(page, 'Compare'));
      assert.deepEqual(await rowTitles(page), names);
      assert.deepEqual(await cells(card(page, 'Settings and versions')), [
        ['config.learning_rate', '0.0003', '0.0006'],
        ['framework_versions.torch', '2.5.1', '2.6.0'],
      ]);
      await plot(page, 'loss').focus();
      assert.match(
        await reading(page, 'loss'),
        /^sft-lr-3e-4, step (\d+): .*sft-lr-6e-4, step \1:/,
      );

      await visit(page, `#/compare?runs=${items[0].id},gone&x=time`);
      assert.equal(await page.locator('.notice').innerText(), 'There is no run gone.');
      assert.equal(await page.locator('.tick').last().innerText(), '1h 30m');
    }));

  it('says that a run has stalled, and leads to the rank that went quiet first', () =>
    withPage(`${demo.url}#/runs?status=running`, async (page) => {
      await follow(page, link(page, /^Stalled \d/));
      assert.ok((await rowTitles(page)).includes('reward-model-large-4'));
      assert.deepEqual(
        new Set(await page.locator('td .status').allInnerTexts()),
        new Set(['Stalled']),
      );
      await visit(page, '#/');
      await follow(page, link(card(page, 'Stalled now'), 'reward-model-large-4'));
      assert.equal(await page.locator('.page-title .status').innerText(), 'Stalled');
      const first = card(page, 'Stall').getByRole('link').first();
      const rank = (await first.innerText()).toLowerCase();
      await follow(page, first);
      await page.locator('.log-row', { hasText: rank }).first().waitFor();
      assert.equal(await page.getByText('reducing the gradients').count(), 0);
    }));
}
