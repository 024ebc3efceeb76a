// Counts by status, as stacked bars.
import { h } from '../core/dom.js';
import { number, plural, words } from '../core/format.js';
import { nameIn } from '../core/names.js';
import { inOrder, toneOf } from '../model/statuses.js';
import { icon } from './icons.js';

export const MOST_BARS = 8;

/**
 * A bar for each of the largest groups. Its name and each of its parts is a link.
 * @param {Summary} summary
 * @param {(key: string | null, status: string | null) => string} hrefOf
 * @param {(key: string | null, status: string) => boolean} isChosen
 */
export function summaryBars({ groups, group_by: field }, hrefOf, isChosen = () => true) {
  const rest = groups.length - MOST_BARS;
  const rows = groups.slice(0, MOST_BARS).map(({ key, total, by_status }) => {
    const name = (key && nameIn(field, key)) || key || '(none)';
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
      h('div', h('div.stack', { style: { width: `${(100 * total) / groups[0].total}%` } }, parts)),
      h('span.number', number(total)),
    );
  });
  return [
    h('ul.bars', rows),
    rest > 0 && h('p.card-foot.muted', `and ${plural(rest, 'smaller group')}`),
  ];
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
