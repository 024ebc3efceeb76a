// The controls above the lines, and the filters of GET /lines that they stand for.
import { h, target } from '../core/dom.js';
import { number } from '../core/format.js';
import { currentRoute, hrefWith } from '../core/route.js';
import { dropdown, searchBox, segments } from '../parts/controls.js';

// Patching leaves a field alone while it has the focus, but Back must still reach it.
addEventListener('hashchange', () => {
  const input = document.querySelector('.rank-picker :focus');
  if (input instanceof HTMLInputElement) input.value = currentRoute().query.rank ?? '';
});

/**
 * Whether only the lines that match something are shown.
 * @param {{filters: Query}} plan
 */
export function isSifted({ filters }) {
  return Boolean(filters.q || filters.regex || filters['level.gte']);
}

/**
 * @param {Route['query']} query
 * @param {boolean} collapses
 * @returns {Query}
 */
export function lineFilters(query, collapses) {
  return {
    [query.as === 'regex' ? 'regex' : 'q']: query.q,
    'level.gte': query.level,
    context: (query.q || query.level) && !collapses ? query.context : null,
    collapse: collapses ? 'true' : null,
  };
}

/**
 * @param {string} label
 * @param {Route['query']} query
 * @param {boolean} collapses
 */
export function searchControls(label, query, collapses) {
  return [
    searchBox(label),
    segments(
      'Search as',
      'as',
      [
        ['text', 'Text'],
        ['regex', 'Regex'],
      ],
      query.as ?? 'text',
    ),
    dropdown('Level', 'level', [
      ['', 'Any level'],
      ['warning', 'Warnings and errors'],
      ['error', 'Errors'],
    ]),
    (query.q || query.level) &&
      !collapses &&
      dropdown('Context', 'context', [
        ['', 'No context'],
        ['2', '2 lines around'],
        ['5', '5 lines around'],
        ['20', '20 lines around'],
      ]),
  ];
}

/** @param {boolean} collapses */
export function viewPicker(collapses) {
  return segments(
    'Ranks’ lines',
    'collapse',
    [
      ['false', 'Merged'],
      ['true', 'Collapsed'],
    ],
    `${collapses}`,
  );
}

/**
 * Ranks are typed, as there may be thousands. The arrow keys step through them.
 * @param {number} count 0 if unknown
 */
export function rankPicker(count) {
  /** @param {Event} event */
  function onchange(event) {
    const input = target(event);
    if (input.reportValidity())
      location.assign(hrefWith({ rank: input.value.match(/\d+/g)?.map(Number).join() }));
  }
  /** @param {Event} event */
  function onkeydown(event) {
    const input = target(event);
    const step = { ArrowUp: 1, ArrowDown: -1 }[/** @type {KeyboardEvent} */ (event).key];
    if (!step || !/^\d*$/.test(input.value)) return;
    event.preventDefault();
    const rank = Math.min(Number(input.value || -1) + step, (count || Infinity) - 1);
    input.value = rank < 0 ? '' : `${rank}`;
    location.replace(hrefWith({ rank: input.value || null }));
  }
  return h(
    'label.rank-picker',
    'Rank',
    h('input', {
      value: currentRoute().query.rank ?? '',
      placeholder: count ? `All ${number(count)}` : 'All',
      pattern: '[\\d, ]*',
      title: `One rank or several, as in 0, 3${count ? `. The last is ${count - 1}` : ''}`,
      onchange,
      onkeydown,
    }),
  );
}
