// One setting against a result, with a dot for each trial. Thousands of dots are a few paths.
import { h, target } from '../core/dom.js';
import { measure, settingText } from '../core/format.js';
import { patch } from '../core/patch.js';
import { SIDE } from '../model/curves.js';
import { settingAxis } from '../model/setting-axis.js';
import { canvas, readingsBox, valueRules } from './plot.js';

const REACH_PX = 20;
const CROWD = 200; // more dots are drawn smaller

/**
 * @typedef {object} Dot
 * @property {string} label
 * @property {string} href
 * @property {unknown} setting
 * @property {number} result
 * @property {string} style the classes of its path
 */

/**
 * @param {string} name of the setting
 * @param {string} metric
 * @param {Dot[]} dots the first lie on top
 * @param {import('../model/scales.js').Scale} scale of the results
 */
export function scatter(name, metric, dots, scale) {
  const { shares, ticks, isLog } = settingAxis(dots.map(({ setting }) => setting));
  const placed = dots
    .map((dot, index) => ({ ...dot, x: shares[index], y: 1 - scale.share(dot.result) }))
    .filter(({ x, y }) => Number.isFinite(x + y));
  /** @type {Map<string, string>} */
  const paths = new Map();
  for (const { style, x, y } of placed)
    paths.set(style, `${paths.get(style) ?? ''}M${Math.round(SIDE * x)} ${Math.round(SIDE * y)}h0`);

  /** @param {Event} event */
  function dotAt(event) {
    const { clientX, clientY } = /** @type {MouseEvent} */ (event);
    const [pointerX, pointerY] = [clientX, clientY].map(Math.floor); // as a click has them
    const { left, top, width, height } = target(event).getBoundingClientRect();
    const distances = placed.map(({ x, y }) =>
      Math.hypot(left + x * width - pointerX, top + y * height - pointerY),
    );
    return placed[distances.indexOf(Math.min(REACH_PX, ...distances))];
  }

  /** @param {(typeof placed)[number] | undefined} dot */
  const reading = (dot) =>
    dot && [
      h('span.spot', { style: { left: `${100 * dot.x}%`, bottom: `${100 * (1 - dot.y)}%` } }),
      readingsBox(
        dot.x,
        h('strong.clipped', dot.label),
        h('p.clipped', `${name}: ${settingText(dot.setting)}`),
        h('p.clipped', `${metric}: ${measure(dot.result, 6)}`),
      ),
    ];

  return h(
    `div.scatter.${placed.length > CROWD ? 'crowded' : ''}`,
    { 'data-key': name, role: 'img', 'aria-label': `${metric} by ${name}` },
    h(
      'div.scatter-plot',
      valueRules(scale),
      canvas([...paths].reverse().map(([style, d]) => h(`path.${style}`, { d }))),
      ticks.map(({ share, label }) =>
        h(
          'span.scatter-tick.clipped',
          {
            title: label,
            style: { left: `${100 * share}%`, 'max-width': `${96 / ticks.length}%` },
          },
          label,
        ),
      ),
      h('div.dot-layer', {
        onpointermove: (event) => patch(target(event), reading(dotAt(event))),
        onpointerleave: (event) => patch(target(event), null),
        onclick(event) {
          const dot = dotAt(event);
          if (dot) location.assign(dot.href);
        },
      }),
    ),
    h('p.scatter-name', h('strong', name), isLog && h('span.muted', ', log scale')),
  );
}
