// Records as lanes on one axis.
import { h } from '../core/dom.js';
import { duration, formats, words } from '../core/format.js';
import { failureLabel } from '../model/explanations.js';
import { lifespan, phasesOf } from '../model/phases.js';
import { isOpen, toneOf } from '../model/statuses.js';
import { isInSight, makeAxis, onAxis, position } from './axis.js';
import { legend } from './bars.js';
import { card } from './frames.js';
import { icon } from './icons.js';

/**
 * @typedef {{range: import('../model/scales.js').Range, style: string, text: string, title: string}} Bar
 * @typedef {object} Lane
 * @property {string} label
 * @property {Row} record
 * @property {Bar[]} bars
 * @property {number} [end] where its outcome is marked
 * @property {Mark[]} [marks]
 * @property {number} [color] of its curves
 * @property {string} [href]
 * @property {boolean} [isCurrent]
 */

/**
 * Nothing, if the record has no time.
 * @param {Row} record
 */
export function timelineCard(record) {
  const life = lifespan(record);
  if (!life) return null;
  const axis = makeAxis('time', [life.start, life.end]);
  return card(
    {
      title: 'Timeline',
      note: `from ${formats.full.format(life.start)}`,
      actions: legend(phaseLegend([record])),
    },
    onAxis(axis, lane({ label: 'Status', record, ...overTime(record) }, axis)),
  );
}

/**
 * @param {Row[]} records
 * @returns {[label: string, style: string][]}
 */
export function phaseLegend(records) {
  const statuses = new Set(records.flatMap(phasesOf).map(({ status }) => status));
  if (statuses.has('SCHEDULING')) statuses.delete('PENDING'); // an attempt's word for the same wait
  return [...statuses].map((status) => [phaseName(status), phaseStyle(status)]);
}

/**
 * A record's phases, for a lane on an axis of time.
 * @param {Row} record
 * @returns {Pick<Lane, 'bars' | 'end'>}
 */
export function overTime(record) {
  const bars = phasesOf(record).map(({ status, start, end }) => {
    const text = `${phaseName(status)} ${duration((end - start) / 1000)}`;
    const title = `${text}, from ${formats.full.format(start)}`;
    return /** @type {Bar} */ ({ range: [start, end], style: phaseStyle(status), text, title });
  });
  return { bars, end: lifespan(record)?.end };
}

/** @param {string | null} status */
function phaseName(status) {
  return status ? words(status) : 'Not observed';
}

/** @param {string | null} status */
function phaseStyle(status) {
  if (!status) return 'over.hatched';
  return status === 'INITIALIZING' ? 'over' : toneOf(status);
}

/**
 * @param {Lane} lane
 * @param {Axis} axis
 */
export function lane({ label, record, bars, end, marks = [], color, href, isCurrent }, axis) {
  const tone = record.stalled ? 'stopped' : toneOf(record.status);
  const status = record.stalled ? 'Stalled' : words(record.status ?? 'unknown');
  const outcome = record.failure && href ? failureLabel(record.failure) : status;
  return h(
    href ? 'a.lane' : 'div.lane.whole',
    { href, 'aria-current': isCurrent && 'true', 'data-key': `${label} ${record.id}` },
    h('span.lane-name', label, color !== undefined && h(`span.stroke.color-${color}`)),
    h(
      'span.track',
      bars
        .filter(({ range }) => isInSight(axis, range))
        .map(({ range, style, text, title }) =>
          h(`span.phase.${style}`, { title, style: position(axis, range) }, h('span', text)),
        ),
      marks.map(({ kind, range, title }) =>
        h(`span.mark.${kind}`, { title, style: position(axis, range) }),
      ),
      end !== undefined &&
        !isOpen(record.status) &&
        isInSight(axis, [end, end]) &&
        h(
          `span.end.${tone}.${record.inferred ? 'inferred' : ''}`,
          { style: { left: position(axis, [end, end]).left } },
          icon(tone),
        ),
    ),
    h(
      'span.outcome',
      h(
        `span.${tone}`,
        { title: record.failure?.message },
        outcome,
        record.inferred && h('em', ' inferred'),
      ),
      h('span.muted', duration(record.duration_s)),
    ),
  );
}
