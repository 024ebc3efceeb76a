// That a run has stopped making progress, and which of its ranks went quiet first.
import { anyOf, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { duration, formats, whole } from '../core/format.js';
import { recordHref } from '../core/route.js';
import { lifespan } from '../model/phases.js';
import { icon } from '../parts/icons.js';
import { moment } from '../parts/values.js';

const MOST_RANKS = 8;

/** @param {Run} run */
export async function stallCard(run) {
  if (!run.stalled) return null;
  const since = run.last_progress_time ?? run.stalls?.at(-1)?.start_time;
  const seconds = ((lifespan(run)?.end ?? Date.now()) - Date.parse(since)) / 1000;
  const quiet = (run.quiet_ranks ?? []).slice(0, MOST_RANKS);
  const workers = await loadWorkers(run, quiet);
  return h(
    'section.card.diagnosis.stopped',
    { 'aria-label': 'Stall', 'data-key': 'stall' },
    h('p.diagnosis-kind', h('strong', icon('stalled'), 'Stalled')),
    h('h2', `It is still running, but has made no progress for ${duration(seconds)}.`),
    h(
      'p',
      run.last_step === null
        ? 'Its last report came '
        : `Its last report, of step ${whole(run.last_step)}, came `,
      moment(run.last_progress_time),
      '. ',
      quiet.length
        ? 'These ranks went quiet first. The others often only wait for them.'
        : 'No rank’s log tells which went quiet first.',
    ),
    quiet.length > 0 &&
      h(
        'ul.quiet-ranks',
        quiet.map((rank) => quietRank(run, rank, quiet[0], workers)),
      ),
  );
}

/**
 * @param {Run} run
 * @param {QuietRank[]} ranks
 * @returns {Promise<Row[]>}
 */
async function loadWorkers({ cluster, attempts }, ranks) {
  const attempt = attempts.at(-1);
  if (!attempt || !ranks.length) return [];
  const id = anyOf(...ranks.map(({ world_rank }) => `${attempt.id}.${world_rank}`));
  const query = { cluster: anyOf(cluster), id, fields: 'world_rank,node_ip' };
  return (await get(apiUrl('workers', query))).items;
}

/**
 * @param {Run} run
 * @param {QuietRank} rank
 * @param {QuietRank} first
 * @param {Row[]} workers
 */
function quietRank(run, { world_rank: rank, last_line_time: time }, first, workers) {
  const attempt = run.attempts.at(-1);
  const host = workers.find((worker) => worker.world_rank === rank)?.node_ip;
  const href = recordHref('runs', run, { tab: 'logs', attempt: attempt?.id, rank, at: 'end' });
  const later = (Date.parse(time) - Date.parse(first.last_line_time)) / 1000;
  return h(
    'li',
    { 'data-key': rank },
    h('span', h('a', { href }, `Rank ${rank}`), host && ` on ${host}`),
    h(
      'span.muted',
      rank === first.world_rank
        ? ['last line at ', moment(time, formats.second.format)]
        : `${duration(later)} later`,
    ),
  );
}
