// Where failures are listed, and where one leads.
import { recordHref } from '../core/route.js';
import { lineKey } from '../logs/excerpt.js';

export const FAILURE_LIST = 'failures/list';

/** The API leaves out jobs unless it is asked. */
export const WITH_JOBS = { kind: 'attempts,runs,jobs' };

/**
 * An attempt is best seen among the others of its run.
 * @param {{kind: string, id: string, cluster: string, run_id?: string | null}} failed
 */
export function failureHref({ kind, id, cluster, run_id }) {
  return kind === 'attempts' && run_id
    ? recordHref('runs', { id: run_id, cluster }, { attempt: id })
    : recordHref(kind, { id, cluster });
}

/** @param {Failure} failure */
export function decisiveLines({ evidence }) {
  return evidence.filter(({ kind }) => kind === 'logs');
}

/**
 * A rank's line opens among that rank's others. Any other, such as a driver's, opens in its file.
 * @param {Evidence} evidence
 * @param {string} cluster
 * @param {string | null} run whose failure it is, if a run's
 */
export function lineHref({ id, line = 1, part = 0, world_rank: rank }, cluster, run) {
  const at = lineKey({ log_id: id, line, part });
  return rank == null || !run
    ? recordHref('logs', { id, cluster }, { at })
    : recordHref('runs', { id: run, cluster }, { tab: 'logs', rank, at });
}

/**
 * The API's bounds include their own time.
 * @param {string} time
 */
export function justBefore(time) {
  const [, second, fraction = ''] = /^(.*?)(?:\.(\d+))?Z$/.exec(time) ?? [];
  const nanoseconds = Number(fraction.padEnd(9, '0'));
  return nanoseconds
    ? `${second}.${`${nanoseconds - 1}`.padStart(9, '0')}Z`
    : new Date(Date.parse(time) - 1).toISOString().replace('Z', '999999Z');
}
