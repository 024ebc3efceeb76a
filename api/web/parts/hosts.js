// The hosts that fail more than their share.
import { anyOf } from '../core/api.js';
import { h } from '../core/dom.js';
import { number } from '../core/format.js';
import { listHref } from '../core/route.js';
import { categoryLabel } from '../model/explanations.js';
import { FAILURE_LIST } from '../model/failures.js';
import { countLink } from './counts.js';
import { icon } from './icons.js';
import { table } from './table.js';

/**
 * @param {Row[]} hosts from GET /insights/hosts
 * @param {string} since its `failed_since`
 */
export function hostTable(hosts, since) {
  /** @param {string} host */
  const faultsOf = (host) => ({ host, host_fault: 'true', failed_since: since });
  /** @type {Column[]} */
  const columns = [
    {
      label: 'Host',
      fields: [],
      style: 'title.rank',
      cell: ({ host, is_suspect }) => [
        h('span', host),
        is_suspect && h('span.status.bad.aside', icon('failures'), 'Suspect'),
      ],
    },
    {
      label: 'Failures',
      fields: [],
      style: 'number',
      cell: ({ host, failures }) => countLink(FAILURE_LIST, faultsOf(host), failures),
    },
    {
      label: 'Expected',
      fields: [],
      style: 'number.minor',
      cell: (row) => number(row.expected_failures),
    },
    {
      label: 'Attempts',
      fields: [],
      style: 'number',
      cell: ({ host, attempts }) => countLink('attempts', { host: anyOf(host), since }, attempts),
    },
    {
      label: 'What failed',
      fields: [],
      style: 'fill',
      cell: ({ host, categories }) =>
        Object.entries(categories)
          .sort(([, a], [, b]) => b - a)
          .map(([category, count], index) => [
            index > 0 && ', ',
            h(
              'a',
              { href: listHref(FAILURE_LIST, { ...faultsOf(host), category }) },
              `${categoryLabel(category)} ${count}`,
            ),
          ]),
    },
  ];
  const rows = hosts.map((row) => ({ ...row, id: row.host }));
  return table('Hosts', columns, rows, { isMarked: (row) => row.is_suspect });
}
