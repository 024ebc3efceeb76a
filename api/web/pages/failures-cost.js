// Whose failures cost the most, and the hosts that fail more than their share.
import { h } from '../core/dom.js';
import { number, percent } from '../core/format.js';
import { listHref } from '../core/route.js';
import { blameLabel } from '../model/explanations.js';
import { FAILURE_LIST } from '../model/failures.js';
import { curlButton } from '../parts/controls.js';
import { card, emptyNote } from '../parts/frames.js';
import { hostTable } from '../parts/hosts.js';

const MOST_HOSTS = 5; // unless more are suspects

/**
 * @param {Failures} byBlame
 * @param {string} url
 * @param {string} since
 */
export function blameCard({ groups, wasted_gpu_hours: total }, url, since) {
  const sorted = [...groups].sort((a, b) => b.wasted_gpu_hours - a.wasted_gpu_hours);
  /** @param {FailureGroup} group */
  const bar = ({ key, wasted_gpu_hours: hours }) =>
    h(
      'li',
      { 'data-key': key },
      h(
        'a.bar-name',
        { href: listHref(FAILURE_LIST, { failed_since: since, blame: key ?? '' }) },
        blameLabel(key),
      ),
      h('span.meter.bad', h('span', { style: { width: `${(100 * hours) / total}%` } })),
      h('span.number', number(hours), h('span.muted.aside', percent(hours / total))),
    );
  return card(
    { title: 'GPU-hours lost, by blame', actions: curlButton(url) },
    total > 0
      ? [
          h('ul.bars.roomy', sorted.map(bar)),
          h(
            'p.card-foot.muted',
            'The work since each failed attempt’s last checkpoint, or all of it where no progress was reported.',
          ),
        ]
      : emptyNote('None was lost'),
  );
}

/**
 * @param {Row[]} hosts
 * @param {string} url
 * @param {string} since
 */
export function hostsCard(hosts, url, since) {
  const suspects = hosts.filter((host) => host.is_suspect);
  const others = hosts.filter((host) => host.failures > 0 && !host.is_suspect);
  const rows = [...suspects, ...others].slice(0, Math.max(suspects.length, MOST_HOSTS));
  const verdict = suspects.length
    ? 'A suspect failed more than chance explains.'
    : 'No host failed more than chance explains.';
  return card(
    { title: 'Hosts', note: 'by failures of infrastructure', actions: curlButton(url) },
    rows.length
      ? [
          hostTable(rows, since),
          h('p.card-foot.muted', `${verdict} “Expected” is a host’s share for its attempts.`),
        ]
      : emptyNote('No failure was traced to a host'),
  );
}
