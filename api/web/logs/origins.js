// Who printed a line.
import { anyOf, apiUrl, get } from '../core/api.js';
import { plural, shortId, shortPath } from '../core/format.js';
import { isHeld, loadNames, nameOf } from '../core/names.js';
import { recordHref } from '../core/route.js';
import { lineKey } from './excerpt.js';

const IDS_PER_REQUEST = 100;
const LONGEST_RANKS = 11;

/** @type {Map<string, Row>} the logs of lines that have no rank or no run to go by */
const logs = new Map();

/**
 * @param {Line[]} lines
 * @param {Pick<LogPlan, 'showsRanks' | 'spansRuns'>} plan
 */
export async function loadOrigins(lines, { showsRanks, spansRuns }) {
  if (spansRuns)
    await loadNames(
      'runs',
      lines.flatMap(({ run_id: id, cluster }) => (id ? { id, cluster } : [])),
    );
  const nameless = lines.filter((line) => line.world_rank === null || (spansRuns && !line.run_id));
  const unknown = [...new Set(nameless.map((line) => line.log_id))].filter((id) => !logs.has(id));
  while (showsRanks && unknown.length) {
    const id = anyOf(...unknown.splice(0, IDS_PER_REQUEST));
    /** @type {Listing} */
    const { items } = await get(
      apiUrl('logs', { id, fields: 'id,file,source,pid', limit: IDS_PER_REQUEST }),
    );
    for (const log of items) logs.set(log.id, log);
  }
}

/**
 * As in `0–2, 5`.
 * @param {number[]} ranks in order
 */
export function rankRanges(ranks) {
  const firsts = ranks.filter((rank, index) => ranks[index - 1] !== rank - 1);
  const lasts = ranks.filter((rank, index) => ranks[index + 1] !== rank + 1);
  return firsts.map((rank, i) => (rank === lasts[i] ? rank : `${rank}–${lasts[i]}`)).join(', ');
}

/** @param {Line} line */
export function ranksOf({ ranks, world_rank }) {
  return ranks?.length ? ranks : world_rank === null ? [] : [world_rank];
}

/**
 * Its ranks, or else its process.
 * @param {Line} line
 */
export function speaker(line) {
  const ranks = ranksOf(line);
  if (ranks.length === 1) return `rank ${ranks[0]}`;
  if (ranks.length) {
    const text = `ranks ${rankRanges(ranks)}`;
    return text.length > LONGEST_RANKS ? plural(ranks.length, 'rank') : text;
  }
  const { source = '', pid } = logs.get(line.log_id) ?? /** @type {Row} */ ({});
  if (source === 'posted') return '';
  return source === 'worker' && pid ? `pid ${pid}` : source?.replace('train_', '');
}

/**
 * Its run, or else its file.
 * @param {Line} line
 */
export function owner({ run_id, log_id, cluster }) {
  if (run_id) return nameOf('runs', { id: run_id, cluster }) ?? shortId(run_id);
  return shortPath(logs.get(log_id)?.file ?? log_id).replace(/^job-driver-(.*)\.log$/, '$1');
}

/**
 * The line's place on the page of its run, or else of its file.
 * @param {Line} line
 */
export function ownPageHref(line) {
  const { run_id, log_id, cluster, world_rank: rank } = line;
  const at = lineKey(line);
  return run_id && isHeld('runs', { id: run_id, cluster })
    ? recordHref('runs', { id: run_id, cluster }, { tab: 'logs', rank, at })
    : recordHref('logs', { id: log_id, cluster }, { at });
}
