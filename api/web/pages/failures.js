// Failures across runs, grouped by category, blame, cause, signature or node.
import { apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { number, percent, plural } from '../core/format.js';
import { hrefWith, listHref, recordHref } from '../core/route.js';
import { blameLabel, categoryLabel, causeLabel, failureLabel } from '../model/explanations.js';
import { datesOf } from '../model/periods.js';
import { buttonLink, curlButton, periodPicker, segments } from '../parts/controls.js';
import { emptyNote, pageHeader } from '../parts/frames.js';
import { moment } from '../parts/values.js';
import { blameCard, hostsCard } from './failures-cost.js';

const GROUPS_PER_PAGE = 50;

/**
 * @typedef {object} Grouping
 * @property {string} label
 * @property {(group: FailureGroup) => Child} name
 * @property {(group: FailureGroup) => Child} detail
 * @property {(key: string, since: string) => Child} more
 */

/** @type {Record<string, Grouping>} */
const GROUPINGS = {
  category: {
    label: 'Category',
    name: ({ key }) => categoryLabel(key),
    detail: latestMessage,
    more: (key, since) => attemptsLink({ failure_category: key, since }),
  },
  blame: {
    label: 'Blame',
    name: ({ key }) => blameLabel(key),
    detail: latestMessage,
    more: (key, since) => attemptsLink({ failure_blame: key, since }),
  },
  cause: {
    label: 'Cause',
    name: ({ latest }) => causeLabel(latest.cause),
    detail: latestMessage,
    more: (key, since) => attemptsLink({ failure_cause: key, since }),
  },
  signature: {
    label: 'Signature',
    name: ({ latest }) => latest.message ?? failureLabel(latest),
    detail: ({ key, latest }) => [failureLabel(latest), h('span.code.aside', key)],
    more: (key, since) => attemptsLink({ failure_signature: key, since }),
  },
  node: {
    label: 'Node',
    name: ({ key }) => key ?? 'No node in particular',
    detail: ({ attempts_hosted: hosted, by_cause }) => [
      hosted ? `Hosted ${plural(hosted, 'attempt')} · ` : null,
      Object.entries(by_cause)
        .map(([cause, count]) => `${causeLabel(cause)} ${number(count)}`)
        .join(', '),
    ],
    more: (key) => h('a', { href: listHref('nodes', { q: key }) }, 'Find this node'),
  },
};

/** @param {FailureGroup} group */
function latestMessage({ latest }) {
  return `Latest: ${latest.message ?? 'no message'}`;
}

/** @param {Query} query */
function attemptsLink(query) {
  return h('a', { href: listHref('attempts', query) }, 'All these attempts');
}

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function failuresView(route) {
  const { query } = route;
  const dates = datesOf(route);
  const by = Object.hasOwn(GROUPINGS, query.by) ? query.by : 'category';
  const url = apiUrl('insights/failures', { group_by: by, since: dates[0] });
  const blameUrl = apiUrl('insights/failures', { group_by: 'blame', since: dates[0] });
  const hostsUrl = apiUrl('insights/hosts', { since: dates[0], all: 'true' });
  /** @type {[Failures, Failures, Listing]} */
  const [all, byBlame, hosts] = await Promise.all([get(url), get(blameUrl), get(hostsUrl)]);
  const pages = Math.max(Number(query.page) || 1, 1);
  const shown = all.groups.slice(0, pages * GROUPS_PER_PAGE);
  /** @type {[string, string][]} */
  const choices = Object.entries(GROUPINGS).map(([name, { label }]) => [name, label]);

  const body = [
    pageHeader({
      title: 'Failures',
      below: `${plural(all.failures, 'failure')} in the runs of the last ${dates.length} days, in attempts that held ${number(all.gpu_hours)} GPU-hours.`,
      actions: periodPicker(dates.length),
    }),
    all.failures > 0 &&
      h(
        'div.columns.uneven',
        blameCard(byBlame, blameUrl, dates[0]),
        hostsCard(hosts.items, hostsUrl),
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
      shown.length
        ? shown.map((group) => groupRow(group, GROUPINGS[by], all, dates[0]))
        : emptyNote('Nothing failed in this period'),
      shown.length < all.groups.length &&
        h(
          'div.card-foot',
          h('span.muted', `Showing ${number(shown.length)} of ${number(all.groups.length)}`),
          h('div.actions', buttonLink('Show more', hrefWith({ page: pages + 1 }))),
        ),
    ),
  ];
  return { title: 'Failures', kinds: ['runs', 'attempts'], body };
}

/**
 * @param {FailureGroup} group
 * @param {Grouping} grouping
 * @param {Failures} all
 * @param {string} since
 */
function groupRow(group, { name, detail, more }, all, since) {
  const { key, failures, runs, run_count: runCount } = group;
  /** @type {(value: Child, unit: string, style?: string) => Child} */
  const figure = (value, unit, style = 'minor') =>
    h(`span.group-figure.${style}`, h('strong', [value]), h('span.muted', unit));
  return h(
    'details.group',
    { 'data-key': `${key}` },
    h(
      'summary',
      h(
        'span.group-name',
        h('strong.clipped', [name(group)]),
        h('span.muted.clipped', [detail(group)]),
      ),
      h(
        'span.meter.bad.minor',
        h('span', { style: { width: `${(100 * failures) / all.groups[0].failures}%` } }),
      ),
      figure(number(failures), `${percent(failures / all.failures)} of all`, ''),
      figure(number(runCount), runCount === 1 ? 'run' : 'runs'),
      figure(number(group.gpu_hours), 'GPU-hours'),
      figure(number(group.lost_gpu_hours), 'of them lost'),
      figure(moment(group.latest_time), 'latest', 'minor.wide'),
    ),
    h(
      'ul.group-runs',
      runs.map((run) =>
        h(
          'li',
          { 'data-key': run.id },
          h('a.clipped', { href: recordHref('runs', run) }, run.name || run.id),
          moment(run.time),
        ),
      ),
    ),
    h(
      'p.links',
      runs.length < runCount &&
        h('span.muted', `The latest ${runs.length} of ${number(runCount)} runs.`),
      key && more(key, since),
    ),
  );
}
