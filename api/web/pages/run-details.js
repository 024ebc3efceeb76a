// A run's links, settings and datasets.
import { anyOf } from '../core/api.js';
import { h } from '../core/dom.js';
import { duration } from '../core/format.js';
import { listHref } from '../core/route.js';
import * as column from '../parts/columns.js';
import { isBlank, tree } from '../parts/fields.js';
import { card, factList } from '../parts/frames.js';
import { table } from '../parts/table.js';
import { clusterLink, recordLink } from '../parts/references.js';
import { exactMoment } from '../parts/values.js';

const MOST_INPUTS = 5;
const INPUT_COLUMNS = [
  column.title('Dataset', 'datasets'),
  column.status,
  column.started,
  column.duration,
];

/** @param {Run} run */
export function detailCards(run) {
  const datasets = datasetsOf(run);
  const settings = {
    ...run.run_settings,
    datasets: null,
    framework_versions: run.framework_versions,
  };
  const others = [
    inputsCard(run),
    !Object.values(settings).every(isBlank) && card({ title: 'Settings' }, tree(settings)),
    datasets.length > 0 && card({ title: 'Datasets' }, factList(datasets)),
  ].filter(Boolean);
  return h(
    'div.columns.ragged',
    card({ title: 'Details' }, facts(run)),
    others.length > 0 && h('div.pile', others),
  );
}

/** @param {Run} run */
function inputsCard({ cluster, job_id: job, start_time, end_time, input_datasets: inputs }) {
  if (!inputs.length) return null;
  const all = listHref('datasets', {
    cluster: anyOf(cluster),
    job_id: anyOf(job),
    'start_time.gte': start_time,
    until: end_time,
  });
  return card(
    { title: 'Input datasets', actions: h('a.quiet', { href: all }, 'See all') },
    table('Input datasets', INPUT_COLUMNS, inputs.slice(0, MOST_INPUTS)),
  );
}

/** @param {Run} run */
function facts(run) {
  const { cluster, job_id: job, controller_actor_id: controller } = run;
  /** @param {number | null} seconds */
  const time = (seconds) => (seconds ? duration(seconds) : null);
  /** @param {string | null} text */
  const code = (text) => text && h('span.code', text);
  const actors = job && listHref('actors', { cluster: anyOf(cluster), job_id: anyOf(job) });
  return factList([
    ['ID', code(run.id)],
    ['Cluster', clusterLink(cluster)],
    [
      'Job',
      job &&
        h('span.links', recordLink('jobs', job, cluster), h('a', { href: actors }, 'Its actors')),
    ],
    ['Controller', controller && recordLink('actors', controller, cluster)],
    ['Started', run.start_time && exactMoment(run.start_time)],
    ['Ended', run.end_time && exactMoment(run.end_time)],
    ['Initializing', time(run.initializing_s)],
    ['Scheduling', time(run.scheduling_s)],
    ['Running', time(run.running_s)],
    ['Restarting', time(run.restarting_s)],
    ['Stalled', time(run.stalled_s)],
    ['Lost', time(run.lost_s)],
    ['Detail', !run.failure && run.status_detail],
    ['Lease', time(run.lease_s)],
    ['Last heartbeat', run.heartbeat_time && exactMoment(run.heartbeat_time)],
    ['Ray Train', trainVersion(run)],
    ['Controller log', code(run.controller_log_file_path)],
  ]);
}

/**
 * A trainer without Ray may report in Train V1's shape, but has neither of Ray's ids.
 * @param {Run} run
 */
function trainVersion({ ray_train_version: version, job_id, controller_actor_id }) {
  return version && (job_id || controller_actor_id) ? `V${version}` : null;
}

/**
 * Train V1 reports what its datasets are, and newer Ray how they are read.
 * @param {Run} run
 * @returns {[string, Child][]}
 */
function datasetsOf(run) {
  const options = run.dataset_options ?? {};
  /** @type {Record<string, string>[]} */
  const reported = run.datasets ?? [];
  return [...new Set([...reported.map(({ name }) => name), ...Object.keys(options)])].map(
    (name) => {
      const dataset = reported.find((each) => each.name === name);
      const split = options[name]?.split;
      const notes = [
        dataset?.dataset_name && `Named ${dataset.dataset_name}`,
        dataset?.dataset_uuid && `UUID ${dataset.dataset_uuid}`,
        split === true && 'Split among the workers',
        split === false && 'Whole on every worker',
      ];
      return [name, notes.filter(Boolean).join(' · ') || '–'];
    },
  );
}
