// What a job's page adds: its runs, pipelines, trials, actors and tasks.
import { anyOf, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { listHref, recordHref } from '../core/route.js';
import { KINDS, kindTitle } from '../model/kinds.js';
import { toneOf } from '../model/statuses.js';
import { summaryBars } from '../parts/bars.js';
import { cluster as clusterColumn } from '../parts/columns.js';
import { buttonLink, curlButton } from '../parts/controls.js';
import { countChips, countLink } from '../parts/counts.js';
import { lostWork } from '../parts/diagnosis.js';
import { card } from '../parts/frames.js';
import { fieldsOf, table } from '../parts/table.js';
import { activityCard } from './job-activity.js';
import { pipelinesCard } from './job-pipelines.js';

const MOST_RUNS = 10;
const MOST_EXPERIMENTS = 8;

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

  const [trials, ...summaries] = await Promise.all(
    ['trials', 'actors', 'tasks'].map((kind) => countsCard(job, kind, ofJob)),
  );
  const allRuns = countLink('runs', ofJob, job.runs.total, 'run');
  return {
    kinds: ['runs', 'actors', 'tasks', 'datasets', 'trials'],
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
      trials,
      activity,
      summaries.some(Boolean) && h('div.columns', summaries),
    ],
  };
}

/**
 * Null if the job has none of the kind. Only some groups get a bar, so those with failures go first.
 * @param {Row} job
 * @param {string} kind
 * @param {Query} ofJob
 */
async function countsCard(job, kind, ofJob) {
  const summary = job[kind];
  if (!summary.total) return null;
  const groups = [...summary.groups].sort((a, b) => failedIn(b) - failedIn(a));
  const experiments = kind === 'trials' ? groups.slice(0, MOST_EXPERIMENTS) : [];
  return card(
    {
      title: kindTitle(kind),
      actions: experiments.map(
        ({ key }) =>
          key &&
          buttonLink(
            `Experiment ${key}`,
            recordHref('experiments', { id: key, cluster: job.cluster }),
          ),
      ),
    },
    h('div.chips', countChips(kind, ofJob, summary)),
    await summaryBars({ ...summary, groups }, (key, status) =>
      listHref(kind, {
        ...ofJob,
        [summary.group_by]: anyOf(key ?? ''),
        status: status?.toLowerCase(),
      }),
    ),
  );
}

/** @param {Counts} counts */
function failedIn({ by_status }) {
  return Object.entries(by_status)
    .filter(([status]) => toneOf(status) === 'bad')
    .reduce((sum, [, count]) => sum + count, 0);
}

/** @param {Row[]} runs */
function lostByAll(runs) {
  const known = runs.filter((run) => run.lost_s !== null);
  /** @param {string} field */
  const sum = (field) => known.reduce((total, run) => total + (run[field] ?? 0), 0);
  return lostWork(known.length ? sum('lost_s') : null, sum('lost_gpu_hours'));
}
