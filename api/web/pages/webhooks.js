// For an admin: making, testing and deleting webhooks, and what each has delivered.
import { outcomeOf } from '../core/actions.js';
import { absoluteUrl, apiUrl, get, recordPath, send } from '../core/api.js';
import { h } from '../core/dom.js';
import { formats } from '../core/format.js';
import * as column from '../parts/columns.js';
import * as forms from '../parts/forms.js';
import { card, emptyNote, factList, pageHeader } from '../parts/frames.js';
import { table } from '../parts/table.js';
import { recordLink } from '../parts/references.js';
import { moment } from '../parts/values.js';

const MAKE = 'Make webhook';

const EVENTS = {
  'run.failed': 'A run fails',
  'run.stalled': 'A run stalls',
  'run.restarted': 'A run restarts',
  'run.ended': 'A run ends',
  'job.failed': 'A job fails',
  'cluster.lost': 'A cluster is lost',
};
const USUAL_EVENTS = ['run.failed', 'run.stalled'];

/** @type {Column[]} */
const DELIVERY_COLUMNS = [
  column.text('Event', 'type', ''),
  column.status,
  {
    label: 'About',
    fields: [],
    style: 'minor',
    cell: ({ type, record_id: id, cluster }) => recordLink(`${type.split('.')[0]}s`, id, cluster),
  },
  { label: 'Answer', fields: [], style: 'prose', cell: answer },
  column.count('Tries', 'attempts'),
  column.time('Queued', 'time'),
];

/**
 * @param {Route} _
 * @param {Caller} caller
 * @returns {Promise<View>}
 */
export async function webhooksView(_, caller) {
  /** @type {Listing} */
  const { items } = await get(apiUrl('webhooks'));
  const made = outcomeOf(MAKE).result;
  const body = [
    pageHeader({ title: 'Webhooks', below: 'Who is told when something fails, stalls or ends.' }),
    items.some(({ id, format }) => id === made?.id && format === 'json') &&
      forms.secretCard('This secret signs its deliveries.', made.secret),
    card(
      { title: 'New webhook', note: 'Its host must match a --webhook-allow of the server.' },
      webhookForm(caller),
    ),
    items.map(webhookCard),
  ];
  return { title: 'Webhooks', body, kinds: [], isGrowing: items.length > 0 };
}

/** @param {Caller} caller */
function webhookForm({ team }) {
  return forms.form(
    MAKE,
    (values) =>
      send('POST', 'webhooks', {
        ...forms.filled(values, 'url', 'format', 'filter', 'team'),
        events: values.getAll('events'),
        dashboard_url: absoluteUrl('.').slice(0, -1),
      }),
    forms.textField('URL', 'url', { type: 'url', required: true, placeholder: 'https://…' }),
    forms.choiceField('Format', 'format', [
      ['json', 'Signed JSON'],
      ['slack', 'Slack message'],
    ]),
    forms.textField('Filter', 'filter', { placeholder: 'Such as gpus.gte=8' }),
    !team && forms.textField('Team', 'team', { placeholder: 'Every team' }),
    h(
      'fieldset',
      h('legend', 'Send when'),
      Object.entries(EVENTS).map(([value, label]) =>
        forms.tickField(label, { name: 'events', value, checked: USUAL_EVENTS.includes(value) }),
      ),
    ),
  );
}

/** @param {Row} webhook */
function webhookCard({ id, url, events, format, filter, team, created_by: maker, deliveries }) {
  const path = recordPath('webhooks', id);
  const question = `Delete the webhook to ${url}? What it has yet to deliver goes too.`;
  const actions = [
    forms.actionButton({ text: 'Send a test', label: `Send a test to ${url}`, action: id }, () =>
      send('POST', `${path}/test`),
    ),
    forms.actionButton({ text: 'Delete', label: `Delete ${url}`, action: id, question }, () =>
      send('DELETE', path),
    ),
  ];
  return h(
    'div.webhook',
    { 'data-key': id },
    card(
      { title: `${url} (${id})`, actions },
      forms.refusal(id),
      h(
        'div.paired',
        factList([
          ['Events', events.join(', ')],
          ['Format', format === 'slack' ? 'Slack message' : 'Signed JSON'],
          ['Filter', filter && h('span.code', filter)],
          ['Team', team ?? 'Every team'],
          ['Made by', maker],
        ]),
      ),
      deliveries.length
        ? table(`Deliveries of ${id}`, DELIVERY_COLUMNS, deliveries)
        : emptyNote('Nothing has been sent yet'),
    ),
  );
}

/** @param {Row} delivery */
function answer({ error, response_status: code, next_attempt_time: next, attempts }) {
  return [
    error ?? code ?? h('span.muted', 'Not yet tried'),
    next && attempts > 0 && h('span.muted.aside', 'again at ', moment(next, formats.second.format)),
  ];
}
