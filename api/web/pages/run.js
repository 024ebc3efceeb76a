// One run: how it went, why it failed, and what it ran on.
import { anyOf, apiUrl, get, recordPath } from '../core/api.js';
import { h } from '../core/dom.js';
import { duration, number, percent, plural } from '../core/format.js';
import { loadNamesFor } from '../core/names.js';
import { hrefWith, listHref } from '../core/route.js';
import { hoursUnit } from '../model/hours.js';
import { curlButton, downloadButton } from '../parts/controls.js';
import { failureCard, inferenceNotice } from '../parts/diagnosis.js';
import { figureRow, pageHeader } from '../parts/frames.js';
import { timelineCard } from '../parts/timeline.js';
import { clusterLink, moment, statusBadge } from '../parts/values.js';
import { logsCard, tabs } from './logs.js';
import { detailCards } from './run-details.js';
import { workersCard } from './run-workers.js';

const MOST_LANES = 10;

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function runView({ id, query }) {
  const url = apiUrl(recordPath('runs', id), { cluster: query.cluster });
  /** @type {Run} */
  const run = await get(url);
  await loadNamesFor([run]);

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
    query.tab === 'logs' ? await logsCard('runs', run, query) : summary(run, query),
  ];
  return { title, body, kinds: ['runs', 'attempts'], cluster: run.cluster };
}

/**
 * @param {Run} run
 * @param {Route['query']} query
 */
function summary(run, query) {
  const asked = run.attempts.find((attempt) => attempt.id === query.attempt);
  const chosen = asked ?? run.attempts.at(-1);
  return [
    inferenceNotice(run),
    figures(run),
    timeline(run, chosen, query.attempts === 'all'),
    diagnosis(run, asked),
    chosen && workersCard(chosen, attemptName(run, chosen), query),
    detailCards(run),
  ];
}

/**
 * @param {Run} run
 * @param {Attempt} attempt
 */
function attemptName(run, attempt) {
  return `Attempt ${run.attempts.indexOf(attempt) + 1}`;
}

/** @param {Attempt} attempt */
function attemptHref({ id }) {
  return hrefWith({ attempt: id, node: null });
}

/**
 * A run in a restart loop shows only its last attempts, so that the cause stays in sight.
 * @param {Run} run
 * @param {Attempt | undefined} chosen
 * @param {boolean} showsAll
 */
function timeline(run, chosen, showsAll) {
  const { attempts } = run;
  const lanes = attempts
    .filter(
      (attempt, index) => showsAll || attempt === chosen || index >= attempts.length - MOST_LANES,
    )
    .map((attempt) => ({
      label: attemptName(run, attempt),
      record: attempt,
      href: attemptHref(attempt),
      isCurrent: attempts.length > 1 && attempt === chosen,
    }));
  const more = h(
    'a',
    { href: hrefWith({ attempts: 'all' }) },
    `Show all ${attempts.length} attempts`,
  );
  return timelineCard(
    [{ label: 'Run', record: run }, ...lanes],
    lanes.length < attempts.length && more,
  );
}

/**
 * The failure of the attempt that was asked for; else the run's; else the last that it survived.
 * @param {Run} run
 * @param {Attempt | undefined} asked
 */
function diagnosis(run, asked) {
  const last = run.attempts.at(-1);
  const isRunsOwn = run.failure && run.failure.signature !== last?.failure?.signature;
  if (isRunsOwn && !asked?.failure) return failureCard('runs', run);
  const attempt = asked ?? run.attempts.filter(({ failure }) => failure).at(-1);
  if (!attempt) return null;
  const name = `${attemptName(run, attempt)} of ${run.attempts.length}`;
  return failureCard(
    'attempts',
    attempt,
    h(
      'span.muted',
      asked || attempt === last ? name : h('a', { href: attemptHref(attempt) }, name),
      attempt.end_time && [', ', moment(attempt.end_time)],
      attempt !== last && '. The run restarted.',
    ),
    attempt === last ? undefined : 'retrying',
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
  const workers = run.attempts.at(-1)?.workers ?? [];
  const nodes = new Set(workers.map((worker) => worker.node_id ?? worker.node_ip));
  const unit = hoursUnit(run);
  return figureRow([
    {
      label: 'Duration',
      value: duration(run.duration_s),
      note: run.end_time && ['ended ', moment(run.end_time)],
    },
    {
      label: 'Goodput',
      value: percent(run.goodput),
      note:
        run.goodput === null
          ? 'phases not observed'
          : `${duration(Math.max((run.duration_s ?? 0) - run.running_s, 0))} not running`,
    },
    {
      label: 'Restarts',
      value: number(run.restarts),
      note: plural(run.attempts.length, 'attempt'),
    },
    {
      label: 'GPUs',
      value: number(run.gpus),
      note:
        workers.length > 0 && `${plural(workers.length, 'worker')}, ${plural(nodes.size, 'node')}`,
    },
    {
      label: unit.label,
      value: number(run[unit.all]),
      note: run[unit.failed] > 0 && `${number(run[unit.failed])} in failed attempts`,
    },
  ]);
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
