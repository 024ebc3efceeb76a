// Several runs side by side: their curves overlaid, and the settings that differ.
import { anyOf, ApiError, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { plural, shortId } from '../core/format.js';
import { listHref } from '../core/route.js';
import { keyColumn, overlayCard, stroke } from '../curves/overlay.js';
import { chosenRuns, MOST_COMPARED, parseRunKey } from '../model/choices.js';
import { isOpen } from '../model/statuses.js';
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
  const cards = await Promise.all([
    overlayCard('runs', runs, query),
    runs.length > 1 && settingsCard(runs),
  ]);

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

/** @param {Row[]} runs */
function runsCard(runs) {
  return card({ title: 'Runs' }, table('Runs', [keyColumn('runs'), ...COLUMNS], runs));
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
