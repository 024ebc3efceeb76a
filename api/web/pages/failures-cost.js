// Whose failures cost the most, and the hosts that fail more than their share.
import { h } from '../core/dom.js';
import { number, percent, plural } from '../core/format.js';
import { listHref } from '../core/route.js';
import { blameLabel, categoryLabel } from '../model/explanations.js';
import { curlButton } from '../parts/controls.js';
import { card, emptyNote } from '../parts/frames.js';
import { icon } from '../parts/icons.js';
import { table } from '../parts/table.js';

const MOST_HOSTS = 5; // unless more are suspects

/**
 * @param {Failures} byBlame
 * @param {string} url
 * @param {string} since
 */
export function blameCard({ groups }, url, since) {
  const sorted = [...groups].sort((a, b) => b.lost_gpu_hours - a.lost_gpu_hours);
  const total = groups.reduce((sum, group) => sum + group.lost_gpu_hours, 0);
  /** @param {FailureGroup} group */
  const bar = ({ key, lost_gpu_hours: hours }) =>
    h(
      'li',
      { 'data-key': key },
      h(
        'a.bar-name',
        { href: listHref('attempts', { failure_blame: key ?? '', since }) },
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
            'The work since each failed attempt’s last checkpoint, in runs that report progress.',
          ),
        ]
      : emptyNote('None is known to be lost', 'It is counted in runs that report their progress.'),
  );
}

/** @type {Column[]} */
const HOST_COLUMNS = [
  {
    label: 'Host',
    fields: [],
    style: 'title.rank',
    cell: ({ host, is_suspect }) => [
      h('span', host),
      is_suspect && h('span.status.bad.aside', icon('failures'), 'Suspect'),
    ],
  },
  { label: 'Failures', fields: [], style: 'number', cell: (row) => number(row.failures) },
  { label: 'Expected', fields: [], style: 'number', cell: (row) => number(row.expected_failures) },
  { label: 'Attempts', fields: [], style: 'number', cell: (row) => number(row.attempts) },
  {
    label: 'What failed',
    fields: [],
    style: 'fill',
    cell: ({ categories }) => {
      const text = Object.entries(categories)
        .sort(([, a], [, b]) => b - a)
        .map(([category, count]) => `${categoryLabel(category)} ${count}`)
        .join(', ');
      return h('span', { title: text }, text);
    },
  },
];

/**
 * @param {Row[]} hosts
 * @param {string} url
 */
export function hostsCard(hosts, url) {
  const suspects = hosts.filter((host) => host.is_suspect);
  const others = hosts.filter((host) => host.failures > 0 && !host.is_suspect);
  const rows = [...suspects, ...others]
    .slice(0, Math.max(suspects.length, MOST_HOSTS))
    .map((row) => ({ ...row, id: row.host }));
  const verdict = suspects.length
    ? `${plural(suspects.length, 'host')} failed more than chance explains.`
    : 'No host failed more than chance explains.';
  return card(
    { title: 'Hosts', note: 'by failures of infrastructure', actions: curlButton(url) },
    rows.length
      ? [
          table('Hosts', HOST_COLUMNS, rows, { isMarked: (row) => row.is_suspect }),
          h('p.card-foot.muted', `${verdict} “Expected” is a host’s share for its attempts.`),
        ]
      : emptyNote('No failure was traced to a host'),
  );
}
