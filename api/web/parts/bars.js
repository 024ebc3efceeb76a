// Counts by status, as stacked bars.
import { h } from '../core/dom.js';
import { number, plural, words } from '../core/format.js';
import { lifetimeOf, loadNames, nameOf } from '../core/names.js';
import { inOrder, toneOf } from '../model/statuses.js';
import { icon } from './icons.js';

const MOST_BARS = 8;

/** @type {Record<string, string | undefined>} the kinds whose ids can be keys */
const KEY_KINDS = { cluster: 'clusters', node_id: 'nodes' };

/**
 * A bar for each of the first groups. Its name and each of its parts is a link.
 * @param {Summary} summary
 * @param {(key: string | null, status: string | null) => string} hrefOf
 * @param {(key: string | null, status: string) => boolean} isChosen
 */
export async function summaryBars({ groups, group_by: field }, hrefOf, isChosen = () => true) {
  const rest = groups.length - MOST_BARS;
  const shown = groups.slice(0, MOST_BARS);
  const largest = Math.max(...shown.map(({ total }) => total));
  const kind = KEY_KINDS[field];
  if (kind)
    await loadNames(
      kind,
      shown.flatMap(({ key }) => (key ? { id: key } : [])),
    );
  const rows = shown.map(({ key, total, by_status }) => {
    const name = key ? groupName(kind, key) : '(none)';
    const parts = inOrder(by_status).map(([status, count]) => {
      const label = `${name}: ${number(count)} ${words(status).toLowerCase()}`;
      return h(
        `a.part.${toneOf(status)}.${isChosen(key, status) ? '' : 'faded'}`,
        {
          href: hrefOf(key, status),
          title: label,
          'aria-label': label,
          'data-key': status,
          style: { 'flex-grow': count },
        },
        icon(toneOf(status)),
        number(count),
      );
    });
    return h(
      'li',
      { 'data-key': key },
      h('a.bar-name', { href: hrefOf(key, null), title: key }, name),
      h('div', h('div.stack', { style: { width: `${(100 * total) / largest}%` } }, parts)),
      h('a.number', { href: hrefOf(key, null), tabindex: -1 }, number(total)),
    );
  });
  return [
    h('ul.bars', rows),
    rest > 0 && h('p.card-foot.muted', `and ${plural(rest, 'more group')}`),
  ];
}

/**
 * @param {string | undefined} kind
 * @param {string} id
 */
function groupName(kind, id) {
  const name = (kind && nameOf(kind, { id })) ?? id;
  return kind === 'clusters' && lifetimeOf(id) ? `${name} · ${lifetimeOf(id)}` : name;
}

/** @param {[label: string, tone: string, mark?: Tone][]} entries */
export function legend(entries) {
  return h(
    'ul.legend',
    entries.map(([label, tone, mark]) =>
      h(`li.${tone}`, mark ? icon(mark) : h('span.swatch'), label),
    ),
  );
}

/** @param {Counts} counts */
export function statusLegend({ by_status }) {
  return legend(
    inOrder(by_status).map(([status]) => [words(status), toneOf(status), toneOf(status)]),
  );
}
