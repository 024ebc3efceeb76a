// Why a record failed, and why its end was inferred.
import { anyOf } from '../core/api.js';
import { h } from '../core/dom.js';
import { duration, number, plural, shortId } from '../core/format.js';
import { nameOf } from '../core/names.js';
import { listHref, recordHref } from '../core/route.js';
import { lineKey } from '../logs/excerpt.js';
import { failureLabel, failureSentence, inferenceSentence } from '../model/explanations.js';
import { KINDS } from '../model/kinds.js';
import { toneOf } from '../model/statuses.js';
import { notice, textBlock } from './frames.js';
import { icon } from './icons.js';
import { blameTag, moment, recordLink } from './values.js';

const HAVE_RANKS = ['runs', 'attempts'];
const PARTS_OF_JOBS = ['datasets', 'trials'];

/**
 * @typedef {object} Circumstances
 * @property {Child} [context] which record it is, if not the page's own
 * @property {Tone} [tone]
 * @property {Child} [lost] what the failure threw away, if the record does not say
 */

/**
 * @param {string} kind
 * @param {Row} record
 * @param {Circumstances} circumstances
 */
export function failureCard(kind, record, { context, tone = toneOf(record.status), lost } = {}) {
  const { failure, cluster } = record;
  if (!failure) return null;
  const { message, advice, evidence } = failure;
  const fullText = record.status_detail ?? record.message;
  const sentence = failureSentence(failure);
  const lines = evidence.filter((item) => item.kind === 'logs');
  const isSaid = message === sentence || lines.some(({ text }) => text?.includes(message ?? ''));
  const alike = listHref(kind, { failure_signature: failure.signature });
  return h(
    `section.card.diagnosis.${tone}`,
    { 'aria-label': 'Failure', 'data-key': 'failure' },
    h(
      'p.diagnosis-kind',
      h('strong', icon('failures'), failureLabel(failure)),
      failure.blame ? blameTag(failure.blame) : h('span.tag', 'Not yet diagnosed'),
      context,
    ),
    h('h2', sentence),
    message && !isSaid && h('p.message', message),
    lines.length > 0 &&
      h(
        'ul.decisive',
        { 'aria-label': 'Decisive lines' },
        lines.map((line) => decisiveLine(kind, record, line)),
      ),
    advice && h('p.advice', h('strong', 'What to do'), h('span', advice)),
    findings([
      ['Culprit', !PARTS_OF_JOBS.includes(kind) && culprit(failure, cluster)],
      ['Pipeline', failedStage(failure, cluster)],
      ['Reported by', reporter(failure)],
      ['Lost', 'lost_s' in record ? lostWork(record.lost_s, record.lost_gpu_hours) : lost],
      ['Seen before', record.seen_before && seenBefore(record.seen_before)],
    ]),
    fullText &&
      fullText.trim() !== message &&
      h(
        'details.reported',
        { open: !lines.length, 'data-key': record.id },
        h('summary', 'The error as it was reported'),
        textBlock(fullText),
      ),
    h(
      'p.links',
      logsLink(kind, record),
      h('a', { href: alike }, `All ${kind} that failed this way`),
      evidence
        .filter((item) => ['actors', 'nodes', 'tasks'].includes(item.kind))
        .map((item) => evidenceLink(item, cluster)),
    ),
  );
}

/**
 * @param {number | null} seconds
 * @param {number | null} gpuHours
 */
export function lostWork(seconds, gpuHours) {
  if (seconds === null) return h('span.muted', 'Unknown, since no progress was reported');
  if (!seconds) return 'No work';
  return `${duration(seconds)} of work${gpuHours ? `, ${number(gpuHours)} GPU-hours` : ''}`;
}

/** @param {[label: string, value: Child][]} facts those with no value are left out */
function findings(facts) {
  return h(
    'dl.findings',
    facts
      .filter(([, value]) => value)
      .map(([label, value]) => h('div', { 'data-key': label }, h('dt', label), h('dd', [value]))),
  );
}

/**
 * @param {Failure} failure
 * @param {string} cluster
 */
function culprit({ rank, node_id, node_ip: ip, operator }, cluster) {
  const nodes = listHref('nodes', { cluster: anyOf(cluster), id: node_id });
  const host = ip && (node_id ? h('a', { href: nodes }, ip) : ip);
  if (rank !== null) return [`Rank ${rank}`, host && [' on ', host]];
  if (host) return ['Node ', host];
  return !operator && h('span.muted', 'The evidence names no rank or host');
}

/**
 * @param {Failure} failure
 * @param {string} cluster
 */
function failedStage({ dataset_id: dataset, operator, operator_id: id }, cluster) {
  if (!dataset) return null;
  return [
    id && [recordLink('operators', id, cluster, operator), ' in '],
    recordLink('datasets', dataset, cluster, dataset),
  ];
}

/** @param {Failure} failure */
function reporter({ rank, reported_by_rank: reporting }) {
  if (reporting == null) return null;
  const isVictim = rank !== null && reporting !== rank;
  return [`Rank ${reporting}`, isVictim && h('span.muted', ', which only felt the effect')];
}

/** @param {SeenBefore} seen */
function seenBefore({ count, latest }) {
  if (!count) return 'No, this is the first time';
  return h(
    'details',
    h('summary', count === 1 ? 'Once' : plural(count, 'time'), ', last ', moment(latest[0]?.time)),
    h(
      'ul.sightings',
      latest.map(({ kind, id, cluster, run_id, name, time, node_ip }) => {
        const href =
          kind === 'attempts'
            ? recordHref('runs', { id: run_id ?? '', cluster }, { attempt: id })
            : recordHref(kind, { id, cluster });
        return h(
          'li',
          h('a', { href }, name || shortId(run_id ?? id)),
          h('span.muted', node_ip && ` on ${node_ip}`, ', ', moment(time)),
        );
      }),
      count > latest.length && h('li.muted', `and ${number(count - latest.length)} earlier`),
    ),
  );
}

/**
 * The Logs tab of a record, which for an attempt is its run's, and for a dataset or trial its job's.
 * @param {string} kind
 * @param {Row} record
 * @param {Query} query
 */
function logsHref(kind, { id, run_id, job_id, cluster }, query) {
  if (PARTS_OF_JOBS.includes(kind))
    return job_id && recordHref('jobs', { id: job_id, cluster }, { tab: 'logs', ...query });
  return kind === 'attempts'
    ? recordHref('runs', { id: run_id, cluster }, { tab: 'logs', ...query, attempt: id })
    : recordHref(kind, { id, cluster }, { tab: 'logs', ...query });
}

/**
 * A rank's line opens among that rank's others. Any other, such as a driver's, opens in its file.
 * @param {string} kind
 * @param {Row} record
 * @param {Evidence} evidence
 */
function decisiveLine(kind, record, { id, line = 1, part = 0, text, world_rank: rank }) {
  const { cluster } = record;
  const at = lineKey({ log_id: id, line, part });
  const href =
    rank == null || !HAVE_RANKS.includes(kind)
      ? recordHref('logs', { id, cluster }, { at })
      : recordHref('runs', { id: record.run_id ?? record.id, cluster }, { tab: 'logs', rank, at });
  return h(
    'li',
    h(
      'a',
      { href },
      h('span.muted', rank == null ? `line ${line}` : `rank ${rank}`),
      h('span.said', text),
    ),
  );
}

/**
 * To the last words of the rank that failed, or else to the first error.
 * @param {string} kind
 * @param {Row} record
 */
function logsLink(kind, record) {
  const rank = HAVE_RANKS.includes(kind) ? record.failure?.rank : null;
  const whose = PARTS_OF_JOBS.includes(kind) ? 'its job’s' : 'the';
  const href = logsHref(kind, record, { rank, at: rank == null ? 'error' : null });
  return (
    href &&
    h(
      'a',
      { href },
      rank == null ? `The first error in ${whose} logs` : `What rank ${rank} printed`,
    )
  );
}

/**
 * @param {{kind: string, id: string}} evidence
 * @param {string} cluster
 */
function evidenceLink({ kind, id }, cluster) {
  const pageKind = ['drivers', 'submissions'].includes(kind) ? 'jobs' : kind;
  if (!KINDS[pageKind]) return null;
  return recordLink(
    pageKind,
    id,
    cluster,
    `Evidence: ${KINDS[pageKind].one} ${nameOf(kind, id) ?? shortId(id)}`,
  );
}

/** @param {Row} record */
export function inferenceNotice({ id, inferred, cluster }) {
  if (!inferred) return null;
  const { evidence } = inferred;
  return notice(
    inferenceSentence(inferred),
    ' ',
    evidence && evidence.id !== id && evidenceLink(evidence, cluster),
  );
}
