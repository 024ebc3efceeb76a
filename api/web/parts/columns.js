// The columns that tables are made of.
import { h } from '../core/dom.js';
import * as format from '../core/format.js';
import { recordHref } from '../core/route.js';
import { metricsOf } from '../model/curves.js';
import { blameLabel, failureLabel } from '../model/explanations.js';
import { clusterLink, ifHeld, recordLink } from './references.js';
import * as values from './values.js';

const LONGEST_CELL = 300;
export const COUNT_STYLE = 'number.minor';

/**
 * The link to the row's own page: its name and its id, or only the id.
 * @param {string} label
 * @param {string} kind
 * @returns {Column}
 */
export function title(label, kind, field = 'id', fallback = field) {
  return {
    label,
    fields: [...new Set([field, fallback])],
    style: 'title',
    cell: (row) => {
      const name = field !== 'id' && (row[field] || row[fallback]);
      const id = format.shortId(row.id);
      return [
        h('a', { href: recordHref(kind, row), title: name || row.id }, name || id),
        name && !['runs', 'operators'].includes(kind) && h('span.code.muted.aside', id),
      ];
    },
  };
}

/**
 * @param {string} label
 * @param {string} field
 * @returns {Column}
 */
export function text(label, field, style = 'minor') {
  return {
    label,
    fields: [field],
    style,
    cell: (row) => {
      const start = `${row[field] ?? ''}`.slice(0, LONGEST_CELL);
      return start ? h('span', { title: start }, start) : values.nothing();
    },
  };
}

/**
 * @param {string} label
 * @param {string} field
 * @returns {Column}
 */
export function count(label, field) {
  return {
    label,
    fields: [field],
    style: COUNT_STYLE,
    cell: (row) => h(row[field] ? 'span' : 'span.muted', format.number(row[field])),
  };
}

/**
 * @param {string} label
 * @param {string} field
 * @returns {Column}
 */
export function share(label, field) {
  return {
    ...count(label, field),
    cell: (row) => (row[field] === null ? values.nothing() : format.percent(row[field])),
  };
}

/**
 * A metric's last value.
 * @param {string} name
 * @param {string} field the one that holds the metrics
 * @returns {Column}
 */
export function metric(name, field) {
  return {
    label: name,
    fields: [field],
    sortsBy: `metric.${name}`,
    style: 'number.metric',
    cell: (row) => {
      const value = metricsOf(row, field).get(name);
      if (value === undefined) return values.nothing();
      return h('span', { title: format.exactly(value) }, format.measure(value));
    },
  };
}

/**
 * @param {string} label
 * @param {string} field
 * @returns {Column}
 */
export function size(label, field) {
  return {
    ...count(label, field),
    cell: (row) => (row[field] ? format.bytes(row[field]) : values.nothing()),
  };
}

/**
 * @param {string} label
 * @param {string} field
 * @returns {Column}
 */
export function time(label, field) {
  return { label, fields: [field], style: 'minor', cell: (row) => values.moment(row[field]) };
}

/**
 * @param {string} label
 * @param {string} field
 * @param {string} kind what the field is the id of
 * @returns {Column}
 */
export function reference(label, field, kind, style = 'minor') {
  return {
    label,
    fields: [field],
    sortsBy: ['runs', 'nodes'].includes(kind) ? '' : field, // those show a name, and not the id
    style,
    cell: (row) => recordLink(kind, row[field], row.cluster),
  };
}

export const started = time('Started', 'start_time');
export const node = reference('Node', 'node_id', 'nodes');
export const cluster = {
  ...reference('Cluster', 'cluster', 'clusters', 'minor.subdued'),
  sortsBy: 'cluster_name',
};

/** @type {Column} */
export const clusterTitle = {
  label: 'Cluster',
  fields: ['name'],
  sortsBy: 'cluster_name',
  style: 'title',
  cell: ({ id }) => clusterLink(id),
};

/** @type {Column} */
export const worker = {
  label: 'Worker',
  fields: ['world_rank', 'attempt_id'],
  style: 'title',
  cell: (row) => [
    h('a', { href: recordHref('workers', row) }, `Rank ${row.world_rank}`),
    h('span.code.muted.aside', { title: 'Its attempt' }, format.shortId(row.attempt_id ?? '')),
  ],
};

/** @type {Column} */
export const status = { label: 'Status', fields: ['status', 'inferred'], cell: values.statusBadge };

/** @type {Column} */
export const runStatus = { ...status, fields: [...status.fields, 'stalled'] };

/** @type {Column} */
export const duration = {
  label: 'Duration',
  fields: ['duration_s'],
  style: 'number',
  cell: (row) => format.duration(row.duration_s),
};

/** @type {Column} */
export const effectiveGoodput = {
  label: 'Effective goodput',
  fields: ['effective_goodput'],
  style: 'minor',
  cell: (row) => values.goodputMeter(row.effective_goodput),
};

/** @type {Column} */
export const category = {
  label: 'Failure',
  fields: ['failure_category', 'failure'],
  style: 'minor',
  cell: ({ failure }) => (failure ? failureLabel(failure) : values.nothing()),
};

/** @type {Column} */
export const blame = {
  label: 'Blame',
  fields: ['failure_blame'],
  style: 'minor',
  cell: ({ failure_blame: blame }) => (blame ? format.words(blame) : values.nothing()),
};

/** @type {Column} */
export const failure = {
  ...category,
  style: 'fill',
  cell: ({ failure }) =>
    failure
      ? h(
          'div.failure.clipped',
          { title: [blameLabel(failure.blame), failure.message].filter(Boolean).join(': ') },
          failureLabel(failure),
          h('span.muted.aside', failure.message),
        )
      : values.nothing(),
};

/** @type {Column} */
export const capacity = {
  label: 'Resources',
  fields: ['is_head_node', 'resources_total'],
  style: 'minor',
  cell: (row) => [
    values.resourceList(row.resources_total),
    row.is_head_node && h('span.tag.aside', 'head'),
  ],
};

/** @type {Column} An attempt is best seen among the others of its run. */
export const attempt = {
  label: 'Attempt',
  fields: ['id', 'run_id'],
  style: 'title',
  cell({ id, run_id, cluster }) {
    /** @param {string} href */
    const link = (href) => () => h('a', { href }, format.shortId(id));
    const run = { id: run_id ?? '', cluster };
    const alone = link(recordHref('attempts', { id, cluster }));
    return ifHeld('runs', run, link(recordHref('runs', run, { attempt: id })), alone);
  },
};

/** @type {Column} */
export const experiment = {
  label: 'Experiment',
  fields: ['experiment'],
  cell: ({ experiment: name, cluster }) => values.experimentLink(name, cluster),
};

/** @type {Column} */
export const file = {
  label: 'File',
  fields: ['file'],
  style: 'title',
  cell: (row) =>
    h(
      'a',
      { href: recordHref('logs', row), title: row.file },
      format.shortPath(row.file ?? row.id),
    ),
};

/** @type {Column} */
export const checkpoint = {
  label: 'Path',
  fields: ['path'],
  style: 'title.wide',
  cell: (row) => h('a', { href: recordHref('checkpoints', row), title: row.path }, row.path),
};
