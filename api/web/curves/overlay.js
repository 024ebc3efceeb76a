// The curves of several runs or trials, one over another. Each record needs a `label` and a `color`.
import { anyOf, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { measure, words } from '../core/format.js';
import { recordHref } from '../core/route.js';
import { metricsOf } from '../model/curves.js';
import { KINDS } from '../model/kinds.js';
import { extent } from '../model/scales.js';
import { makeAxis, onAxis } from '../parts/axis.js';
import { card, emptyNote } from '../parts/frames.js';
import { chart, valueSummary } from './chart.js';
import { csvUrl, loadCurves, loadMetrics } from './series.js';
import { pointTable } from './table.js';
import { chartToolbar } from './toolbar.js';

/** @typedef {import('./series.js').Reporters} Reporters */

/** @param {Row} record */
export function stroke({ color }) {
  return h(`span.stroke.color-${color}`);
}

/**
 * The link to each record, beside the color of its curves.
 * @param {Reporters} kind
 * @returns {Column}
 */
export function keyColumn(kind) {
  return {
    label: words(KINDS[kind].one),
    fields: [],
    style: 'title',
    cell: (record) => [stroke(record), h('a', { href: recordHref(kind, record) }, record.label)],
  };
}

/**
 * @param {Reporters} kind
 * @param {Row[]} records
 * @param {Route['query']} query
 * @param {string} [favorite] the metric to draw until the URL chooses
 */
export async function overlayCard(kind, records, query, favorite) {
  const [metrics, sources] = await Promise.all([
    loadMetrics(kind, records, query, favorite),
    Promise.all(records.map((record) => sourceOf(kind, record))),
  ]);
  const isAlone = records.length === 1;
  if (!metrics.names.length)
    return card(
      { title: 'Curves' },
      emptyNote(isAlone ? 'No points were recorded' : `No points were recorded for these ${kind}`),
    );

  const { chosen } = metrics;
  const { one } = KINDS[kind];
  const isByStep = query.x !== 'time';
  const coarse = await loadCurves(sources, chosen, isByStep);
  const range = extent(coarse.flatMap(({ points }) => points.map(({ x }) => x))) ?? [0, 1];
  const axis = makeAxis(isByStep ? 'step' : 'elapsed', range, query.zoom);
  const curves = axis.zoom ? await loadCurves(sources, chosen, isByStep, axis.zoom) : coarse;
  /** @param {string} name */
  function chartOf(name) {
    const own = curves.filter((curve) => curve.name === name);
    const summary = isAlone ? valueSummary(own, axis) : lastValues(kind, records, name);
    return chart(name, own, axis, { isLog: query.scale === 'log', summary });
  }
  const byTime = `by time since ${isAlone ? 'it' : `each ${one}`} started`;
  return card(
    { title: 'Curves', note: isByStep ? 'by step' : byTime },
    chartToolbar(metrics, axis, query),
    query.view === 'table'
      ? pointTable(curves, chosen, axis, {
          whose: words(one),
          csvUrl: csvUrl(kind, records, chosen),
        })
      : chosen.length > 0 && h('div.overlaid', onAxis(axis, chosen.map(chartOf))),
  );
}

/**
 * @param {Reporters} kind
 * @param {Row} record
 * @returns {Promise<import('./series.js').Source>}
 */
async function sourceOf(kind, record) {
  const { id, cluster, label, color } = record;
  const query = { cluster: anyOf(cluster), run_id: anyOf(id), sort: 'start_time' };
  /** @type {Row[]} */
  const attempts = record.restarts
    ? (await get(apiUrl('attempts', { ...query, fields: 'id', limit: 1000 }))).items
    : [];
  /** @param {string | null} attempt */
  function style(attempt) {
    const number = attempts.findIndex(({ id }) => id === attempt) + 1;
    return { label: number ? `${label}, attempt ${number}` : label, color };
  }
  return { kind, record, origin: Date.parse(record.start_time ?? '') || 0, style };
}

/**
 * @param {Reporters} kind
 * @param {Row[]} records
 * @param {string} name
 */
function lastValues(kind, records, name) {
  return h(
    'ul.last-values',
    records.map((record) => {
      const value = metricsOf(record, KINDS[kind].metrics ?? '').get(name);
      return (
        value !== undefined &&
        h(
          'li',
          stroke(record),
          h('span.clipped.muted', { title: record.label }, record.label),
          h('span.number', measure(value)),
        )
      );
    }),
  );
}
