import assert from 'node:assert/strict';
import { it } from 'node:test';
import {
  assertCountOpens,
  card,
  demo,
  follow,
  link,
  navigating,
  rowTitles,
  visit,
  withPage,
} from './harness.js';

const statuses = (page) => page.locator('td .status').allInnerTexts();
const picker = (page) => page.getByLabel('As it was at');

export function pastTests() {
  it('shows what was open at a moment, and keeps the moment from list to list', () =>
    withPage(`${demo.url}#/jobs?cluster=torch`, async (page) => {
      await navigating(page, () => picker(page).fill('2026-12-27T16:54:50'));
      const at = 'at=2026-12-27T11:24:50Z';
      assert.equal(new URL(page.url()).hash, `#/jobs?cluster=torch&${at}`);
      assert.deepEqual([await rowTitles(page), await statuses(page)], [['etl'], ['Running']]);
      await navigating(page, () => picker(page).fill('2026-12-27T16:54:42'));
      assert.deepEqual(await statuses(page), ['Pending']);

      await assertCountOpens(page, link(card(page, 'Past moment'), /^Actors/));
      await follow(page, link(card(page, 'Past moment'), /^Nodes/));
      await follow(page, link(page.locator('table'), 'Actors'));
      await link(card(page, 'By node'), '127.0.0.1').waitFor();
      await follow(page, link(page.locator('nav'), 'Runs'));
      assert.equal(await picker(page).inputValue(), '2026-12-27T16:54:42');
      assert.equal(await link(page.locator('nav'), 'Tasks').getAttribute('href'), '#/tasks');
      await follow(page, link(page, 'Now'));
      assert.equal(new URL(page.url()).hash, '#/runs');
    }));

  it('takes a time ago, and does not show a stall of today then', () =>
    withPage(`${demo.url}#/runs?name=reward-model-large-4&at=2h`, async (page) => {
      await page.getByText('Open 2h ago').waitFor();
      assert.deepEqual(await statuses(page), ['Running']);
      await visit(page, '#/workers?at=2h&limit=1');
      const headings = await page.locator('th').allTextContents();
      assert.deepEqual(headings.slice(0, 4), ['Worker', 'Run', 'Status', 'Node IP']);
      await visit(page, '#/jobs/etl?cluster=torch&tab=logs&at=error');
      assert.equal(await link(page.locator('nav'), 'Runs').getAttribute('href'), '#/runs');
    }));
}
