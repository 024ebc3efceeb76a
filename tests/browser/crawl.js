// The rules that every page keeps: a count is a link, the list that it opens has that many rows,
// and no link leads to an error.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { emptyServer, withPage } from './harness.js';
import { seedTangle } from './tangle.js';

const COUNTED = 'run|attempt|worker|job|task|actor|trial|dataset|failure|event|time';
const COUNT_IN_TEXT = `(?:^|\\s)(\\d[\\d,]*) (?:(?:${COUNTED})s?|failed)\\b`;
const EXPLORED = ['cluster', 'attempt', 'tab', 'by'];

/** Runs in the page: goes to a fragment, and describes what is there. */
async function survey([fragment, countInText]) {
  const page = document.getElementById('page');
  await new Promise((resolve) => {
    addEventListener('hashchange', resolve, { once: true });
    location.hash = fragment;
  });
  await new Promise((resolve) => {
    const check = () => !page.hasAttribute('aria-busy') && resolve(observer.disconnect());
    const observer = new MutationObserver(check);
    observer.observe(page, { attributes: true });
    check();
  });

  /** As in `3 runs`, `3`, `Errored 3` and `task_1: 3 finished`. */
  function countOf(link) {
    if (link.matches('.segments a, .chip[aria-label], .bar-name, th a, td.title a')) return null;
    const label = link.ariaLabel ?? link.textContent;
    const patterns = [RegExp(countInText), /^([\d,]+)$/, /^[a-z ]+ ([\d,]+)$/i, /: ([\d,]+) [a-z]/];
    const [, digits] = patterns.map((each) => each.exec(label)).find(Boolean) ?? [];
    return digits ? Number(digits.replaceAll(',', '')) : null;
  }
  const texts = [...page.querySelectorAll(':not(a, a *, option, pre, log-viewer *)')].flatMap(
    ({ childNodes }) => [...childNodes].flatMap((node) => (node instanceof Text ? node.data : [])),
  );
  const list = page.querySelector('[aria-label=List]');
  return {
    error: page.querySelector('.interruption')?.innerText,
    rows: list?.querySelectorAll('.row').length,
    position: list?.querySelector('.position')?.textContent,
    unlinked: texts.filter((text) => RegExp(countInText).test(text)),
    links: [...document.querySelectorAll('a[href^="#"]')].map((link) => ({
      href: link.getAttribute('href'),
      count: countOf(link),
    })),
  };
}

/** Filters and controls combine without end, so only one view of each such shape is explored. */
function shapeOf(fragment) {
  const [path, query] = fragment.split('?');
  const parameters = new URLSearchParams(query);
  const isRecord = /^#\/[^/]+\/./.test(path) && path !== '#/failures/list';
  if (isRecord) return [path, ...EXPLORED.map((name) => parameters.get(name))].join();
  return [path, parameters.get('by'), parameters.size > 0, parameters.has('status')].join();
}

/** A control, such as a heading that sorts, is tried once on each kind of page. */
function controlOf(from, href) {
  const [[path, before], [target, after]] = [from, href].map((each) => each.split('?'));
  const [was, is] = [before, after].map((query) => new URLSearchParams(query));
  const changed = [...is].filter(([name, value]) => was.get(name) !== value);
  if (target !== path || changed.some(([name]) => EXPLORED.includes(name))) return href;
  return `${path.split('/')[1]} ${changed.map(([name]) => name)}`;
}

async function crawl(page, starts) {
  const surveys = new Map(starts.map((fragment) => [fragment, null]));
  const explored = new Set();
  const tried = new Set();
  const counts = [];
  for (const fragment of surveys.keys()) {
    const found = await page.evaluate(survey, [fragment, COUNT_IN_TEXT]);
    surveys.set(fragment, found);
    if (explored.has(shapeOf(fragment))) continue;
    explored.add(shapeOf(fragment));
    for (const { href, count } of found.links) {
      const isList = /^#\/(\w+|failures\/list)(\?|$)/.test(href);
      const control = count === null ? controlOf(fragment, href) : href;
      if (isList && count !== null) counts.push({ from: fragment, href, count });
      if (!tried.has(control) && !surveys.has(href)) surveys.set(href, null);
      tried.add(control);
    }
  }
  return { surveys, counts };
}

export function crawlTests() {
  it('opens a list of as many rows from every count, and a page from every link', async (test) => {
    const server = await emptyServer(test, { options: ['--price', 'GPU=2'] });
    await seedTangle(server);
    await withPage(`${server.url}#/find`, async (page) => {
      const { surveys, counts } = await crawl(page, ['#/', '#/find?q=10.0.0.1', '#/find?q=error']);
      const faults = [];
      for (const [fragment, { error, unlinked }] of surveys) {
        if (error) faults.push(`${fragment}: ${error}`);
        for (const text of unlinked) faults.push(`${fragment}: “${text}” is no link`);
      }
      for (const { from, href, count } of counts) {
        const { rows, position = '' } = surveys.get(href);
        if (rows !== count || (count > 0 && position !== `1–${count} of ${count}`))
          faults.push(`${from} counts ${count}, but ${href} has ${rows} rows (${position})`);
      }
      assert.deepEqual(faults, []);

      const listsReached = new Set(counts.map(({ href }) => href.slice(2).split('?')[0]));
      const expected =
        'failures/list runs attempts workers jobs actors tasks trials datasets unparsed';
      assert.deepEqual(
        expected.split(' ').filter((list) => !listsReached.has(list)),
        [],
      );
      test.diagnostic(`${surveys.size} pages and ${counts.length} counts`);
    });
  });
}
