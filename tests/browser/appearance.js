import assert from 'node:assert/strict';
import { it } from 'node:test';
import axe from 'axe-core';
import { demo, emptyServer, pageOf, visit, withPage } from './harness.js';

const LOOKS = {
  'light, on a laptop': { colorScheme: 'light' },
  'dark, on a laptop': { colorScheme: 'dark' },
  'light, on a phone': { colorScheme: 'light', viewport: { width: 375, height: 700 } },
};

/** One of each layout. Short lists have all that long ones do, and are quicker to check. */
async function layouts() {
  const one = async (kind, query) => pageOf(kind, await demo.first(`${kind}?${query}`));
  return [
    '#/?days=7',
    '#/runs?limit=8&gpus.gte=1',
    '#/actors?limit=3&status=dead&cluster=core',
    '#/failures?days=7',
    await one('runs', 'name=llm-8b-long-context-12'),
    await one('runs', 'name=cnn-driver-killed'),
    await one('jobs', 'cluster=core&status=failed'),
    await one('clusters', 'name=train-v2'),
    `${await one('runs', 'name=ddp-shape')}&tab=logs&at=error&q=error&context=2`,
    '#/search?q=ECC&level=warning',
  ];
}

async function assertSound(page) {
  await page.locator('log-viewer[data-reading]').waitFor({ state: 'detached' });
  const { findings, overflow } = await page.evaluate(async () => {
    const { violations } = await window.axe.run({ resultTypes: ['violations'], preload: false });
    return {
      findings: violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
      overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    };
  });
  assert.deepEqual(
    { url: page.url(), findings, overflow },
    { url: page.url(), findings: [], overflow: 0 },
  );
}

export function appearanceTests() {
  for (const [name, look] of Object.entries(LOOKS))
    it(`has no axe finding and no sideways scroll: ${name}`, () =>
      withPage(
        `${demo.url}#/nowhere`,
        async (page) => {
          await page.evaluate(axe.source);
          await assertSound(page);
          for (const fragment of await layouts()) {
            await visit(page, fragment);
            await assertSound(page);
          }
        },
        look,
      ));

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
        'clusters',
        'attempts',
        'workers',
        'logs',
        'unparsed',
      ];
      for (const kind of recorded) {
        await visit(page, `#/${kind}?limit=1`);
        await visit(page, await page.locator('td.title a').getAttribute('href'));
        assert.equal(await page.getByRole('heading', { name: 'Details' }).count(), 1, kind);
      }
      await visit(page, '#/processes');
      await page.getByText('No processes yet').waitFor();
    }));
}
