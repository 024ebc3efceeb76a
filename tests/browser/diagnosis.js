import assert from 'node:assert/strict';
import { it } from 'node:test';
import { plural } from '../../api/web/core/format.js';
import {
  card,
  demo,
  emptyServer,
  eventually,
  follow,
  navigating,
  pageOf,
  rowTitles,
  visit,
  withPage,
} from './harness.js';

const finding = (page, name) => page.locator(`.findings [data-key="${name}"] dd`).innerText();
const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);

/** The page's first card is the failure's, and its first line opens in the log viewer. */
async function assertOpensWith(page, { advice, evidence }) {
  const first = page.locator('#page > :is(.card, .figures)').first();
  assert.equal(await first.getAttribute('aria-label'), 'Failure');
  assert.equal(await first.locator('.advice span').innerText(), advice);
  const lines = evidence.filter(({ kind }) => kind === 'logs').map(({ text }) => text);
  assert.deepEqual(await first.locator('.said').allTextContents(), lines);
  await follow(page, first.locator('.decisive a').first());
  await page.locator('.log-row.chosen', { hasText: lines[0].slice(0, 60) }).waitFor();
}

export function diagnosisTests() {
  it('opens a failed run, attempt and job with the answer, and leads to its line', async () => {
    const { id } = await demo.first('runs?name=llm-70b-pretrain-7');
    const run = await demo.get(`runs/${id}`);
    const hang = run.attempts[1];
    const job = await demo.get('jobs/llm-70b-pretrain-7-job');
    await withPage(demo.url + pageOf('runs', run), async (page) => {
      const { rank, node_ip: ip } = run.failure;
      assert.match(await card(page, 'Failure').innerText(), /^GPU out of memory\s+Blame: user/);
      assert.equal(await finding(page, 'Culprit'), `Rank ${rank} on ${ip}`);
      assert.match(await finding(page, 'Lost'), /^11m of work, 188 GPU-hours$/);
      assert.match(await finding(page, 'Seen before'), RegExp(`^${run.seen_before.count} times`));
      await assertOpensWith(page, run.failure);

      await visit(page, `${pageOf('runs', run)}&attempt=${hang.id}`);
      assert.match(await finding(page, 'Culprit'), RegExp(`^Rank ${hang.failure.rank} on`));
      assert.match(await finding(page, 'Reported by'), /^Rank \d+, which only felt the effect$/);
      await follow(page, page.locator('[data-key="Seen before"] a').last());
      assert.match(await card(page, 'Failure').innerText(), /^Collective timeout/);

      await visit(page, pageOf('jobs', job));
      await assertOpensWith(page, job.failure);
    });
  });

  it('leads to a line that was posted with no attempt, and keeps it as text', async (test) => {
    const server = await emptyServer(test);
    await server.call('POST', 'runs', { id: 'r', workers: [{ world_rank: 0 }, { world_rank: 1 }] });
    const traceback = 'Traceback (most recent call last):\n  File "a.py", line 1\n';
    await server.call('POST', 'runs/r/lines?world_rank=1', `${traceback}KeyError: <b>k</b>\n`);
    await server.call('PATCH', 'runs/r', { status: 'ERRORED' });
    await withPage(`${server.url}#/runs/r`, async (page) => {
      await page.locator('.said', { hasText: 'KeyError: <b>k</b>' }).waitFor();
      assert.equal(await finding(page, 'Lost'), 'Unknown, since no progress was reported');
      await assertOpensWith(page, (await server.get('runs/r')).failure);
    });
  });

  it('groups failures in each way, names the bad host, and filters lists', () =>
    withPage(`${demo.url}#/failures?days=30`, async (page) => {
      const since = daysAgo(29);
      const [host] = (await demo.get(`insights/hosts?failed_since=${since}`)).items;
      await card(page, 'Hosts').getByRole('table').waitFor();
      assert.deepEqual(
        (
          await card(page, 'Hosts').locator('.marked').first().locator('td').allTextContents()
        ).filter((_, index) => [0, 1, 3].includes(index)),
        [`${host.host}Suspect`, `${host.failures}`, `${host.attempts}`],
      );
      assert.match(
        await card(page, 'GPU-hours lost, by blame').innerText(),
        /Infrastructure\s+[\d,]+/,
      );

      for (const by of ['category', 'blame', 'cause', 'signature', 'node']) {
        const query = `kind=attempts,runs,jobs&failed_since=${daysAgo(6)}&group_by=${by}`;
        const { groups } = await demo.get(`insights/failures?${query}`);
        await visit(page, `#/failures?by=${by}&days=7`);
        assert.deepEqual(
          await page.locator('.group a[href*="failures/list"]').allTextContents(),
          groups.slice(0, 25).map(({ failures }) => plural(failures, 'failure')),
        );
      }

      await visit(page, '#/runs?limit=5');
      await navigating(page, () => page.getByLabel('Blame').selectOption('user'));
      await navigating(page, () => page.getByLabel('Category').selectOption('Diverged'));
      const query = 'limit=5&failure_blame=user&failure_category=nan_divergence';
      const { items } = await demo.get(`runs?${query}`);
      assert.notEqual(items.length, 0);
      await eventually(
        () => rowTitles(page),
        items.map((run) => run.name),
      );
    }));
}
