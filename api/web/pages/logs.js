// What a record printed: the Logs tab of its page.
import { absoluteUrl, anyOf, apiUrl, get, recordPath } from '../core/api.js';
import { h } from '../core/dom.js';
import { hrefWith, listHref, recordHref } from '../core/route.js';
import { isSifted, lineFilters, rankPicker, searchControls, viewPicker } from '../logs/controls.js';
import { logViewer } from '../logs/viewer.js';
import { isOpen } from '../model/statuses.js';
import { command, curlButton, downloadButton, dropdown, segments } from '../parts/controls.js';
import { emptyNote } from '../parts/frames.js';
import { icon } from '../parts/icons.js';
import { ifHeld } from '../parts/references.js';

/** @type {Record<string, ((record: Row) => Query) | undefined>} the logs that are a kind's */
const OWN = {
  runs: ({ id }) => ({ run_id: anyOf(id) }),
  jobs: ({ id }) => ({ job_id: anyOf(id) }),
  actors: ({ id }) => ({ actor_id: id }),
  tasks: ({ worker_id }) => ({ worker_id }),
  logs: ({ id }) => ({ id }),
};

/** @type {[string, string][]} */
const SOURCES = [
  ['', 'All processes'],
  ['driver', 'Driver'],
  ['worker,train_worker,train_controller,posted', 'Workers'],
];

/** @type {[string, string][]} */
const SCOPES = [
  ['task', 'This task'],
  ['process', 'Its whole process'],
];

/**
 * Null for a kind with no tabs.
 * @param {string} kind
 * @param {Row} record
 * @param {Route['query']} query
 */
export function tabs(kind, record, { tab, attempt }) {
  if (!OWN[kind] || kind === 'logs') return null;
  /** @type {(label: string, isCurrent: boolean, query: Query) => Child} */
  const link = (label, isCurrent, query) =>
    h(
      'a',
      {
        href: recordHref(kind, record, { ...query, attempt }),
        'aria-current': isCurrent && 'true',
      },
      label,
    );
  return h(
    'div.tabs',
    { role: 'group', 'aria-label': 'Views' },
    link('Summary', tab !== 'logs', {}),
    link('Logs', tab === 'logs', { tab: 'logs', at: isOpen(record.status) ? 'live' : null }),
  );
}

/**
 * @param {string} kind
 * @param {Row} record
 * @param {Route['query']} query
 */
export async function logsCard(kind, record, query) {
  if (kind === 'tasks' && !record.worker_id) return frame(unknownProcess(record));
  /** @type {Attempt[]} */
  const attempts = kind === 'runs' ? record.attempts : [];
  const attempt = attempts.find(({ id }) => id === query.attempt);
  const picksRanks = kind === 'runs';
  const narrowing = {
    // Posted lines need not name an attempt.
    attempt_id: attempt && attempts.length > 1 ? anyOf(attempt.id) : null,
    world_rank: picksRanks ? query.rank : null,
    source: kind === 'jobs' ? query.source : null,
  };
  const files = { cluster: anyOf(record.cluster), ...OWN[kind]?.(record), ...narrowing };
  const isNarrowed = Object.values(narrowing).some(Boolean);
  /** @type {Listing} enough to tell none from one, and one from several */
  const { items: logs } = await get(
    apiUrl('logs', { ...files, fields: 'id,line_count', limit: 2 }),
  );
  if (!logs.length && !isNarrowed) return frame(noLogs(kind, record));

  // Ray often loses the offsets that tell a task's lines from the rest of its process's.
  const scope =
    query.of ??
    ((record.stdout_start ?? record.stderr_start ?? null) === null ? 'process' : 'task');
  const task_id = kind === 'tasks' && scope === 'task' ? record.task_id : null;
  const selection = { ...files, task_id };
  const showsRanks = ['runs', 'jobs'].includes(kind);
  const collapses = showsRanks && query.collapse === 'true';
  const filters = lineFilters(query, collapses);
  const url = apiUrl('lines', { ...selection, ...filters, format: 'text' });
  const isRaw = kind === 'logs' && !isSifted({ filters });
  const name = [record.name || record.id, narrowing.world_rank && `rank-${query.rank}`];
  const plan = {
    selection,
    filters,
    attempts: attempt ? [] : attempts.map(({ id }) => id),
    showsRanks,
    picksRanks,
    isOneFile: kind === 'logs',
    span: span(attempt ?? record, task_id ? [] : logs),
    whyEmpty: task_id
      ? 'It printed nothing, or Ray did not say which of its process’s lines are its own.'
      : logs.length
        ? 'Nothing was printed.'
        : 'No log was recorded for this choice.',
  };
  const pickers = [
    picksRanks && runControls(attempts, attempt, query),
    kind === 'jobs' && dropdown('Process', 'source', SOURCES),
    kind === 'tasks' && segments('Lines of', 'of', SCOPES, scope),
    showsRanks && viewPicker(collapses),
  ].filter(Boolean);
  const actions = h(
    'div.actions',
    kind === 'runs' && record.job_id && driverLink(record),
    kind !== 'logs' && h('a.quiet', { href: listHref('logs', files) }, 'Files'),
    downloadButton(
      'Download',
      isRaw ? apiUrl(`${recordPath('logs', record.id)}/text`, { cluster: record.cluster }) : url,
      kind === 'logs' ? record.file.split('/').at(-1) : `${name.filter(Boolean).join('-')}.log`,
    ),
    curlButton(url),
  );
  const search = searchControls('Search these lines', query, collapses);
  return frame(
    h(
      'div.toolbar',
      pickers.length ? [pickers, actions, h('div.toolbar-break'), search] : [search, actions],
    ),
    logViewer(plan, query.at ?? (isSifted(plan) ? 'start' : 'end')),
  );
}

/** @param {...Child} content */
function frame(...content) {
  return h('section.card.logs', { 'aria-label': 'Logs', 'data-key': 'logs' }, content);
}

/**
 * @param {Row} record
 * @param {Row[]} logs
 * @returns {LogPlan['span']}
 */
function span({ start_time, duration_s }, logs) {
  if (logs.length === 1) return { log: logs[0].id, from: 1, to: logs[0].line_count };
  const from = Date.parse(start_time ?? '');
  return from && duration_s ? { from, to: from + 1000 * duration_s } : null;
}

/**
 * @param {Attempt[]} attempts
 * @param {Attempt | undefined} chosen
 * @param {Route['query']} query
 */
function runControls(attempts, chosen, query) {
  const among = chosen ? [chosen] : attempts;
  const culprit = among.filter(({ failure }) => failure).at(-1)?.failure?.rank;
  /** @type {[string, string][]} */
  const choices = attempts.map(({ id, failure }, index) => [
    id,
    `Attempt ${index + 1}${failure ? ', failed' : ''}`,
  ]);
  return [
    attempts.length > 1 && dropdown('Attempt', 'attempt', [['', 'All attempts'], ...choices]),
    rankPicker(among.reduce((most, each) => Math.max(most, each.worker_count), 0)),
    query.rank
      ? h('a.chip', { href: hrefWith({ rank: null }), 'data-key': 'all' }, 'All ranks')
      : culprit != null &&
        h(
          'a.chip.bad',
          { href: hrefWith({ rank: culprit }) },
          icon('failures'),
          `Rank ${culprit} failed first`,
        ),
  ];
}

/** @param {Row} run */
function driverLink({ job_id: id, cluster }) {
  const href = recordHref('jobs', { id, cluster }, { tab: 'logs', source: 'driver' });
  return ifHeld('jobs', { id, cluster }, () => h('a.quiet', { href }, 'Driver’s log'));
}

/**
 * @param {string} kind
 * @param {Row} record
 */
function noLogs(kind, record) {
  const code = (/** @type {string} */ text) => h('span.code', text);
  const server = absoluteUrl('.').slice(0, -1);
  return [
    emptyNote(
      isOpen(record.status) ? 'No logs yet' : 'No logs were recorded',
      [
        'Ray’s logs come with ',
        code('--follow'),
        ', ',
        code('--poll'),
        ' and ',
        code('collect'),
        ', unless they have ',
        code('--logs none'),
        '. ',
      ],
      kind === 'runs' && ['For any other trainer, use ', code('runledger run'), '. '],
      'If Ray’s session folder is still there, import it:',
    ),
    h(
      'div.padded.log-advice',
      command(`runledger import --server ${server} /tmp/ray/session_latest`),
    ),
  ];
}

/** @param {Row} task */
function unknownProcess({ job_id: id, cluster }) {
  return emptyNote(
    'Ray did not say which process ran this task',
    id &&
      ifHeld('jobs', { id, cluster }, () =>
        h(
          'a',
          { href: recordHref('jobs', { id, cluster }, { tab: 'logs' }) },
          'Read the logs of its job',
        ),
      ),
  );
}
