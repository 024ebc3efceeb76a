// Ticking runs in a list, to compare them. The URL holds the choice, through filters and pages.
import { h, target } from '../core/dom.js';
import { plural } from '../core/format.js';
import { currentRoute, hrefWith, listHref } from '../core/route.js';
import { chosenRuns, MOST_COMPARED, runKey } from '../model/choices.js';
import { buttonLink } from './controls.js';

/** @param {string[]} keys */
function hrefChoosing(keys) {
  return hrefWith({ runs: keys.join() || null, after: currentRoute().query.after });
}

/**
 * @param {Route['query']} query
 * @returns {Column}
 */
export function tickColumn(query) {
  const chosen = chosenRuns(query);
  /** @param {Row} run */
  function cell(run) {
    const key = runKey(run);
    /** @param {Event} event */
    function onchange(event) {
      const others = chosenRuns(currentRoute().query).filter((each) => each !== key);
      location.replace(hrefChoosing(target(event).checked ? [...others, key] : others));
    }
    const checked = chosen.includes(key);
    const disabled = !checked && chosen.length >= MOST_COMPARED;
    const label = `Compare ${run.name || run.id}`;
    return h(
      'label',
      h('input', { type: 'checkbox', 'aria-label': label, checked, disabled, onchange }),
    );
  }
  return { label: h('span.unseen', 'Compare'), fields: [], style: 'ticks', cell };
}

/** @param {Route['query']} query */
export function compareBar(query) {
  const chosen = chosenRuns(query);
  if (!chosen.length) return null;
  const href = listHref('compare', { runs: query.runs, metric: query.metric || null });
  return h(
    'div.compare-bar',
    { role: 'group', 'aria-label': 'Ticked runs' },
    h(
      'span',
      `${plural(chosen.length, 'run')} ticked`,
      chosen.length >= MOST_COMPARED && ', which is the most',
    ),
    h('a.quiet', { href: hrefChoosing([]) }, 'Clear'),
    buttonLink('Compare', chosen.length > 1 && href),
  );
}
