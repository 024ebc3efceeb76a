// Failures, and groups of them, as entries that lead to their decisive lines.
import { h } from '../core/dom.js';
import { number, shortId } from '../core/format.js';
import { failureLabel } from '../model/explanations.js';
import { decisiveLines, FAILURE_LIST, failureHref, lineHref } from '../model/failures.js';
import { countLink } from './counts.js';
import { icon } from './icons.js';
import { clusterLink, ifHeld } from './references.js';
import { blameTag, moment } from './values.js';

/** @param {FailureItem} item */
export function failureEntry(item) {
  const { kind, id, cluster, failure, host, lost_gpu_hours: lost, gpu_hours: held } = item;
  return h(
    'li.row.failure-entry',
    { 'data-key': `${kind} ${cluster} ${id}` },
    h(
      'p.entry-head',
      failedLink(item),
      h('span', failureLabel(failure), host && h('span.muted', ` on ${host}`)),
      failure.blame && blameTag(failure.blame),
      h('span.entry-facts.muted', waste(lost ?? held), clusterLink(cluster), moment(item.time)),
    ),
    whatItSaid(item),
  );
}

/**
 * @param {FailureGroup} group
 * @param {Query} filters those that list its failures
 * @param {Child} name
 * @param {Child} [more]
 */
export function groupEntry(group, filters, name, more) {
  const { key, failures, wasted_gpu_hours: wasted, latest_item: latest } = group;
  return h(
    'li.group.failure-entry',
    { 'data-key': `${key}` },
    h(
      'p.entry-head',
      h('strong.clipped', [name]),
      countLink(FAILURE_LIST, filters, failures, 'failure'),
      more,
      h('span.entry-facts', waste(wasted)),
    ),
    h(
      'p.entry-head.latest.muted',
      failures > 1 && 'The latest:',
      failedLink(latest),
      clusterLink(latest.cluster),
      moment(latest.time),
    ),
    whatItSaid(latest),
  );
}

/** @param {number | null} gpuHours */
function waste(gpuHours) {
  return gpuHours ? h('span', `${number(gpuHours)} GPU-hours lost`) : null;
}

/** @param {FailureItem} item */
function failedLink(item) {
  const name = item.name || shortId(item.run_id ?? item.id);
  return h('a.failed', { href: failureHref(item) }, item.kind === 'jobs' ? `Job ${name}` : name);
}

/**
 * Its message, which leads to its first decisive line. That may be no more than a rank's last words.
 * @param {FailureItem} item
 */
function whatItSaid({ failure, cluster, run_id: run }) {
  const [line] = decisiveLines(failure);
  const text = failure.message ?? line?.text;
  const plain = () => text && h('p.said-line.muted', h('span.clipped', { title: text }, text));
  if (!line) return plain();
  const href = lineHref(line, cluster, run);
  const linked = () =>
    h('a.said-line', { href, title: text }, icon('logs'), h('span.clipped', text));
  return ifHeld('logs', { id: line.id, cluster }, linked, plain);
}
