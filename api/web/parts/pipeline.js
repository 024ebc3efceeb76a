// A dataset's operators as a graph that runs down the page, each with what it did.
import { anyOf, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { bytes, duration, number, plural } from '../core/format.js';
import { listHref } from '../core/route.js';
import { junctionsOf, slowestOf, timesOf } from '../model/pipeline.js';
import { toneOf } from '../model/statuses.js';
import { legend } from './bars.js';
import { emptyNote } from './frames.js';
import { recordLink, statusBadge } from './values.js';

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
export async function pipeline(dataset, currentId) {
  const { operators, failure } = dataset;
  if (!operators.length) return emptyNote('Ray reported no operators');
  const labelled = await labelledTasks(dataset);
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
        h('p.amounts.muted', taskCounts(operator, labelled), amounts(operator)),
        schema(operator),
      ),
    );
  });
  return h('ol.pipeline', { style: { '--tracks': `${width}px` } }, rows);
}

/**
 * How many tasks carry each operator's id.
 * @param {Dataset} dataset
 * @returns {Promise<Summary['groups']>}
 */
async function labelledTasks({ cluster, operators }) {
  const ids = operators.filter(({ tasks }) => tasks.total).map(({ id }) => id);
  if (!ids.length) return [];
  const query = { cluster: anyOf(cluster), operator_id: anyOf(...ids), group_by: 'operator_id' };
  return (await get(apiUrl('summary/tasks', query))).groups;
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

/**
 * The calls to a pool's actors count, but carry no id to list them by. A count that has some is no link.
 * @param {Operator} operator
 * @param {Summary['groups']} labelled
 */
function taskCounts({ id, cluster, tasks }, labelled) {
  const listed = labelled.find(({ key }) => key === id);
  /** @type {(text: string, isListed: boolean, status?: string) => Child} */
  const count = (text, isListed, status) => {
    const href = listHref('tasks', { cluster: anyOf(cluster), operator_id: anyOf(id), status });
    return isListed ? h('a', { href }, text) : h('span', text);
  };
  return [
    tasks.total > 0 && count(plural(tasks.total, 'task'), listed?.total === tasks.total),
    tasks.failed > 0 &&
      count(`${number(tasks.failed)} failed`, listed?.by_status.FAILED === tasks.failed, 'failed'),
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
