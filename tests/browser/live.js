import assert from 'node:assert/strict';
import { it } from 'node:test';
import { card, emptyServer, eventually, link, rowTitles, visit, withPage } from './harness.js';
import { JOB, seedJob, taskEvent } from './seeds.js';

/** Only short timers fire from here on, so the periodic reading cannot be what updates the page. */
async function stopPolling(page) {
  await page.addInitScript(() => {
    performance.now = () => 0; // or a slow load would lengthen the short ones
    const wait = setTimeout;
    window.setTimeout = (action, ms) => wait(action, ms > 14_000 ? 1e9 : Math.min(ms, 100));
  });
  await page.reload();
  await page.getByText('Live', { exact: true }).waitFor();
}

export function liveTests() {
  it('shows how to connect a cluster, until there is one', async (test) => {
    const server = await emptyServer(test);
    await withPage(server.url, async (page) => {
      assert.ok(
        (await page.locator('main').innerText()).includes(
          `collect --server http://${server.address} --poll`,
        ),
      );
      await server.call('POST', 'runs', { name: 'first' });
      await link(card(page, 'Running now'), 'first').waitFor();
    });
  });

  it('says why a feed is failing, before and after it has a cluster', async (test) => {
    const server = await emptyServer(test);
    const error = 'answered 401 <b>for now</b>';
    const feed = { id: 'poll head', type: 'POLL', status: 'FAILING', error, cluster_name: 'prod' };
    await server.call('POST', 'events', [
      { source_type: 'RUNLEDGER_FEED', timestamp: 1, event_data: feed },
    ]);
    const failure = (page) => page.getByText(`poll head is failing: ${error}`).waitFor();
    await withPage(server.url, async (page) => {
      await failure(page);
      await server.call('POST', 'runs?cluster=c&cluster_name=prod', { name: 'first' });
      await card(page, 'Running now').waitFor();
      await failure(page);
      await visit(page, '#/clusters/c');
      await failure(page);
    });
  });

  it('updates a list and keeps scroll, focus, selection and an open panel', async (test) => {
    const server = await emptyServer(test);
    const names = Array.from({ length: 40 }, (_, index) => `run-${index}`);
    await Promise.all(names.map((name) => server.call('POST', 'runs', { id: name, name })));

    await withPage(`${server.url}#/runs?sort=name`, async (page) => {
      await page.locator('.popover summary').click();
      await link(page, 'run-38').evaluate((element) => {
        element.focus();
        getSelection().selectAllChildren(element);
      });
      const state = () =>
        page.evaluate(() => ({
          scrolled: scrollY,
          focused: document.activeElement.textContent,
          selected: `${getSelection()}`,
          isOpen: document.querySelector('.popover').open,
        }));
      const before = await state();
      assert.ok(before.scrolled > 0 && before.selected === 'run-38' && before.isOpen);

      await server.call('PATCH', 'runs/run-38', { status: 'FINISHED' });
      await page.getByRole('row', { name: /run-38 Finished/ }).waitFor();
      assert.deepEqual(await state(), before);
    });
  });

  it('hears of a change from the stream, with no polling', async (test) => {
    const server = await emptyServer(test);
    await server.call('POST', 'runs', { id: 'r', name: 'watched' });
    await withPage(`${server.url}#/runs/r`, async (page) => {
      await stopPolling(page);
      for (const [status, text] of [
        ['RESTARTING', 'Restarting'],
        ['ERRORED', 'Errored'],
      ]) {
        await server.call('PATCH', 'runs/r', { status });
        await page.locator('.page-title .status', { hasText: text }).waitFor();
      }
    });
  });

  it('hears of tasks and of deletions, with no polling', async (test) => {
    const server = await emptyServer(test);
    await seedJob(server, []);
    await withPage(
      `${server.url}#/jobs/${JOB.id}`,
      async (page) => {
        await stopPolling(page);
        for (const count of [1, 2]) {
          const task = taskEvent(count, { node: 0, start: 1, end: 2 });
          await server.call('POST', `events?cluster=${JOB.cluster}`, [task]);
          await link(card(page, 'Tasks'), `Finished ${count}`).waitFor();
        }
        await server.call('DELETE', `clusters/${JOB.cluster}`);
        await page.getByRole('heading', { name: 'Not found' }).waitFor();
      },
      { expected: /status of 404/ },
    );
  });

  it('keeps the focus on a row that moves, and in the table when the row goes', async (test) => {
    const server = await emptyServer(test);
    for (const id of ['a', 'b']) await server.call('POST', 'runs', { id, name: id });
    await withPage(`${server.url}#/runs?sort=status&status!=finished`, async (page) => {
      await stopPolling(page);
      await link(page, 'b').focus();
      await server.call('PATCH', 'runs/b', { status: 'RESTARTING' });
      await eventually(() => rowTitles(page), ['b', 'a']);
      assert.equal(await page.locator(':focus').innerText(), 'b');
      await server.call('PATCH', 'runs/b', { status: 'FINISHED' });
      await eventually(() => rowTitles(page), ['a']);
      assert.equal(await page.locator('table :focus').count(), 1);
    });
  });

  it('says when the server is gone, keeps the page, and catches up', async (test) => {
    const server = await emptyServer(test);
    await server.call('POST', 'runs', { name: 'before' });
    await withPage(
      `${server.url}#/runs`,
      async (page) => {
        await page.getByText('Live', { exact: true }).waitFor();
        await server.stop();
        await page.getByText('The connection to the server is lost').waitFor();
        assert.deepEqual(await rowTitles(page), ['before']);

        await server.start();
        await server.call('POST', 'runs', { name: 'after' });
        await eventually(() => rowTitles(page), ['after', 'before']);
        await page.locator('.banner').waitFor({ state: 'detached' });
      },
      { expected: /net::ERR_|status of 503/ },
    );
  });
}
