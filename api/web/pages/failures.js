// The failures of a period, grouped by category, blame, cause, signature or node.
import { anyOf, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { number } from '../core/format.js';
import { getIfQuick } from '../core/slow-replies.js';
import { blameLabel, categoryLabel, causeLabel, failureLabel } from '../model/explanations.js';
import { FAILURE_LIST, WITH_JOBS } from '../model/failures.js';
import { datesOf } from '../model/periods.js';
import { curlButton, pageOf, periodPicker, segments } from '../parts/controls.js';
import { countLink } from '../parts/counts.js';
import { groupEntry } from '../parts/failure-entries.js';
import { card, emptyNote, pageHeader } from '../parts/frames.js';
import { blameCard, hostsCard } from './failures-cost.js';

const GROUPS_PER_PAGE = 25;

/**
 * `filter` is the parameter that lists a group's failures.
 * @type {Record<string, {label: string, filter: string, name: (group: FailureGroup) => Child}>}
 */
const GROUPINGS = {
  category: { label: 'Category', filter: 'category', name: ({ key }) => categoryLabel(key) },
  blame: { label: 'Blame', filter: 'blame', name: ({ key }) => blameLabel(key) },
  cause: { label: 'Cause', filter: 'cause', name: ({ latest }) => causeLabel(latest.cause) },
  signature: {
    label: 'Signature',
    filter: 'signature',
    name: ({ key, latest }) => [failureLabel(latest), h('span.code.muted.aside', key)],
  },
  node: { label: 'Node', filter: 'host', name: ({ key }) => key ?? 'No node in particular' },
};

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function failuresView(route) {
  const { query } = route;
  const dates = datesOf({ ...route, query: { days: query.days } });
  const [since] = dates;
  const period = { failed_since: since };
  const by = Object.hasOwn(GROUPINGS, query.by) ? query.by : 'category';
  const url = apiUrl('insights/failures', { ...WITH_JOBS, ...period, group_by: by });
  const blameUrl = apiUrl('insights/failures', { ...WITH_JOBS, ...period, group_by: 'blame' });
  const hostsUrl = apiUrl('insights/hosts', { ...period, all: 'true' });
  /** @type {[Failures, Failures, Listing | null]} */
  const [all, byBlame, hosts] = await Promise.all([get(url), get(blameUrl), getIfQuick(hostsUrl)]);
  const { rows, pager } = pageOf(all.groups, GROUPS_PER_PAGE, 'page');
  /** @type {[string, string][]} */
  const choices = Object.entries(GROUPINGS).map(([name, { label }]) => [name, label]);
  const { filter, name } = GROUPINGS[by];

  const body = [
    pageHeader({
      title: 'Failures',
      below: [
        countLink(FAILURE_LIST, period, all.failures, 'failure'),
        ` in the last ${dates.length} days, which lost ${number(all.wasted_gpu_hours)} GPU-hours.`,
      ],
      actions: periodPicker(dates.length),
    }),
    all.failures > 0 &&
      h(
        'div.columns.uneven',
        blameCard(byBlame, blameUrl, since),
        hosts
          ? hostsCard(hosts.items, hostsUrl, since)
          : card({ title: 'Hosts' }, emptyNote('Still counting…')),
      ),
    h(
      'section.card',
      { 'aria-label': 'Groups' },
      h(
        'div.toolbar',
        h('span.muted.minor', 'Group by'),
        segments('Grouping', 'by', choices, by),
        h('div.actions', curlButton(url)),
      ),
      rows.length
        ? h(
            'ul.entries',
            rows.map((group) =>
              groupEntry(
                group,
                { ...period, [filter]: group.key ?? '' },
                name(group),
                hosted(group, since),
              ),
            ),
          )
        : emptyNote('Nothing failed in this period'),
      pager,
    ),
  ];
  return { title: 'Failures', kinds: ['runs', 'attempts', 'jobs'], body };
}

/**
 * @param {FailureGroup} group
 * @param {string} since
 */
function hosted({ key, attempts_hosted: count }, since) {
  if (!key || !count) return null;
  return h(
    'span.muted',
    'in ',
    countLink('attempts', { host: anyOf(key), since }, count, 'attempt'),
  );
}
