// The controls above charts.
import { h } from '../core/dom.js';
import { hrefWith } from '../core/route.js';
import { metricPicker, segments } from '../parts/controls.js';
import { icon } from '../parts/icons.js';
import { touchedPlace } from './cursor.js';
import { pan, zoomBy } from './zoom.js';

/**
 * @param {{names: string[], chosen: string[]}} metrics
 * @param {Axis} axis
 * @param {Route['query']} query
 */
export function chartToolbar({ names, chosen }, axis, query) {
  /** @type {[string, string][]} */
  const axes = [
    ['time', 'Time'],
    ['step', 'Step'],
  ];
  return h(
    'div.toolbar.chart-toolbar',
    h('div.metrics', metricPicker(names, chosen)),
    h(
      'div.actions',
      segments('Axis', 'x', axes, axis.isByStep ? 'step' : 'time', { zoom: null }),
      h(
        'div.segments',
        toggle('Log scale', 'scale', 'log', query),
        toggle('Table', 'view', 'table', query),
      ),
      zoomButtons(axis),
    ),
  );
}

/**
 * @param {string} label
 * @param {string} parameter
 * @param {string} value
 * @param {Route['query']} query
 */
export function toggle(label, parameter, value, query) {
  const isOn = query[parameter] === value;
  const href = hrefWith({ [parameter]: isOn ? null : value });
  return h('a', { href, 'aria-current': isOn && 'true' }, label);
}

/**
 * A button that cannot act keeps its place, and the focus.
 * @param {Axis} axis
 */
export function zoomButtons(axis) {
  const { range, whole } = axis;
  const [hasEarlier, hasLater] = [range[0] > whole[0], range[1] < whole[1]];
  const isZoomed = hasEarlier || hasLater;
  /** @type {[string, import('../parts/icons.js').IconName, boolean, () => void][]} */
  const buttons = [
    ['Earlier', 'left', hasEarlier, () => pan(axis, -1)],
    ['Zoom in', 'plus', true, () => zoomBy(axis, 0.5, touchedPlace())],
    ['Zoom out', 'minus', isZoomed, () => zoomBy(axis, 2)],
    ['Show all', 'widen', isZoomed, () => zoomBy(axis, Number.MAX_SAFE_INTEGER)],
    ['Later', 'right', hasLater, () => pan(axis, 1)],
  ];
  return h(
    'div.zoom',
    { role: 'group', 'aria-label': 'Zoom' },
    buttons.map(([label, symbol, canAct, act]) =>
      h(
        'button.quiet',
        {
          'aria-label': label,
          title: label,
          'aria-disabled': !canAct && 'true',
          onclick: () => canAct && act(),
        },
        icon(symbol),
      ),
    ),
  );
}
