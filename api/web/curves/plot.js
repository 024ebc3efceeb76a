// What every plot is drawn on.
import { h } from '../core/dom.js';
import { tickLabels } from '../core/format.js';
import { SIDE } from '../model/curves.js';

/**
 * A square of `SIDE`, stretched over its parent.
 * @param {...Child} paths
 */
export function canvas(...paths) {
  return h(
    'svg',
    { viewBox: `0 0 ${SIDE} ${SIDE}`, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
    paths,
  );
}

/** @param {import('../model/scales.js').Scale} scale */
export function valueRules({ ticks, share }) {
  const labels = tickLabels(ticks);
  return ticks.map((tick, index) =>
    h('div.rule', { style: { bottom: `${100 * share(tick)}%` } }, h('span', labels[index])),
  );
}

/**
 * A box of values beside a place on a plot.
 * @param {number} share how far along the plot the place is
 * @param {...Child} content
 */
export function readingsBox(share, ...content) {
  return h(
    `div.readings.${share < 0.5 ? 'early' : 'late'}`,
    { style: { '--at': `${100 * share}%` } },
    content,
  );
}
