// Failures across runs, grouped by cause, signature or node.
import { apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { number, percent, plural } from '../core/format.js';
import { hrefWith, listHref, recordHref } from '../core/route.js';
import { causeLabel } from '../model/explanations.js';
import { datesOf } from '../model/periods.js';
import { buttonLink, curlButton, periodPicker, segments } from '../parts/controls.js';
import { emptyNote, pageHeader } from '../parts/frames.js';
import { moment } from '../parts/values.js';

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
  cause: {
    label: 'By cause',
    name: ({ latest }) => causeLabel(latest.cause),
    detail: ({ latest }) => `Latest: ${latest.message ?? 'no message'}`,
    more: (key, since) => attemptsLink({ failure_cause: key, since }),
  },
  signature: {
    label: 'By signature',
    name: ({ latest }) => latest.message ?? causeLabel(latest.cause),
    detail: ({ key, latest }) => [causeLabel(latest.cause), h('span.code.aside', key)],
    more: (key, since) => attemptsLink({ failure_signature: key, since }),
  },
  node: {
    label: 'By node',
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
  const by = Object.hasOwn(GROUPINGS, query.by) ? query.by : 'cause';
  const url = apiUrl('insights/failures', { group_by: by, since: dates[0] });
  /** @type {Failures} */
  const all = await get(url);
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
    h(
      'section.card',
      { 'aria-label': 'Groups' },
      h('div.toolbar', segments('Grouping', 'by', choices, by), h('div.actions', curlButton(url))),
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
