// The part of an axis that is in sight, which the URL holds as `zoom=FROM,TO`.
import { hrefWith } from '../core/route.js';
import { valueAt, zoomed } from '../model/scales.js';

/**
 * @param {Axis} axis
 * @param {import('../model/scales.js').Range} range
 */
export function zoomTo({ whole }, range) {
  const from = Math.floor(range[0]);
  const to = Math.max(Math.ceil(range[1]), from + 1);
  const isWhole = from <= whole[0] && to >= whole[1];
  location.assign(hrefWith({ zoom: isWhole ? null : `${from},${to}` }));
}

/**
 * @param {Axis} axis
 * @param {number} factor
 * @param {number} centre the middle stands in for one that is out of sight
 */
export function zoomBy(axis, factor, centre = NaN) {
  const { range, whole } = axis;
  const isInSight = centre >= range[0] && centre <= range[1];
  zoomTo(axis, zoomed(range, whole, factor, isInSight ? centre : valueAt(range, 0.5)));
}

/**
 * @param {Axis} axis
 * @param {number} direction -1 or 1
 */
export function pan(axis, direction) {
  const [from, to] = axis.range;
  const shift = (direction * (to - from)) / 2;
  zoomTo(axis, zoomed([from + shift, to + shift], axis.whole, 1, from));
}
