// Single values: a status, a time, a share.
import { h } from '../core/dom.js';
import { formats, number, percent, recency, words } from '../core/format.js';
import { recordHref } from '../core/route.js';
import { blameLabel, inferenceSentence } from '../model/explanations.js';
import { toneOf } from '../model/statuses.js';
import { icon } from './icons.js';

/** @param {{status: string | null, inferred?: Inference | null, stalled?: boolean}} record */
export function statusBadge({ status, inferred, stalled }) {
  if (stalled)
    return h(
      'span.status.stopped',
      { title: 'Running, but making no progress' },
      icon('stalled'),
      'Stalled',
    );
  const tone = toneOf(status);
  return h(
    `span.status.${tone}.${inferred ? 'inferred' : ''}`,
    { title: inferred && inferenceSentence(inferred) },
    icon(tone),
    words(status ?? 'unknown'),
    inferred && h('em', ' inferred'),
  );
}

/** @param {string} blame */
export function blameTag(blame) {
  if (blame === 'unknown') return h('span.tag', blameLabel(blame));
  return h(`span.status.${blame === 'user' ? 'active' : 'waiting'}`, `Blame: ${blame}`);
}

export function nothing() {
  return h('span.muted', '–');
}

/**
 * @param {string | null | undefined} time
 * @param {(time: number) => string} format
 */
export function moment(time, format = recency) {
  if (!time) return nothing();
  const ms = Date.parse(time);
  return h('time', { datetime: new Date(ms).toISOString(), title: time }, format(ms));
}

/** @param {string | null | undefined} time */
export function exactMoment(time) {
  return moment(time, formats.full.format);
}

/**
 * @param {string | null} name
 * @param {string} cluster
 */
export function experimentLink(name, cluster) {
  return name
    ? h('a', { href: recordHref('experiments', { id: name, cluster }) }, name)
    : nothing();
}

/** @param {number | null} ratio */
export function goodputMeter(ratio) {
  if (ratio === null) return nothing();
  const fill = h('span', { style: { width: `${Math.min(ratio, 1) * 100}%` } });
  return h('span.goodput', h('span.meter', fill), percent(ratio));
}

/**
 * The resources that people count. Ray also lists memory and its own markers.
 * @param {Record<string, number> | null} resources
 */
export function resourceList(resources) {
  const counted = Object.entries(resources ?? {}).filter(
    ([name]) => !/memory$|^node:|^accelerator_type:|_group_/.test(name),
  );
  return counted.map(([name, amount]) => `${number(amount)} ${name}`).join(', ') || nothing();
}
