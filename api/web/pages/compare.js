// Several runs side by side: their curves overlaid, and the settings that differ.
import { anyOf, ApiError, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { measure, plural, shortId } from '../core/format.js';
import { listHref, recordHref } from '../core/route.js';
import { chart } from '../curves/chart.js';
import { csvUrl, loadCurves, loadMetrics } from '../curves/series.js';
import { pointTable } from '../curves/table.js';
import { chartToolbar } from '../curves/toolbar.js';
import { chosenRuns, MOST_COMPARED, parseRunKey } from '../model/choices.js';
import { extent } from '../model/scales.js';
import { isOpen } from '../model/statuses.js';
import { makeAxis, onAxis } from '../parts/axis.js';
import * as column from '../parts/columns.js';
import { buttonLink, curlButton } from '../parts/controls.js';
import { card, emptyNote, notice, pageHeader } from '../parts/frames.js';
import { fieldsOf, table } from '../parts/table.js';
import { nothing } from '../parts/values.js';

const COLUMNS = [
  column.runStatus,
  column.failure,
  column.started,
  column.duration,
  column.count('Last step', 'last_step'),
  column.share('Effective goodput', 'effective_goodput'),
  column.count('GPU-hours', 'gpu_hours'),
];
const FIELDS = `${fieldsOf(COLUMNS)},name,restarts,last_metrics`;

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function compareView({ query }) {
  const keys = chosenRuns(query);
  const found = await Promise.all(keys.slice(0, MOST_COMPARED).map(loadRun));
  const runs = labelled(found.flat());
  const missing = keys.filter((_, index) => found[index]?.length === 0);
  const cards = await Promise.all([curvesCard(runs, query), runs.length > 1 && settingsCard(runs)]);

  const title = runs.length ? `Comparison of ${plural(runs.length, 'run')}` : 'Comparison';
  const body = [
    pageHeader({
      title,
      above: h('a', { href: listHref('runs') }, 'Runs'),
      actions: buttonLink('Choose runs', listHref('runs', { runs: query.runs })),
    }),
    missing.length > 0 &&
      notice(`There is no run ${missing.map((key) => parseRunKey(key).id).join(', ')}.`),
    keys.length > MOST_COMPARED && notice(`Only the first ${MOST_COMPARED} runs are compared.`),
    runs.length
      ? [runsCard(runs), cards]
      : h('section.card', emptyNote('No runs to compare', 'Tick some in the list of runs.')),
  ];
  return { title, body, kinds: ['runs'], isGrowing: runs.some(({ status }) => isOpen(status)) };
}

/**
 * From the list, which leaves out a run's workers.
 * @param {string} key
 * @returns {Promise<Row[]>} the run, or nothing
 */
async function loadRun(key) {
  const { id, cluster } = parseRunKey(key);
  const query = { id: anyOf(id), cluster: cluster && anyOf(cluster), fields: FIELDS, limit: 1 };
  return (await get(apiUrl('runs', query))).items;
}

/**
 * Gives each run a color, and a label that tells it from others of its name.
 * @param {Row[]} runs
 * @returns {Row[]}
 */
function labelled(runs) {
  return runs.map((run, color) => {
    const id = shortId(run.id);
    const isShared = runs.some((other) => other !== run && other.name === run.name);
    return { ...run, color, label: run.name ? `${run.name}${isShared ? ` (${id})` : ''}` : id };
  });
}

/** @param {Row} run */
function stroke({ color }) {
  return h(`span.stroke.color-${color}`);
}

/** @param {Row[]} runs */
function runsCard(runs) {
  /** @type {Column} */
  const name = {
    label: 'Run',
    fields: [],
    style: 'title',
    cell: (run) => [stroke(run), h('a', { href: recordHref('runs', run) }, run.label)],
  };
  return card({ title: 'Runs' }, table('Runs', [name, ...COLUMNS], runs));
}

/**
 * @param {Row} run
 * @returns {Promise<import('../curves/series.js').Source>}
 */
async function sourceOf(run) {
  const query = { cluster: anyOf(run.cluster), run_id: anyOf(run.id), sort: 'start_time' };
  /** @type {Row[]} */
  const attempts = run.restarts
    ? (await get(apiUrl('attempts', { ...query, fields: 'id', limit: 1000 }))).items
    : [];
  /** @param {string | null} attempt */
  function style(attempt) {
    const number = attempts.findIndex(({ id }) => id === attempt) + 1;
    return { label: number ? `${run.label}, attempt ${number}` : run.label, color: run.color };
  }
  return { run, origin: Date.parse(run.start_time ?? '') || 0, style };
}

/**
 * @param {Row[]} runs
 * @param {Route['query']} query
 */
async function curvesCard(runs, query) {
  const [metrics, sources] = await Promise.all([
    loadMetrics(runs, query),
    Promise.all(runs.map(sourceOf)),
  ]);
  if (!metrics.names.length)
    return card({ title: 'Curves' }, emptyNote('None of these runs reported a metric'));

  const { chosen } = metrics;
  const isByStep = query.x !== 'time';
  const coarse = await loadCurves(sources, chosen, isByStep);
  const range = extent(coarse.flatMap(({ points }) => points.map(({ x }) => x))) ?? [0, 1];
  const axis = makeAxis(isByStep ? 'step' : 'elapsed', range, query.zoom);
  const curves = axis.zoom ? await loadCurves(sources, chosen, isByStep, axis.zoom) : coarse;
  /** @param {string} name */
  const chartOf = (name) =>
    chart(
      name,
      curves.filter((curve) => curve.name === name),
      axis,
      { isLog: query.scale === 'log', summary: lastValues(runs, name) },
    );
  return card(
    { title: 'Curves', note: isByStep ? 'by step' : 'by time since each run started' },
    chartToolbar(metrics, axis, query),
    query.view === 'table'
      ? pointTable(curves, chosen, axis, { whose: 'Run', csvUrl: csvUrl(runs, chosen) })
      : chosen.length > 0 && h('div.overlaid', onAxis(axis, chosen.map(chartOf))),
  );
}

/**
 * @param {Row[]} runs
 * @param {string} name
 */
function lastValues(runs, name) {
  return h(
    'ul.last-values',
    runs
      .filter((run) => Object.hasOwn(run.last_metrics ?? {}, name))
      .map((run) =>
        h(
          'li',
          stroke(run),
          h('span.clipped.muted', { title: run.label }, run.label),
          h('span.number', measure(Number(run.last_metrics[name]))),
        ),
      ),
  );
}

/** @param {Row[]} runs */
async function settingsCard(runs) {
  const [{ cluster }] = runs;
  const url = apiUrl('compare', {
    run_id: anyOf(...runs.map(({ id }) => id)),
    cluster: runs.every((run) => run.cluster === cluster) ? cluster : null,
  });
  const head = {
    title: 'Settings and versions',
    note: 'those that differ',
    actions: curlButton(url),
  };
  const reply = await get(url).catch((error) => {
    if (error instanceof ApiError && error.status === 409) return null;
    throw error;
  });
  if (!reply) return card(head, emptyNote('Several clusters have a run with one of these ids'));

  /** @type {Column[]} */
  const columns = [
    { label: 'Setting', fields: [], style: 'code.path', cell: (row) => row.key },
    ...runs.map((run, index) => ({
      label: [stroke(run), run.label],
      fields: [],
      style: 'code.setting',
      cell: (/** @type {Row} */ { values }) => setting(values[index], values[0]),
    })),
  ];
  const rows = reply.differences.map((/** @type {Row} */ row) => ({ ...row, id: row.key }));
  return card(head, rows.length ? table('Settings', columns, rows) : emptyNote('None differs'));
}

/**
 * Marks a value that is not the first run's.
 * @param {unknown} value
 * @param {unknown} first
 */
function setting(value, first) {
  if (value === null) return nothing();
  const json = JSON.stringify(value);
  return h(
    json === JSON.stringify(first) ? 'span' : 'strong.changed',
    typeof value === 'string' ? value : json,
  );
}
