// Records as lanes on one time axis.
import { h } from '../core/dom.js';
import { duration, formats, words } from '../core/format.js';
import { timeTicks } from '../model/axes.js';
import { causeLabel } from '../model/explanations.js';
import { lifespan, phasesOf } from '../model/phases.js';
import { isOpen, toneOf } from '../model/statuses.js';
import { legend } from './bars.js';
import { card } from './frames.js';
import { icon } from './icons.js';

/**
 * @typedef {{label: string, record: Row, href?: string, isCurrent?: boolean}} Lane
 * @typedef {(time: number) => number} Scale from a time to a percentage of the axis
 */

/**
 * Nothing, if no lane has a time.
 * @param {Lane[]} lanes
 * @param {Child} footer
 */
export function timelineCard(lanes, footer = null) {
  const lives = lanes.flatMap(({ record }) => lifespan(record) ?? []);
  if (!lives.length) return null;
  const start = Math.min(...lives.map((life) => life.start));
  const end = Math.max(start + 1, ...lives.map((life) => life.end));
  /** @type {Scale} */
  const scale = (time) => (100 * (time - start)) / (end - start);

  const ticks = timeTicks(start, end).map(({ time, label }) =>
    h('div.tick', { style: { left: `${scale(time)}%` } }, h('span', label)),
  );
  const statuses = new Set(
    lanes.flatMap(({ record }) => phasesOf(record).map(({ status }) => status)),
  );
  if (statuses.has('SCHEDULING')) statuses.delete('PENDING'); // an attempt's word for the same wait
  return card(
    {
      title: 'Timeline',
      note: `from ${formats.full.format(start)}`,
      actions: legend([...statuses].map((status) => [phaseName(status), phaseStyle(status)])),
    },
    h(
      'div.timeline',
      h('div.axis', { 'aria-hidden': 'true' }, ticks),
      lanes.map((each) => lane(each, scale)),
    ),
    footer && h('p.card-foot', [footer]),
  );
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
 * @param {Scale} scale
 */
function lane({ label, record, href, isCurrent }, scale) {
  const life = lifespan(record);
  const tone = toneOf(record.status);
  const outcome =
    record.failure && href ? causeLabel(record.failure.cause) : words(record.status ?? 'unknown');
  const end =
    life &&
    !isOpen(record.status) &&
    h(
      `span.end.${tone}.${record.inferred ? 'inferred' : ''}`,
      { style: { left: `${scale(life.end)}%` } },
      icon(tone),
    );
  return h(
    href ? 'a.lane' : 'div.lane.whole',
    { href, 'aria-current': isCurrent && 'true', 'data-key': `${label} ${record.id}` },
    h('span.lane-name', label),
    h(
      'span.track',
      phasesOf(record).map((phase) => span(phase, scale)),
      end,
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

/**
 * @param {import('../model/phases.js').Phase} phase
 * @param {Scale} scale
 */
function span({ status, start, end }, scale) {
  const text = `${phaseName(status)} ${duration((end - start) / 1000)}`;
  return h(
    `span.phase.${phaseStyle(status)}`,
    {
      title: `${text}, from ${formats.full.format(start)}`,
      style: { left: `${scale(start)}%`, width: `${scale(end) - scale(start)}%` },
    },
    h('span', text),
  );
}
