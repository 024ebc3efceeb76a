// Why a record failed, and why its end was inferred.
import { h } from '../core/dom.js';
import { shortId } from '../core/format.js';
import { nameOf } from '../core/names.js';
import { listHref, recordHref } from '../core/route.js';
import { causeLabel, failureSentence, inferenceSentence } from '../model/explanations.js';
import { KINDS } from '../model/kinds.js';
import { toneOf } from '../model/statuses.js';
import { notice, textBlock } from './frames.js';
import { icon } from './icons.js';
import { recordLink } from './values.js';

/**
 * @param {string} kind
 * @param {Row} record
 * @param {Child} context which record it is, if not the page's own
 * @param {Tone} tone
 */
export function failureCard(kind, record, context = null, tone = toneOf(record.status)) {
  const { failure, cluster } = record;
  if (!failure) return null;
  const fullText = record.status_detail ?? record.message;
  const sentence = failureSentence(failure);
  const alike = listHref(kind, { failure_signature: failure.signature });
  const evidence = failure.evidence.filter((item) => ['actors', 'nodes'].includes(item.kind));
  return h(
    `section.card.diagnosis.${tone}`,
    { 'aria-label': 'Failure', 'data-key': 'failure' },
    h('p.diagnosis-kind', h('strong', icon('failures'), causeLabel(failure.cause)), context),
    h('h2', sentence),
    failure.message && failure.message !== sentence && h('p.message', failure.message),
    fullText && fullText.trim() !== failure.message && textBlock(fullText),
    h(
      'p.links',
      logsLink(kind, record),
      h('a', { href: alike }, `All ${kind} that failed this way`),
      evidence.map((item) => evidenceLink(item, cluster)),
    ),
  );
}

/**
 * To the last words of the rank that failed, or else to the first error.
 * @param {string} kind
 * @param {Row} record
 */
function logsLink(kind, record) {
  const { id, run_id, cluster, failure } = record;
  const rank = kind === 'jobs' ? null : failure?.rank;
  const query = { tab: 'logs', rank, at: rank == null ? 'error' : null };
  const href =
    kind === 'attempts'
      ? recordHref('runs', { id: run_id, cluster }, { ...query, attempt: id })
      : recordHref(kind, record, query);
  return h(
    'a',
    { href },
    rank == null ? 'The first error in the logs' : `What rank ${rank} printed`,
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
