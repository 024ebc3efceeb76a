import assert from 'node:assert/strict';
import { it } from 'node:test';
import axe from 'axe-core';
import { card, demo, emptyServer, follow, link, pageOf, visit, withPage } from './harness.js';

const LAPTOP = { width: 1280, height: 800 };
const PHONE = { width: 390, height: 700 };

/** A theme changes only colors, and a width does not, so each has only those rules checked again. */
const LOOKS = [
  ['light', LAPTOP, {}],
  ['dark', LAPTOP, { runOnly: ['color-contrast', 'link-in-text-block'] }],
  ['light', PHONE, { runOnly: ['cat.keyboard', 'cat.name-role-value', 'cat.tables'] }],
];

/** One of each layout. Short lists have all that long ones do, and are quicker to check. */
async function layouts() {
  const one = async (kind, query) => pageOf(kind, await demo.first(`${kind}?${query}`));
  const { items } = await demo.get('runs?q=sft-lr&limit=2');
  return [
    '#/?days=7',
    '#/runs?limit=4&gpus.gte=1&metric=loss&runs=a,b',
    '#/actors?limit=3&status=dead&cluster=core',
    '#/failures?days=7&by=blame',
    '#/failures/list?limit=3&blame=user',
    '#/find?q=ECC',
    `#/compare?runs=${items.map(({ id }) => id)}&metric=loss`,
    await one('runs', 'name=sft-lr-2e-3'),
    `${await one('runs', 'name=reward-model-large-4')}&view=table&metric=loss&zoom=1,99&x=step`,
    await one('runs', 'name=cnn-driver-killed'),
    await one('jobs', 'cluster=core&status=failed'),
    '#/jobs/etl?cluster=torch',
    '#/experiments/lr-sweep?cluster=torch',
    '#/nodes?cluster=torch&at=2026-12-27T11:24:50Z',
    await one('clusters', 'name=train-v2'),
    `${await one('runs', 'name=ddp-shape')}&tab=logs&at=error&q=error&context=2`,
    '#/usage?days=7&by=label',
    '#/tokens',
    '#/webhooks',
    '#/search?q=ECC&level=warning',
  ];
}

async function assertSound(page) {
  await page.locator('log-viewer[data-reading]').waitFor({ state: 'detached' });
  for (const [colorScheme, viewport, rules] of LOOKS) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    const found = await page.evaluate(async (rules) => {
      const options = { resultTypes: ['violations'], preload: false, ...rules };
      const { violations } = await window.axe.run(options);
      return {
        findings: violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
        overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
      };
    }, rules);
    const look = { url: page.url(), colorScheme, viewport };
    assert.deepEqual({ look, ...found }, { look, findings: [], overflow: 0 });
  }
}

export function appearanceTests() {
  it('has no axe finding and no sideways scroll, in either theme and on a phone', () =>
    withPage(`${demo.url}#/nowhere`, async (page) => {
      await page.evaluate(axe.source);
      await assertSound(page);
      for (const fragment of await layouts()) {
        await visit(page, fragment);
        await assertSound(page);
      }
    }));

  it('has no axe finding before there is data, or a token', async (test) => {
    for (const env of [
      {},
      { RUNLEDGER_READ_TOKEN: 'r'.repeat(32), RUNLEDGER_WRITE_TOKEN: 'w'.repeat(32) },
    ]) {
      const server = await emptyServer(test, { env });
      await withPage(
        server.url,
        async (page) => {
          await page.evaluate(axe.source);
          await assertSound(page);
        },
        { expected: /status of 401/ },
      );
    }
  });

  it('has a list of every kind, which leads to a record', () =>
    withPage(demo.url, async (page) => {
      const recorded = [
        'jobs',
        'actors',
        'tasks',
        'nodes',
        'placement_groups',
        'trials',
        'datasets',
        'operators',
        'clusters',
        'attempts',
        'workers',
        'logs',
        'checkpoints',
      ];
      for (const kind of recorded) {
        await visit(page, `#/${kind}?limit=1`);
        await visit(page, await page.locator('td.title a').getAttribute('href'));
        assert.equal(await page.getByRole('heading', { name: 'Details' }).count(), 1, kind);
      }
      await visit(page, '#/processes');
      await page.getByText('No processes yet').waitFor();
    }));

  it('lists an event that made no record', async (test) => {
    const server = await emptyServer(test);
    const event = { source_type: 'EXPORT_NEW_THING', timestamp: 1, event_data: {} };
    await server.call('POST', 'events?cluster=c', [event]);
    await withPage(`${server.url}#/unparsed`, async (page) => {
      await follow(page, link(page, event.source_type));
      await card(page, 'Details').waitFor();
    });
  });
}
