// Why a record failed, and why its end was inferred.
import { h } from '../core/dom.js';
import { duration, number, shortId } from '../core/format.js';
import { nameOf } from '../core/names.js';
import { listHref, recordHref } from '../core/route.js';
import { failureLabel, failureSentence, inferenceSentence } from '../model/explanations.js';
import { decisiveLines, lineHref } from '../model/failures.js';
import { KINDS } from '../model/kinds.js';
import { toneOf } from '../model/statuses.js';
import { notice, textBlock } from './frames.js';
import { icon } from './icons.js';
import { ifHeld, recordLink } from './references.js';
import { seenBefore } from './seen-before.js';
import { blameTag } from './values.js';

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
export async function failureCard(
  kind,
  record,
  { context, tone = toneOf(record.status), lost } = {},
) {
  const { failure, cluster } = record;
  if (!failure) return null;
  const { message, advice, evidence } = failure;
  const fullText = record.status_detail ?? record.message;
  const sentence = failureSentence(failure);
  const lines = decisiveLines(failure);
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
      ['Seen before', await seenBefore(kind, record)],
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
  const host = ip && (node_id ? recordLink('nodes', node_id, cluster, ip) : ip);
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

/**
 * @param {string} kind
 * @param {Row} record
 * @param {Evidence} evidence
 */
function decisiveLine(kind, { id, run_id, cluster }, evidence) {
  const { line = 1, text, world_rank: rank } = evidence;
  const href = lineHref(evidence, cluster, HAVE_RANKS.includes(kind) ? (run_id ?? id) : null);
  const content = [
    h('span.muted', rank == null ? `line ${line}` : `rank ${rank}`),
    h('span.said', text),
  ];
  const log = { id: evidence.id, cluster };
  return h(
    'li',
    ifHeld(
      'logs',
      log,
      () => h('a', { href }, content),
      () => h('p', content),
    ),
  );
}

/**
 * To the last words of the rank that failed, or else to the first error. An attempt's logs are
 * its run's, and a dataset's or a trial's are its job's.
 * @param {string} kind
 * @param {Row} record
 */
function logsLink(kind, { id, run_id, job_id, cluster, failure }) {
  const rank = HAVE_RANKS.includes(kind) ? failure?.rank : null;
  const isPart = PARTS_OF_JOBS.includes(kind);
  const attempt = kind === 'attempts' ? id : null;
  const [ownerKind, ownerId] = isPart ? ['jobs', job_id] : attempt ? ['runs', run_id] : [kind, id];
  const owner = { id: ownerId, cluster };
  const query = { tab: 'logs', rank, at: rank == null ? 'error' : null, attempt };
  const text =
    rank == null
      ? `The first error in ${isPart ? 'its job’s' : 'the'} logs`
      : `What rank ${rank} printed`;
  const link = () => h('a', { href: recordHref(ownerKind, owner, query) }, text);
  return ownerId && ifHeld(ownerKind, owner, link);
}

/**
 * @param {{kind: string, id: string}} evidence
 * @param {string} cluster
 */
function evidenceLink({ kind, id }, cluster) {
  const pageKind = ['drivers', 'submissions'].includes(kind) ? 'jobs' : kind;
  if (!KINDS[pageKind]) return null;
  const record = { id, cluster };
  return ifHeld(pageKind, record, () =>
    h(
      'a',
      { href: recordHref(pageKind, record), title: id },
      `Evidence: ${KINDS[pageKind].one} ${nameOf(pageKind, record) ?? shortId(id)}`,
    ),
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
