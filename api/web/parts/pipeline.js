// A dataset's operators as a graph that runs down the page, each with what it did.
import { anyOf } from '../core/api.js';
import { h } from '../core/dom.js';
import { bytes, duration, number, plural } from '../core/format.js';
import { listHref } from '../core/route.js';
import { junctionsOf, slowestOf, timesOf } from '../model/pipeline.js';
import { toneOf } from '../model/statuses.js';
import { legend } from './bars.js';
import { countLink } from './counts.js';
import { emptyNote } from './frames.js';
import { recordLink } from './references.js';
import { statusBadge } from './values.js';

const TRACK_PX = 14;
const DOT_TOP_PX = 19;
const PAST_THE_ROW_PX = 9999; // a row clips its lines, however tall it is
const MOST_COLUMNS = 8;

const MEASURES = {
  tasks: { unit: 'in tasks', meaning: 'Time in tasks, added up', style: 'active' },
  elapsed: { unit: 'elapsed', meaning: 'Elapsed, where Ray names no tasks', style: 'waiting' },
};

/** @param {Dataset[]} datasets */
export function measureLegend(datasets) {
  const used = new Set(datasets.flatMap(timesOf).flatMap((time) => time?.measure ?? []));
  return legend([...used].sort().map((name) => [MEASURES[name].meaning, MEASURES[name].style]));
}

/**
 * @param {Dataset} dataset
 * @param {string} [currentId] the operator whose page this is
 */
export function pipeline(dataset, currentId) {
  const { operators, failure } = dataset;
  if (!operators.length) return emptyNote('Ray reported no operators');
  const junctions = junctionsOf(operators);
  const width = TRACK_PX * (Math.max(...junctions.map(({ track }) => track)) + 1);
  const times = timesOf(dataset);
  const longest = Math.max(...times.map((time) => time?.seconds ?? 0));
  const slowest = slowestOf(dataset);

  const rows = operators.map((operator, row) => {
    const isCulprit = failure?.operator_id === operator.id;
    const inputs = operators.filter(({ id }) => operator.inputs?.includes(id));
    return h(
      `li.operator.${isCulprit ? 'culprit' : ''}`,
      { 'data-key': operator.id, 'aria-current': operator.id === currentId && 'true' },
      junction(junctions[row], toneOf(operator.status)),
      h(
        'div.operator-head',
        recordLink('operators', operator.id, operator.cluster, operator.name),
        statusBadge(operator),
        operator === slowest && h('span.tag', 'Took longest'),
        inputs.length > 0 &&
          h('span.unseen', `Reads ${inputs.map(({ name }) => name).join(' and ')}`),
      ),
      timeBar(times[row], longest),
      h(
        'div.operator-body',
        isCulprit && failure.message && h('p.exception.code.bad', failure.message),
        [operator.hanging_message, operator.high_memory_message].map(
          (warning) => warning && h('p.warning.stopped', warning),
        ),
        h('p.amounts.muted', taskCounts(operator), amounts(operator)),
        schema(operator),
      ),
    );
  });
  return h('ol.pipeline', { style: { '--tracks': `${width}px` } }, rows);
}

/**
 * @param {import('../model/pipeline.js').Junction} lines
 * @param {Tone} tone
 */
function junction({ track, inputs, passing, hasOutput }, tone) {
  /** @param {number} each */
  const x = (each) => TRACK_PX * (each + 0.5);
  const dot = `${x(track)} ${DOT_TOP_PX}`;
  const edges = [
    ...passing.map((each) => `M${x(each)} 0V${PAST_THE_ROW_PX}`),
    ...inputs.map((each) => `M${x(each)} 0Q${x(each)} ${DOT_TOP_PX} ${dot}`),
    hasOutput ? `M${dot}V${PAST_THE_ROW_PX}` : '',
  ];
  return h(
    'svg.junction',
    { 'aria-hidden': 'true' },
    h('path.edges', { d: edges.join('') }),
    h(`path.stage.${tone}`, { d: `M${dot}h0` }),
  );
}

/**
 * @param {ReturnType<timesOf>[number]} time
 * @param {number} longest
 */
function timeBar(time, longest) {
  if (!time) return null;
  const { unit, style } = MEASURES[time.measure];
  const width = `${(100 * time.seconds) / (longest || 1)}%`;
  return h(
    `div.operator-time.${style}`,
    h('span.meter', h('span', { style: { width } })),
    h('span', h('strong', duration(time.seconds)), h('span.muted', ` ${unit}`)),
  );
}

/** @param {Operator} operator */
function taskCounts({ id, cluster, tasks: { total, failed } }) {
  const filters = { cluster: anyOf(cluster), of_operator: anyOf(id) };
  const ofFailed = listHref('tasks', { ...filters, status: 'failed' });
  return [
    total > 0 && countLink('tasks', filters, total, 'task'),
    failed > 0 && h('a', { href: ofFailed }, `${number(failed)} failed`),
  ];
}

/**
 * What a poll told of a dataset or an operator.
 * @param {Row} record
 */
export function amounts({ output_rows, total_rows, progress, total, peak_bytes, spilled_bytes }) {
  const rows = output_rows ?? total_rows;
  return [
    rows !== null && plural(rows, 'row'),
    progress !== null &&
      (total > progress
        ? `${number(progress)} of ${plural(total, 'block')}`
        : plural(progress, 'block')),
    peak_bytes > 0 && `${bytes(peak_bytes)} at its peak`,
    spilled_bytes > 0 && `${bytes(spilled_bytes)} spilled`,
  ].map((text) => text && h('span', text));
}

/** @param {Operator} operator */
function schema({ schema }) {
  const columns = Object.entries(schema ?? {});
  if (!columns.length) return null;
  return h(
    'p.schema.code',
    columns
      .slice(0, MOST_COLUMNS)
      .map(([name, type]) => h('span', name, h('span.muted', `: ${type}`))),
    columns.length > MOST_COLUMNS &&
      h('span.muted', `and ${number(columns.length - MOST_COLUMNS)} more`),
  );
}
