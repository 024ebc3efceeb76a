// How each kind of record is listed, and what it is related to.
import { shortPath, words } from '../core/format.js';
import * as column from '../parts/columns.js';

/**
 * @typedef {object} Kind
 * @property {string} one the noun for one record
 * @property {string} about
 * @property {Column[]} columns
 * @property {string} [sort] its order, unless that is newest first
 * @property {string} [bars] the field whose values get a stacked bar each
 * @property {string} [pastBars] the same at a past moment, if it differs
 * @property {string} [searched] what its search looks at, if that is not plain
 * @property {boolean} [hasFailures]
 * @property {string} [metrics] the field whose members can be columns
 * @property {boolean} [uncounted] it has no summary, and no changes
 * @property {(row: Row) => string | null} [name]
 * @property {[kind: string, field: string][]} [referrers] the records that hold its id
 */

const { status, started, duration, cluster, node } = column;
const job = column.reference('Job', 'job_id', 'jobs');
const run = column.reference('Run', 'run_id', 'runs', 'run');
const usual = [started, duration, cluster];
const minorDuration = { ...duration, style: 'number.minor' };

/** @type {Record<string, Kind>} */
export const KINDS = {
  runs: {
    one: 'run',
    about: 'Every training run, across all clusters.',
    name: (row) => row.name,
    hasFailures: true,
    metrics: 'last_metrics',
    columns: [
      column.title('Run', 'runs', 'name'),
      column.runStatus,
      column.failure,
      started,
      minorDuration,
      column.count('Restarts', 'restarts'),
      column.share('Goodput', 'goodput'),
      column.share('Effective', 'effective_goodput'),
      column.count('GPUs', 'gpus'),
      cluster,
    ],
  },
  attempts: {
    one: 'attempt',
    about: 'Each start of a run’s worker group.',
    hasFailures: true,
    referrers: [['workers', 'attempt_id']],
    columns: [
      column.attempt,
      run,
      status,
      column.failure,
      column.blame,
      started,
      minorDuration,
      cluster,
    ],
  },
  workers: {
    one: 'worker',
    about: 'The training workers of every attempt.',
    name: (row) => `Rank ${row.world_rank}`,
    sort: 'world_rank', // they start together, and ties go by their ids, as text
    pastBars: 'node_ip',
    columns: [
      column.worker,
      run,
      status,
      column.text('Node IP', 'node_ip', 'fill'),
      started,
      minorDuration,
      cluster,
    ],
  },
  checkpoints: {
    one: 'checkpoint',
    about: 'What runs saved, and at which step.',
    name: (row) => row.path?.split('/').filter(Boolean).at(-1),
    searched: 'paths',
    uncounted: true,
    columns: [
      column.checkpoint,
      run,
      column.count('Step', 'step'),
      column.time('Saved', 'time'),
      cluster,
    ],
  },
  trials: {
    one: 'trial',
    about: 'The trials of every Tune experiment.',
    hasFailures: true,
    bars: 'experiment',
    metrics: 'last_result',
    columns: [
      column.title('Trial', 'trials'),
      status,
      column.experiment,
      column.text('Parameters', 'experiment_tag', 'fill'),
      column.category,
      ...usual,
    ],
  },
  jobs: {
    one: 'job',
    about: 'Submitted jobs, and drivers that connected by themselves.',
    bars: 'cluster',
    hasFailures: true,
    columns: [
      column.title('Job', 'jobs'),
      status,
      column.text('Entrypoint', 'entrypoint', 'fill.code'),
      column.category,
      ...usual,
    ],
  },
  actors: {
    one: 'actor',
    about: 'Every actor, living or dead.',
    name: (row) => row.class_name,
    bars: 'class_name',
    pastBars: 'node_id',
    referrers: [
      ['tasks', 'actor_id'],
      ['workers', 'actor_id'],
    ],
    columns: [
      column.title('Actor', 'actors', 'class_name'),
      status,
      column.text('Name', 'name'),
      column.text('Exit', 'exit_detail', 'fill'),
      job,
      ...usual,
    ],
  },
  tasks: {
    one: 'task',
    about: 'Each attempt of every task.',
    name: (row) => row.name ?? row.func_or_class_name ?? (row.type && words(row.type)),
    bars: 'func_or_class_name',
    columns: [
      column.title('Task', 'tasks', 'name', 'func_or_class_name'),
      status,
      column.text('Error', 'error_message', 'fill'),
      job,
      ...usual,
    ],
  },
  datasets: {
    one: 'dataset',
    about: 'Each execution of a Ray Data pipeline.',
    bars: 'name',
    hasFailures: true,
    referrers: [['operators', 'dataset_id']],
    columns: [
      column.title('Dataset', 'datasets'),
      status,
      column.failure,
      column.count('Rows', 'total_rows'),
      job,
      ...usual,
    ],
  },
  operators: {
    one: 'operator',
    about: 'The stages of every Ray Data pipeline.',
    name: (row) => row.name,
    columns: [
      column.title('Operator', 'operators', 'name'),
      status,
      column.reference('Dataset', 'dataset_id', 'datasets'),
      column.count('Rows', 'total_rows'),
      ...usual,
    ],
  },
  nodes: {
    one: 'node',
    about: 'The machines of every cluster.',
    name: (row) => row.hostname || row.node_ip,
    referrers: [
      ['workers', 'node_id'],
      ['attempts', 'failure_node_id'],
      ['actors', 'node_id'],
      ['tasks', 'node_id'],
      ['processes', 'node_id'],
    ],
    columns: [
      column.title('Node', 'nodes', 'node_ip'),
      status,
      column.capacity,
      column.text('Message', 'state_message', 'fill'),
      ...usual,
    ],
  },
  placement_groups: {
    one: 'placement group',
    about: 'Reserved bundles of resources, from polling or a newer Ray’s pushes.',
    name: (row) => row.name,
    referrers: [
      ['actors', 'placement_group_id'],
      ['tasks', 'placement_group_id'],
    ],
    columns: [column.title('Group', 'placement_groups', 'name'), status, job, ...usual],
  },
  processes: {
    one: 'process',
    about: 'Ray’s worker and driver processes, from polling or a newer Ray’s pushes.',
    columns: [
      column.title('Process', 'processes', 'worker_type'),
      status,
      column.text('Exit', 'exit_detail', 'fill'),
      node,
      ...usual,
    ],
  },
  clusters: {
    one: 'cluster',
    about: 'Each lifetime of a Ray cluster.',
    name: (row) => row.name,
    referrers: ['runs', 'jobs', 'actors', 'tasks', 'nodes'].map((kind) => [kind, 'cluster']),
    columns: [
      column.clusterTitle,
      status,
      column.text('Team', 'team'),
      column.text('Ray', 'ray_version'),
      started,
      duration,
      column.time('Last event', 'last_event_time'),
    ],
  },
  logs: {
    one: 'log',
    about: 'Each file that a process wrote, and each stream that a trainer posted.',
    name: (row) => row.file && shortPath(row.file),
    searched: 'file names',
    uncounted: true,
    columns: [
      column.file,
      column.text('Source', 'source'),
      run,
      column.text('Rank', 'world_rank', 'number'),
      column.count('Lines', 'line_count'),
      column.size('Size', 'size'),
      column.size('Dropped', 'dropped_bytes'),
      column.time('Last write', 'last_write_time'),
      cluster,
    ],
  },
  unparsed: {
    one: 'unparsed event',
    about: 'Events that made no record.',
    uncounted: true,
    columns: [
      column.title('Event', 'unparsed', 'source_type'),
      status,
      column.text('Reason', 'reason', 'fill'),
      column.time('Received', 'start_time'),
      cluster,
    ],
  },
};

/** @param {string} kind */
export function kindTitle(kind) {
  return kind === 'unparsed' ? 'Unparsed events' : words(kind);
}

/**
 * The filter for what was typed into a search box. As text, 10.0.0.1 would find 10.0.0.12 too.
 * @param {string} kind
 * @param {string | undefined} text
 * @returns {Query}
 */
export function textFilter(kind, text) {
  const isAddress = ['nodes', 'workers'].includes(kind) && /^\d+(\.\d+){3}$/.test(text ?? '');
  return isAddress ? { node_ip: text } : { q: text };
}
