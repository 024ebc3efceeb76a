import assert from 'node:assert/strict';
import { it } from 'node:test';
import { enterToken, env, TOKEN } from './access.js';
import {
  assertCountOpens,
  assertListed,
  card,
  demo,
  downloaded,
  emptyServer,
  follow,
  link,
  navigating,
  pageOf,
  rowTitles,
  withPage,
} from './harness.js';
import { JOB, seedJob, taskEvent } from './seeds.js';

const activity = (page) => card(page, 'Tasks over time');
const lane = (page, name) => activity(page).getByRole('group', { name, exact: true });

/** Opens the bucket at a slider's cursor, and finds as many tasks as it said. */
async function assertBucketOpens(page, slider, open) {
  const [, count] = /(\d+) tasks?\./.exec(await slider.getAttribute('aria-valuetext'));
  await navigating(page, open);
  await assertListed(page, count);
  await navigating(page, () => page.goBack());
}

export function activityTests() {
  it('leads from the mark of a failure to the task and its log', () =>
    withPage(`${demo.url}#/jobs/etl?cluster=torch`, async (page) => {
      await assertCountOpens(page, link(lane(page, 'No known node'), /tasks$/));
      await follow(page, link(lane(page, '127.0.0.1'), /^1 failed at/));
      assert.deepEqual(await rowTitles(page), ['_map_task']);
      await follow(page, link(page.locator('table'), '_map_task'));
      await follow(page, link(page.locator('.tabs'), 'Logs'));
      await card(page, 'Logs').waitFor();
    }));

  it('zooms, opens a bucket by key or mouse, and saves a trace with a token', async (test) => {
    const server = await emptyServer(test, { env });
    // Each starts and ends on a whole second, as buckets do in the zoom below.
    const tasks = Array.from({ length: 140 }, (_, index) =>
      taskEvent(index + 1, {
        node: index % 14,
        start: 4 * index,
        end: 4 * index + 30,
        error: index === 13 ? 'ValueError' : undefined,
      }),
    );
    await seedJob(server, tasks);
    const start = Date.parse((await server.first('tasks?sort=start_time')).start_time);
    await withPage(
      `${server.url}${pageOf('jobs', JOB)}`,
      async (page) => {
        await enterToken(page, TOKEN);
        await activity(page).getByText('Page 1 of 2').waitFor();
        assert.match(
          await activity(page).locator('.lane').nth(1).innerText(),
          /0e0e0e0e.*1 failed/s,
        );
        const save = page.getByRole('button', { name: 'Trace for Perfetto' });
        const trace = await downloaded(page, save);
        assert.equal(trace.name, `${JOB.id}-timeline.json`);
        assert.equal(JSON.parse(trace.bytes).filter(({ ph }) => ph === 'X').length, tasks.length);

        const slider = lane(page, 'All nodes').getByRole('slider');
        await slider.press('Home');
        await navigating(page, () => slider.press('+'));
        assert.notEqual(await link(lane(page, 'All nodes'), /tasks$/).innerText(), '140 tasks');
        await assertCountOpens(page, link(lane(page, 'All nodes'), /tasks$/));

        const zoom = `&zoom=${start + 60_000},${start + 180_000}`;
        await navigating(page, () => page.goto(server.url + pageOf('jobs', JOB) + zoom));
        for (const key of ['Home', 'ArrowRight', 'ArrowRight', 'ArrowRight'])
          await slider.press(key);
        await assertBucketOpens(page, slider, () => slider.press('Enter'));
        const ofNode = lane(page, '01010101').getByRole('slider');
        await ofNode.hover();
        await assertBucketOpens(page, ofNode, () => ofNode.click());
      },
      { expected: /status of 401/ },
    );
  });
}
