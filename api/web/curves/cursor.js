// Moves over a chart by mouse, touch or keys, and zooms it.
import { h, target } from '../core/dom.js';
import { patch } from '../core/patch.js';
import { nearest } from '../model/curves.js';
import { shareOf, valueAt } from '../model/scales.js';
import { position } from '../parts/axis.js';
import { zoomBy, zoomTo } from './zoom.js';

const LEAST_DRAG = 0.01; // of the axis; less is a click
const POINTS_PER_PAGE = 25;

/**
 * @typedef {object} Plot
 * @property {string} name tells it from the page's other plots
 * @property {string} label
 * @property {Axis} axis
 * @property {number[]} places where the cursor can stop, in order; at least one
 * @property {(place: number) => string} describe for a screen reader
 * @property {(place: number, pointer: number) => Child} draw
 * @property {(place: number) => void} [open] on a click, a second tap, or Enter
 */

/**
 * There is one cursor, and it outlasts the redrawing of its page. `anchor` is where a drag began,
 * and `wasTapped` says that a finger came down where the cursor already was.
 * @typedef {{name: string, x: number, anchor?: number, wasTapped?: boolean} | null} Cursor
 * @type {Cursor}
 */
let cursor = null;
/** @type {number | undefined} */
let lastPlace;

/** Where a finger last read a chart. The buttons zoom there, since a finger cannot drag a range. */
export function touchedPlace() {
  return lastPlace;
}

/** @param {Plot} plot */
export function cursorLayer(plot) {
  if (!document.querySelector('.cursor-layer')) cursor = null; // it was another page's
  const { name, label, axis, places, open } = plot;
  const stops = places.map((x) => ({ x }));
  const current = () => (cursor?.name === name ? nearest(stops, cursor.x).x : null);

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
    const wasTapped = event.pointerType !== 'mouse' && current() === nearest(stops, x).x;
    if (drags) target(event).setPointerCapture(event.pointerId);
    else target(event).focus({ preventScroll: true }); // the values stay until the focus leaves
    move(event, { name, x, anchor: drags ? x : undefined, wasTapped });
  }

  /** @param {PointerEvent} event */
  function onpointerup(event) {
    const { anchor, wasTapped } = cursor ?? {};
    const x = placeOf(event);
    move(event, { name, x });
    lastPlace = event.pointerType === 'mouse' ? undefined : x;
    const dragged = Math.abs(shareOf(axis.range, x) - shareOf(axis.range, anchor ?? x));
    if (anchor !== undefined && dragged >= LEAST_DRAG)
      zoomTo(axis, [Math.min(anchor, x), Math.max(anchor, x)]);
    else if (anchor !== undefined || wasTapped) open?.(nearest(stops, x).x);
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const here = current() ?? places[places.length - 1];
    const [steps, factor] = [KEY_STEPS[event.key], KEY_ZOOMS[event.key]];
    if (steps) {
      const index = Math.min(Math.max(places.indexOf(here) + steps, 0), places.length - 1);
      move(event, { name, x: places[index] });
    } else if (factor) zoomBy(axis, factor, here);
    else if (event.key === 'Enter' && open) open(here);
    else return;
    event.preventDefault();
  }

  return h(
    'div.cursor-layer',
    {
      tabindex: 0,
      role: 'slider',
      'aria-label': label,
      ...announcement(plot, current()),
      onpointerdown,
      onpointerup,
      onkeydown,
      onpointermove: (event) => move(event, { ...cursor, name, x: placeOf(event) }),
      onpointerleave: (event) => event.pointerType === 'mouse' && move(event, null),
      onpointercancel: (event) => move(event, null),
      onfocus: (event) => current() === null && move(event, { name, x: axis.range[1] }),
      onblur: (event) => move(event, current() === null ? cursor : null),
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
 * @param {number | null} place
 */
function announcement({ axis, describe }, place) {
  return {
    'aria-valuenow': `${place === null ? 100 : Math.round(100 * shareOf(axis.range, place))}`,
    'aria-valuetext': place === null ? '' : describe(place),
  };
}

/**
 * @param {Plot} plot
 * @param {number | null} place
 */
function overlay({ axis, draw }, place) {
  if (!cursor || place === null) return null;
  const { x, anchor = x } = cursor;
  return [
    anchor !== x &&
      h('span.selection', { style: position(axis, [Math.min(anchor, x), Math.max(anchor, x)]) }),
    h('span.crosshair', { style: { left: `${100 * shareOf(axis.range, place)}%` } }),
    draw(place, x),
  ];
}
