// What a job's page adds: its runs, pipelines, trials, actors and tasks.
import { anyOf, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { listHref, recordHref } from '../core/route.js';
import { KINDS, kindTitle } from '../model/kinds.js';
import { statusLegend, summaryBars } from '../parts/bars.js';
import { cluster as clusterColumn } from '../parts/columns.js';
import { curlButton } from '../parts/controls.js';
import { lostWork } from '../parts/diagnosis.js';
import { card } from '../parts/frames.js';
import { fieldsOf, table } from '../parts/table.js';
import { activityCard } from './job-activity.js';
import { pipelinesCard } from './job-pipelines.js';

const MOST_RUNS = 10;

/**
 * @param {Row} job
 * @param {Route['query']} query
 * @returns {Promise<import('./record.js').Extras>}
 */
export async function jobExtras(job, query) {
  const ofJob = { cluster: anyOf(job.cluster), job_id: anyOf(job.id) };
  const columns = KINDS.runs.columns.filter((column) => column !== clusterColumn);
  const fields = `${fieldsOf(columns)},lost_s,lost_gpu_hours`;
  const url = apiUrl('runs', { ...ofJob, limit: MOST_RUNS, fields });
  /** @type {[Listing | false, Child, Child]} */
  const [runs, pipelines, activity] = await Promise.all([
    job.runs.total > 0 && get(url),
    pipelinesCard(job, ofJob),
    activityCard(job, ofJob, query),
  ]);

  const summaries = ['actors', 'tasks'].flatMap((kind) => countsCard(job, kind, ofJob) ?? []);
  const allRuns = h('a.quiet', { href: listHref('runs', ofJob) }, 'See all');
  return {
    kinds: ['runs', 'actors', 'datasets', 'trials'],
    lost: runs && !runs.next && lostByAll(runs.items),
    fields: [
      'runs',
      'actors',
      'tasks',
      'datasets',
      'trials',
      'submission_id',
      'job_id',
      ...(job.drivers.length > 1 ? [] : ['drivers', 'job_ids']),
    ],
    cards: [
      runs &&
        card(
          { title: 'Runs', actions: [allRuns, curlButton(url)] },
          table('Runs', columns, runs.items),
        ),
      pipelines,
      countsCard(job, 'trials', ofJob),
      activity,
      summaries.length > 0 && h('div.columns', summaries),
    ],
  };
}

/**
 * Null if the job has none of the kind.
 * @param {Row} job
 * @param {string} kind
 * @param {Query} ofJob
 */
function countsCard(job, kind, ofJob) {
  const summary = job[kind];
  if (!summary.total) return null;
  return card(
    { title: kindTitle(kind), actions: statusLegend(summary) },
    summaryBars(summary, (key, status) =>
      kind === 'trials' && key && !status
        ? recordHref('experiments', { id: key, cluster: job.cluster })
        : listHref(kind, {
            ...ofJob,
            [summary.group_by]: anyOf(key ?? ''),
            status: status?.toLowerCase(),
          }),
    ),
  );
}

/** @param {Row[]} runs */
function lostByAll(runs) {
  const known = runs.filter((run) => run.lost_s !== null);
  /** @param {string} field */
  const sum = (field) => known.reduce((total, run) => total + (run[field] ?? 0), 0);
  return lostWork(known.length ? sum('lost_s') : null, sum('lost_gpu_hours'));
}
