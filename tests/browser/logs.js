import assert from 'node:assert/strict';
import { it } from 'node:test';
import { enterToken, env, TOKEN } from './access.js';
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
  visit,
  withPage,
} from './harness.js';

const MARKUP = '<img src=x><b>&amp;"\'</b>';

const button = (page, name) => page.getByRole('button', { name, exact: true });
const scroller = (page) => page.getByRole('group', { name: 'Lines', exact: true });
const drawnTexts = (page) => page.locator('.log-text').allTextContents();
const chosenText = (page) => page.locator('.log-row.chosen .log-text').allTextContents();
const parameter = (page, name) => new URLSearchParams(page.url().split('?')[1]).get(name);

/** Who said what, in the last rows that are drawn. */
function lastRows(page, count) {
  return page
    .locator('.log-row')
    .evaluateAll(
      (rows, count) =>
        rows
          .slice(-count)
          .map((row) =>
            ['.log-rank', '.log-text'].map((part) => row.querySelector(part).textContent),
          ),
      count,
    );
}

/** A server with one open run, and a way to print in it. */
async function trainer(test, settings) {
  const server = await emptyServer(test, settings);
  const run = await server.call('POST', 'runs', { name: 'fresh' });
  const print = (text, rank = 0) =>
    server.call('POST', `runs/${run.id}/lines?world_rank=${rank}`, text);
  return { server, print, url: `${server.url}${pageOf('runs', run)}&tab=logs` };
}

export function logTests() {
  it('leads from a failure to its rank’s last words, and sets it apart from 1,023 others', async () => {
    const run = await demo.first('runs?name=llm-70b-pretrain-7');
    const { rank, message } = run.failure;
    const said = message.slice(0, 30);
    await withPage(demo.url + pageOf('runs', run), async (page) => {
      const ending = async (count) =>
        (await lastRows(page, count)).map(([who, text]) => [who, text.slice(0, 30)]);
      await follow(page, link(card(page, 'Failure'), `What rank ${rank} printed`));
      await eventually(() => ending(1), [[`rank ${rank}`, said]]);

      await page.getByRole('textbox', { name: 'Rank' }).focus();
      await page.keyboard.press('ArrowUp');
      const echo = 'torch.distributed.DistBackendE';
      await eventually(() => ending(1), [[`rank ${rank + 1}`, echo]]);

      await follow(page, link(page, 'Collapsed'));
      await follow(page, link(page, 'All ranks'));
      await eventually(
        () => ending(2),
        [
          [`rank ${rank}`, said],
          ['1,023 ranks', echo],
        ],
      );
      await page.locator('.log-text').last().click();
      await page.getByText(`ranks 0–${rank - 1}, ${rank + 1}–1023`).waitFor();
    });
  });

  it('finds the first error, and links to a line, by keyboard', async () => {
    const run = await demo.first('runs?name=ddp-segv');
    await withPage(`${demo.url}${pageOf('runs', run)}&tab=logs`, async (page) => {
      await scroller(page).press('e');
      await page.locator('.log-row.chosen', { hasText: '*** SIGSEGV received' }).waitFor();
      for (const key of 'jjjjjjk') await page.keyboard.press(key);
      const fatal = ['Fatal Python error: Segmentation fault'];
      await eventually(() => chosenText(page), fatal);
      await page.reload();
      await eventually(() => chosenText(page), fatal);
      await follow(page, link(page, /^Line \d+ of its file$/));
      assert.match(await page.locator('h1').innerText(), /^worker-.*\.err$/);
      await eventually(() => chosenText(page), fatal);
    });
  });

  it('searches all runs, and leads from a hit to its line', () =>
    withPage(`${demo.url}#/search?cluster=torch`, async (page) => {
      await page.keyboard.press('/');
      await navigating(page, () => page.keyboard.insertText('MAT1 and mat2'));
      const hit = page.locator('.log-row', { hasText: 'rank 3' });
      assert.equal(await hit.locator('mark').innerText(), 'mat1 and mat2');
      const text = await hit.locator('.log-text').textContent();
      await follow(page, link(hit, /ddp-shape/));
      assert.equal(await page.locator('h1').innerText(), 'ddp-shape');
      await eventually(() => chosenText(page), [text]);
      assert.ok((await drawnTexts(page)).includes('Traceback (most recent call last):'));
    }));

  it('has the lines of a job, an actor and a task', async () => {
    const job = await demo.first('jobs?cluster=torch&id=ddp-hang');
    const {
      actor_id: id,
      worker_id,
      cluster,
    } = await demo.first('logs?job_id=ddp-hang&world_rank=2');
    const task = await demo.first(`tasks?worker_id=${worker_id}`);
    await withPage(
      `${demo.url}${pageOf('jobs', job)}&tab=logs&source=driver&at=start`,
      async (page) => {
        await page.locator('.log-row', { hasText: /driver.*Running entrypoint/ }).waitFor();
        await visit(page, pageOf('actors', { id, cluster }));
        await follow(page, link(page.locator('main'), 'Logs'));
        await page.getByText('step 1 shard 2 loss').waitFor();
        assert.equal(await page.getByText('shard 1').count(), 0);
        await visit(page, `${pageOf('tasks', task)}&tab=logs`);
        await page.getByText('step 1 shard 2 loss').waitFor();
        await follow(page, link(page, 'This task'));
        await page.getByText('Ray did not say which of its process’s lines').waitFor();
      },
    );
  });

  it('searches a run by regex, with context, and says what is wrong with one', async (test) => {
    const { print, url } = await trainer(test);
    await print('a\nb\nc\nloss nan\nd\ne\nf\n');
    await print('loss 0.5\n', 16383);
    await withPage(
      `${url}&as=regex&q=loss+(nan`,
      async (page) => {
        await card(page, 'Logs')
          .getByRole('alert')
          .getByText(/^regex: /)
          .waitFor();
        await navigating(page, () => page.getByRole('searchbox').fill('loss (nan|inf)'));
        await eventually(() => drawnTexts(page), ['loss nan']);
        await page.getByLabel('Context').selectOption('2');
        await eventually(() => drawnTexts(page), ['b', 'c', 'loss nan', 'd', 'e']);
        await page.getByText('loss nan').click();
        await follow(page, link(page, 'Show in place'));
        await eventually(async () => (await drawnTexts(page)).length, 8);
        assert.deepEqual(await chosenText(page), ['loss nan']);

        await page.getByRole('textbox', { name: 'Rank' }).fill('16383');
        await page.keyboard.press('Enter');
        await eventually(() => drawnTexts(page), ['loss 0.5']);
      },
      { expected: /status of 400/ },
    );
  });

  it('keeps odd text as text, and marks what was dropped', async (test) => {
    const { print, url } = await trainer(test);
    await print(`${MARKUP}\n\x1b[31mred\x1b[0m \x07\u202e\n${'x y '.repeat(100_000)}needle\n`);
    await withPage(url, async (page) => {
      await page.locator('.log-row').first().waitFor();
      const [markup, escapes, long] = await drawnTexts(page);
      assert.equal(markup, MARKUP);
      assert.equal(await page.locator('main :is(img, b)').count(), 0);
      assert.match(escapes, /^red [^\p{Cc}\p{Cf}]*$/u);
      assert.ok(long.length < 1000);
      assert.match(await page.locator('.gap').innerText(), /^\[runledger: \d+ bytes dropped\]$/);

      await page.getByRole('searchbox').fill('NEEDLE');
      await page.locator('.log-row mark', { hasText: 'needle' }).click();
      const whole = await page
        .getByRole('group', { name: 'Chosen line' })
        .locator('pre')
        .textContent();
      assert.ok(whole.length > 100_000 && whole.endsWith('x y needle'));
    });
  });

  it('scrolls through a million lines, and holds few', async (test) => {
    const { print, url } = await trainer(test);
    const log = await print(Array.from({ length: 1e6 }, (_, index) => `${index + 1}\n`).join(''));
    await withPage(`${url}&at=${log.id}:500000`, async (page) => {
      await eventually(() => chosenText(page), ['500000']);
      // Each frame must show the lines that follow from how far it has been scrolled.
      const seen = await scroller(page).evaluate(async (element) => {
        const frame = () => new Promise(requestAnimationFrame);
        const rows = () => [...element.querySelectorAll('.log-text')];
        const top = () => {
          const edge = element.getBoundingClientRect().top;
          return Number(
            rows().find((row) => row.getBoundingClientRect().bottom > edge + 1).textContent,
          );
        };
        const seen = { jumps: [], mostDrawn: 0, mostHeld: 0 };
        for (const step of [...Array(24).fill(350), ...Array(16).fill(-450)]) {
          const expected = top() + step;
          for (let left = step * 20; Math.abs(left) >= 1; ) {
            const before = element.scrollTop;
            element.scrollTop += left;
            left -= element.scrollTop - before;
            await frame();
          }
          if (top() !== expected) seen.jumps.push([expected, top()]);
          seen.mostDrawn = Math.max(seen.mostDrawn, rows().length);
          seen.mostHeld = Math.max(seen.mostHeld, element.scrollHeight / 20);
        }
        return seen;
      });
      assert.deepEqual(seen.jumps, []);
      assert.ok(seen.mostDrawn < 100 && seen.mostHeld <= 6000, JSON.stringify(seen));

      const shows = (text) => page.locator('.log-text').getByText(text, { exact: true }).waitFor();
      await page.getByLabel('Position').fill('250');
      await shows('250001');
      await scroller(page).press('End');
      await shows('1000000');
      await scroller(page).press('Home');
      await shows('1');
    });
  });

  it('follows and downloads, under a base path and with a token', async (test) => {
    const { server, print, url } = await trainer(test, { env, basePath: '/tools/ledger' });
    const last = async (page) => (await drawnTexts(page)).at(-1);
    const opening = 'warming up\n'.repeat(50);
    await withPage(
      url,
      async (page) => {
        await enterToken(page, TOKEN);
        await page.getByText('No logs yet').waitFor();
        await print(opening);
        await page.reload();
        await button(page, 'Follow').click();
        await print('step 1\n');
        await eventually(() => last(page), 'step 1');

        await server.stop();
        await card(page, 'Logs').getByText('The connection is lost').waitFor();
        await server.start();
        await print('step 2\n');
        await eventually(() => last(page), 'step 2');
        assert.equal(await page.getByText('step 1').count(), 1);

        await scroller(page).press('PageUp');
        await eventually(() => parameter(page, 'at'), 'end');
        const { name, bytes } = await downloaded(page, button(page, 'Download'));
        assert.deepEqual([name, `${bytes}`], ['fresh.log', `${opening}step 1\nstep 2\n`]);
      },
      { expected: /status of 401|net::ERR_/ },
    );
  });
}
