// Reads a chart's values by mouse, touch or keys, and zooms it.
import { h, target } from '../core/dom.js';
import { formats, measure, whole } from '../core/format.js';
import { patch } from '../core/patch.js';
import { nearest, readingsAt, within } from '../model/curves.js';
import { shareOf, valueAt } from '../model/scales.js';
import { position } from '../parts/axis.js';
import { zoomBy, zoomTo } from './zoom.js';

const LEAST_DRAG = 0.01; // of the axis; less is a click
const MOST_READINGS = 12;
const POINTS_PER_PAGE = 25;

/**
 * @typedef {object} Plot
 * @property {string} name
 * @property {Curve[]} curves
 * @property {Axis} axis
 * @property {import('../model/scales.js').Scale} scale
 * @property {Mark[]} marks
 */

/**
 * There is one cursor, and it outlasts the redrawing of its page. `anchor` is where a drag began.
 * @typedef {{name: string, x: number, anchor?: number} | null} Cursor
 * @type {Cursor}
 */
let cursor = null;
/** @type {number | undefined} */
let lastPlace;

/** Where a finger last read a chart. The buttons zoom there, since a finger cannot drag a range. */
export function touchedPlace() {
  return lastPlace;
}

/** @param {Plot} plot with a point in sight */
export function cursorLayer(plot) {
  if (!document.querySelector('.cursor-layer')) cursor = null; // it was another page's
  const { name, curves, axis } = plot;
  const points = curves.flatMap((curve) => within(curve.points, axis.range));
  const places = [...new Set(points.map(({ x }) => x))].sort((a, b) => a - b);
  const current = () => (cursor?.name === name ? nearest(points, cursor.x) : null);

  /**
   * @param {Event} event
   * @param {Cursor} next
   */
  function move(event, next) {
    cursor = next;
    const element = target(event);
    for (const [attribute, value] of Object.entries(announcement(plot, current())))
      element.setAttribute(attribute, value);
    patch(element, overlay(plot, current()));
  }

  /** @param {PointerEvent} event */
  function placeOf(event) {
    const { left, width } = target(event).getBoundingClientRect();
    return valueAt(axis.range, Math.min(Math.max((event.clientX - left) / width, 0), 1));
  }

  /** @param {PointerEvent} event */
  function onpointerdown(event) {
    const x = placeOf(event);
    const drags = event.pointerType === 'mouse' && event.button === 0;
    if (drags) target(event).setPointerCapture(event.pointerId);
    else target(event).focus({ preventScroll: true }); // the values stay until the focus leaves
    move(event, { name, x, anchor: drags ? x : undefined });
  }

  /** @param {PointerEvent} event */
  function onpointerup(event) {
    const [anchor, x] = [cursor?.anchor, placeOf(event)];
    move(event, { name, x });
    lastPlace = event.pointerType === 'mouse' ? undefined : x;
    if (anchor === undefined) return;
    if (Math.abs(shareOf(axis.range, x) - shareOf(axis.range, anchor)) >= LEAST_DRAG)
      zoomTo(axis, [Math.min(anchor, x), Math.max(anchor, x)]);
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const here = current()?.x ?? places[places.length - 1];
    const [steps, factor] = [KEY_STEPS[event.key], KEY_ZOOMS[event.key]];
    if (steps) {
      const index = Math.min(Math.max(places.indexOf(here) + steps, 0), places.length - 1);
      move(event, { name, x: places[index] });
    } else if (factor) zoomBy(axis, factor, here);
    else return;
    event.preventDefault();
  }

  return h(
    'div.cursor-layer',
    {
      tabindex: 0,
      role: 'slider',
      'aria-label': `Values of ${name}`,
      ...announcement(plot, current()),
      onpointerdown,
      onpointerup,
      onkeydown,
      onpointermove: (event) => move(event, { name, x: placeOf(event), anchor: cursor?.anchor }),
      onpointerleave: (event) => event.pointerType === 'mouse' && move(event, null),
      onpointercancel: (event) => move(event, null),
      onfocus: (event) => current() || move(event, { name, x: axis.range[1] }),
      onblur: (event) => move(event, current() ? null : cursor),
    },
    overlay(plot, current()),
  );
}

/** @type {Record<string, number | undefined>} */
const KEY_STEPS = {
  ArrowLeft: -1,
  ArrowRight: 1,
  PageUp: -POINTS_PER_PAGE,
  PageDown: POINTS_PER_PAGE,
  Home: -Infinity,
  End: Infinity,
};

/** @type {Record<string, number | undefined>} */
const KEY_ZOOMS = { '+': 0.5, '=': 0.5, '-': 2 };

/**
 * What a screen reader says.
 * @param {Plot} plot
 * @param {Point | null} point
 */
function announcement({ curves, axis }, point) {
  const readings = point ? readingsAt(curves, point.x) : [];
  return {
    'aria-valuenow': `${point ? Math.round(100 * shareOf(axis.range, point.x)) : 100}`,
    'aria-valuetext': readings
      .map(({ curve, point }) => `${curve.label}, step ${point.step}: ${measure(point.value)}`)
      .join('. '),
  };
}

/**
 * @param {Plot} plot
 * @param {Point | null} point
 */
function overlay({ curves, axis, scale, marks }, point) {
  if (!cursor || !point) return null;
  const { x, anchor = x } = cursor;
  const readings = readingsAt(curves, point.x).slice(-MOST_READINGS);
  const share = shareOf(axis.range, point.x);
  const notes = marks.filter(({ range, note }) => note && range[0] <= x && x <= range[1]);
  const saved = marks.find(({ kind, step }) => kind === 'checkpoint' && step === point.step);
  return [
    anchor !== x &&
      h('span.selection', { style: position(axis, [Math.min(anchor, x), Math.max(anchor, x)]) }),
    h('span.crosshair', { style: { left: `${100 * share}%` } }),
    readings.map(({ curve, point: { x, value } }) => {
      const [left, bottom] = [shareOf(axis.range, x), scale.share(value)];
      const style = { left: `${100 * left}%`, bottom: `${100 * bottom}%` };
      const isInSight = [left, bottom].every((each) => each >= 0 && each <= 1);
      return isInSight && h(`span.spot.color-${curve.color}`, { style });
    }),
    h(
      `div.readings.${share < 0.5 ? 'early' : 'late'}`,
      { style: { '--at': `${100 * share}%` } },
      h('strong', axis.describe(point.x)),
      readings.map(({ curve, point: { step, time, value } }) =>
        h(
          `p.reading.color-${curve.color}`,
          h('span.swatch'),
          h('span.clipped', curve.label),
          h('strong.number', measure(value, 6)),
          h(
            'span.muted.number',
            axis.isByStep && step === point.step
              ? formats.second.format(time)
              : `step ${whole(step)}`,
          ),
        ),
      ),
      saved && h('p.muted', 'Checkpoint'),
      [...new Set(notes.map(({ note }) => note))].map((note) => h('p.muted', note)),
    ),
  ];
}
