import assert from 'node:assert/strict';
import { it } from 'node:test';
import {
  card,
  demo,
  emptyServer,
  exported,
  follow,
  link,
  navigating,
  pageOf,
  rowTitles,
  visit,
  withPage,
} from './harness.js';

const LARGE_RUN = 'llm-70b-pretrain-7';

async function withRun(name, use) {
  const run = await demo.first(`runs?name=${name}`);
  await withPage(demo.url + pageOf('runs', run), (page) => use(page, run));
}

export function runTests() {
  it('leads from the overview to the cause of a failure, by keyboard, and back', async (test) => {
    const server = await emptyServer(test);
    const detail =
      '[Rank 1 Error Snippet]:\nTraceback (most recent call last):\n  File "a.py", line 3, in f\nKeyError: 7\n';
    const workers = [0, 1].map((rank) => ({ world_rank: rank, node_ip: `10.0.0.${rank}` }));
    await server.call('POST', 'runs', {
      name: 'doomed',
      status: 'ERRORED',
      status_detail: detail,
      workers,
    });

    await withPage(server.url, async (page) => {
      await navigating(page, () => link(card(page, 'Failed lately'), 'doomed').press('Enter'));
      assert.equal(await page.locator(':focus').innerText(), 'doomed');
      const failure = card(page, 'Failure');
      assert.equal(
        await failure.locator('h2').innerText(),
        'Rank 1 on 10.0.0.1 raised an exception.',
      );
      assert.equal(await failure.locator('pre').textContent(), detail.trimEnd());
      assert.deepEqual(await rowTitles(card(page, 'Workers')), ['1', '0']);

      await navigating(page, () => page.goBack());
      assert.equal(await page.title(), 'Overview · runledger');
    });
  });

  it('draws each attempt where it lies in time', () =>
    withRun('bert-retried', async (page, { id }) => {
      const run = await demo.get(`runs/${id}`);
      const axis = await page.locator('.axis').boundingBox();
      const x = (time) =>
        axis.x +
        (axis.width * (Date.parse(time) - Date.parse(run.start_time))) / (1000 * run.duration_s);
      assert.equal(await page.locator('a.lane').count(), 2);
      for (const [index, attempt] of run.attempts.entries()) {
        const phases = page.locator('a.lane').nth(index).locator('.phase');
        const [first, last] = [
          await phases.first().boundingBox(),
          await phases.last().boundingBox(),
        ];
        assert.ok(Math.abs(first.x - x(attempt.start_time)) < 1);
        assert.ok(Math.abs(last.x + last.width - x(attempt.end_time)) < 1);
      }
      assert.match(
        await card(page, 'Failure').innerText(),
        /Attempt 1 of 2.*restarted.*transient NCCL timeout/s,
      );
    }));

  it('finds a worker among 1,024, and the failing one of each attempt', () =>
    withRun(LARGE_RUN, async (page, { id }) => {
      const { attempts } = await demo.get(`runs/${id}`);
      const workers = card(page, 'Workers');
      assert.equal(await workers.locator('.host span').count(), 1024);
      for (const [index, { failure }] of attempts.entries()) {
        await follow(page, link(card(page, 'Timeline'), new RegExp(`Attempt ${index + 1}`)));
        assert.equal((await rowTitles(workers))[0], `${failure.rank}`);
        assert.ok((await card(page, 'Failure').innerText()).includes(failure.message));
      }
      assert.deepEqual(
        attempts.map(({ failure }) => failure.category),
        ['node_lost', 'collective_timeout', 'cuda_oom'],
      );

      await navigating(page, () => workers.getByRole('searchbox').fill('1023'));
      assert.deepEqual(await rowTitles(workers), ['1023']);
      await follow(page, workers.getByTitle(attempts.at(-1).workers[16].node_ip, { exact: true }));
      assert.deepEqual(await rowTitles(workers), ['16', '17', '18', '19', '20', '21', '22', '23']);
    }));

  it('folds the early attempts of a restart loop away', async (test) => {
    const server = await emptyServer(test);
    await server.call('POST', 'runs', { id: 'r', name: 'looping' });
    for (let count = 0; count < 12; count++)
      await server.call('POST', 'runs/r/attempts', { status: 'ERRORED' });
    await withPage(`${server.url}#/runs/r`, async (page) => {
      assert.equal(await page.locator('a.lane .lane-name').first().innerText(), 'Attempt 3');
      await follow(page, link(page, 'Show all 12 attempts'));
      assert.equal(await page.locator('a.lane').count(), 12);
    });
  });

  it('explains an inferred end, and leads to the evidence', () =>
    withRun('cnn-driver-killed', async (page, run) => {
      assert.equal(
        await page.locator('.page-title .status.inferred').textContent(),
        'Aborted inferred',
      );
      assert.match(await page.locator('.notice').innerText(), /because its controller actor died/);
      await follow(page, link(page.locator('.notice'), /Evidence/));
      assert.ok((await card(page, 'Details').innerText()).includes(run.controller_actor_id));
    }));

  it('leads from a run to its job, and from the job to the run', () =>
    withRun('unet-submitted', async (page, run) => {
      await follow(page, link(card(page, 'Details'), run.job_id));
      assert.deepEqual(await rowTitles(card(page, 'Runs')), ['unet-submitted']);
    }));

  it('exports the bytes that the API gives', () =>
    withRun('gpt-errored', async (page, { id }) => {
      for (const [format, name] of [
        ['JSON', 'gpt-errored.jsonl'],
        ['Protobuf', 'gpt-errored.pb'],
      ]) {
        const reply = await fetch(
          `${demo.url}api/v1/runs/${id}/export?history=true&format=${format.toLowerCase()}`,
        );
        assert.deepEqual(await exported(page, format), {
          name,
          bytes: Buffer.from(await reply.arrayBuffer()),
        });
      }
    }));

  it('says once that an export failed, however often it does', async () =>
    withPage(
      demo.url + pageOf('runs', await demo.first('runs?name=gpt-errored')),
      async (page) => {
        await page.route(/export/, (route) => route.fulfill({ status: 503 }));
        for (const format of ['JSON', 'JSON', 'Protobuf'])
          await page.getByRole('button', { name: `Export as ${format}` }).click();
        await page.locator('[aria-label$=Protobuf] + .refusal').waitFor();
        assert.equal(await page.locator('.refusal').count(), 1);
      },
      { expected: /status of 503/ },
    ));

  it('names a version of Ray Train only for a run of Ray', async (test) => {
    const server = await emptyServer(test);
    await server.call('POST', 'runs', { id: 'plain', run_status: 'RUNNING' });
    await server.call('POST', 'runs', { id: 'ray', run_status: 'RUNNING', job_id: '01000000' });
    await withPage(`${server.url}#/runs/plain`, async (page) => {
      const version = page.getByText('V1', { exact: true });
      assert.equal(await version.count(), 0);
      await visit(page, '#/runs/ray');
      assert.equal(await version.count(), 1);
    });
  });
}
