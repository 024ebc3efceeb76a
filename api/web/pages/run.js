// One run: how it went, why it failed, and what it ran on.
import { anyOf, apiUrl, get, recordPath } from '../core/api.js';
import { h } from '../core/dom.js';
import { duration, number, percent, whole } from '../core/format.js';
import { listHref } from '../core/route.js';
import { hoursUnit } from '../model/hours.js';
import { isOpen } from '../model/statuses.js';
import { copyButton, curlButton, downloadButton } from '../parts/controls.js';
import { countLink } from '../parts/counts.js';
import { failureCard, inferenceNotice } from '../parts/diagnosis.js';
import { figureRow, pageHeader } from '../parts/frames.js';
import { clusterLink } from '../parts/references.js';
import { moment, statusBadge } from '../parts/values.js';
import { logsCard, tabs } from './logs.js';
import { detailCards } from './run-details.js';
import { stallCard } from './run-stall.js';
import { attemptHref, attemptName, runTimeline } from './run-timeline.js';
import { workersCard } from './run-workers.js';

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function runView({ id, query }) {
  const url = apiUrl(recordPath('runs', id), { cluster: query.cluster, workers: 'false' });
  /** @type {Run} */
  const run = await get(url);

  const title = run.name || run.id;
  const body = [
    pageHeader({
      title,
      above: h('a', { href: listHref('runs') }, 'Runs'),
      beside: [statusBadge(run), labels(run)],
      below: ['Started ', moment(run.start_time), ' on ', clusterLink(run.cluster)],
      actions: [
        exportButton(run, 'JSON', 'jsonl'),
        exportButton(run, 'Protobuf', 'pb'),
        curlButton(url),
      ],
    }),
    tabs('runs', run, query),
    query.tab === 'logs' ? await logsCard('runs', run, query) : await summary(run, query),
  ];
  const isGrowing = query.tab !== 'logs' && isOpen(run.status) && run.last_progress_time !== null;
  return { title, body, kinds: ['runs', 'attempts', 'workers'], cluster: run.cluster, isGrowing };
}

/**
 * @param {Run} run
 * @param {Route['query']} query
 */
async function summary(run, query) {
  const asked = run.attempts.find((attempt) => attempt.id === query.attempt);
  const chosen = asked ?? run.attempts.at(-1);
  const [stall, failure, timeline, workers] = await Promise.all([
    stallCard(run),
    diagnosis(run, asked),
    runTimeline(run, chosen, query),
    chosen && workersCard(chosen, attemptName(run, chosen.id), query),
  ]);
  const opensWithFailure = run.failure || asked?.failure;
  return [
    stall,
    opensWithFailure && failure,
    inferenceNotice(run),
    figures(run),
    lastCheckpoint(run),
    timeline,
    !opensWithFailure && failure,
    workers,
    detailCards(run),
  ];
}

/**
 * The failure of the attempt that was asked for; else the run's; else the last that it survived.
 * @param {Run} run
 * @param {Attempt | undefined} asked
 */
async function diagnosis(run, asked) {
  const last = run.attempts.at(-1);
  const isRunsOwn = run.failure && run.failure.signature !== last?.failure?.signature;
  if (isRunsOwn && !asked?.failure) return failureCard('runs', run);
  const attempt = asked ?? run.attempts.filter(({ failure }) => failure).at(-1);
  if (!attempt?.failure) return null;

  const name = `${attemptName(run, attempt.id)} of ${run.attempts.length}`;
  const context = h(
    'span.muted',
    asked || attempt === last ? name : h('a', { href: attemptHref(attempt) }, name),
    attempt.end_time && [', ', moment(attempt.end_time)],
    attempt !== last && '. The run restarted.',
  );
  return failureCard('attempts', attempt, {
    context,
    tone: attempt === last ? undefined : 'retrying',
  });
}

/** @param {Run} run */
function lastCheckpoint({ id, cluster, last_checkpoint: saved, last_progress_time }) {
  if (!saved)
    return (
      last_progress_time && h('p.card.last-checkpoint.muted', 'It has reported no checkpoint.')
    );
  const all = listHref('checkpoints', { cluster: anyOf(cluster), run_id: anyOf(id) });
  return h(
    'section.card.last-checkpoint',
    { 'aria-label': 'Last checkpoint', 'data-key': 'checkpoint' },
    h('strong', 'Last checkpoint'),
    h('span.muted', saved.step !== null && `step ${whole(saved.step)}, `, moment(saved.time)),
    h('span.code.path', saved.path),
    h('div.actions', copyButton('Copy path', saved.path), h('a.quiet', { href: all }, 'See all')),
  );
}

/** @param {Run} run */
function labels(run) {
  return Object.entries(run.labels ?? {}).map(([key, value]) =>
    h('a.tag', { href: listHref('runs', { [`label.${key}`]: anyOf(value) }) }, `${key}: ${value}`),
  );
}

/** @param {Run} run */
function figures(run) {
  const last = run.attempts.at(-1);
  const cluster = anyOf(run.cluster);
  const unit = hoursUnit(run);
  const hasProgress = run.last_progress_time !== null;
  return figureRow([
    {
      label: 'Duration',
      value: duration(run.duration_s),
      note: run.end_time && ['ended ', moment(run.end_time)],
    },
    hasProgress && {
      label: 'Last step',
      value: number(run.last_step),
      note: moment(run.last_progress_time),
    },
    goodput(run),
    hasProgress && {
      label: 'Lost',
      value: duration(run.lost_s),
      note: run.lost_gpu_hours > 0 && `${number(run.lost_gpu_hours)} GPU-hours`,
    },
    {
      label: 'Restarts',
      value: number(run.restarts),
      note: countLink(
        'attempts',
        { cluster, run_id: anyOf(run.id) },
        run.attempts.length,
        'attempt',
      ),
    },
    {
      label: 'GPUs',
      value: number(run.gpus),
      note:
        last &&
        last.worker_count > 0 &&
        countLink('workers', { cluster, attempt_id: anyOf(last.id) }, last.worker_count, 'worker'),
    },
    {
      label: unit.label,
      value: number(run[unit.all]),
      note: run[unit.failed] > 0 && `${number(run[unit.failed])} in failed attempts`,
    },
  ]);
}

/** @param {Run} run */
function goodput({ goodput, effective_goodput: effective, duration_s, running_s }) {
  if (effective !== null)
    return {
      label: 'Effective goodput',
      value: percent(effective),
      note: goodput !== null && `${percent(goodput)} spent running`,
    };
  const waited = duration(Math.max((duration_s ?? 0) - running_s, 0));
  return {
    label: 'Goodput',
    value: percent(goodput),
    note: goodput === null ? 'phases not observed' : `${waited} not running`,
  };
}

/**
 * @param {Run} run
 * @param {string} format
 * @param {string} extension
 */
function exportButton({ id, name, cluster }, format, extension) {
  const url = apiUrl(`${recordPath('runs', id)}/export`, {
    cluster,
    format: format.toLowerCase(),
    history: 'true',
  });
  return downloadButton(format, url, `${name || id}.${extension}`, `Export as ${format}`);
}
