// For an admin: listing, making and revoking tokens.
import { outcomeOf } from '../core/actions.js';
import { apiUrl, get, recordPath, send } from '../core/api.js';
import { forgetCaller } from '../core/caller.js';
import { h } from '../core/dom.js';
import { formats } from '../core/format.js';
import { saveToken } from '../core/token.js';
import * as column from '../parts/columns.js';
import * as forms from '../parts/forms.js';
import { card, emptyNote, notice, pageHeader } from '../parts/frames.js';
import { table } from '../parts/table.js';
import { moment } from '../parts/values.js';

const MAKE = 'Make token';
const REVOKE = 'Revoke';

/** @type {[string, string][]} */
const ROLES = [
  ['read', 'read: only reads'],
  ['ingest', 'ingest: only sends'],
  ['write', 'write: reads and sends'],
  ['admin', 'admin: everything'],
];

/** @type {[string, string][]} */
const LIFETIMES = [
  ['', 'Never'],
  ['30d', 'In 30 days'],
  ['90d', 'In 90 days'],
  ['365d', 'In a year'],
];

/**
 * @param {Route} _
 * @param {Caller} caller
 * @returns {Promise<View>}
 */
export async function tokensView(_, caller) {
  /** @type {Listing} */
  const { items } = await get(apiUrl('tokens'));
  const made = outcomeOf(MAKE).result;
  const isOpenToAll = caller.name === null;
  const body = [
    pageHeader({ title: 'Tokens', below: 'Who may read, send and manage, and for which team.' }),
    items.some(({ id }) => id === made?.id) &&
      forms.secretCard(`This is the token “${made.name}”.`, made.token),
    card({ title: 'New token' }, isOpenToAll ? firstTokenForm() : tokenForm(caller)),
    forms.refusal(REVOKE),
    card(
      { title: 'In use', note: 'besides any that the server was started with' },
      items.length ? table('Tokens', columns(caller), items) : emptyNote('No token has been made'),
    ),
  ];
  return { title: 'Tokens', body, kinds: [] };
}

function nameField() {
  return forms.textField('Name', 'name', { required: true, placeholder: 'Whose, or what for' });
}

/** @param {Caller} caller */
function tokenForm({ team }) {
  return forms.form(
    MAKE,
    (values) => send('POST', 'tokens', forms.filled(values, 'name', 'role', 'team', 'expires')),
    nameField(),
    forms.choiceField('Role', 'role', ROLES),
    !team && forms.textField('Team', 'team', { placeholder: 'Every team' }),
    forms.choiceField('Expires', 'expires', LIFETIMES),
  );
}

/** Any other first token than a lasting admin's would leave nobody who can make more. */
function firstTokenForm() {
  /** @param {FormData} values */
  async function submit(values) {
    const made = await send('POST', 'tokens', { ...forms.filled(values, 'name'), role: 'admin' });
    saveToken(made.token);
    forgetCaller();
    return made;
  }
  return forms.form(
    MAKE,
    submit,
    notice(
      h('strong', 'This server has no tokens. Once it has one, every request needs one. '),
      'Collectors, trainers and scripts are refused until they get theirs. ',
      'The first token is an admin’s, and this tab will use it.',
    ),
    nameField(),
    forms.tickField('Require a token from now on', { required: true }),
  );
}

/**
 * @param {Caller} caller
 * @returns {Column[]}
 */
function columns({ token_id: own }) {
  return [
    {
      label: 'Name',
      fields: [],
      style: 'title',
      cell: ({ id, name }) => [name, id === own && h('span.tag.aside', 'yours')],
    },
    column.text('Role', 'role', ''),
    { label: 'Team', fields: [], cell: ({ team }) => team ?? h('span.muted', 'Every team') },
    column.text('Made by', 'created_by', 'fill'),
    column.time('Made', 'created_time'),
    column.time('Last used', 'last_used_time'),
    { label: 'Expires', fields: [], style: 'minor', cell: expiry },
    { label: h('span.unseen', 'Actions'), fields: [], cell: (row) => revokeButton(row, own) },
  ];
}

/** @param {Row} token */
function expiry({ expires }) {
  if (!expires) return h('span.muted', 'Never');
  return Date.parse(expires) < Date.now()
    ? h('span.status.bad', { title: expires }, 'Expired')
    : moment(expires, formats.year.format);
}

/**
 * @param {Row} token
 * @param {string | null} own
 */
function revokeButton({ id, name }, own) {
  const who = id === own ? 'It is yours, so you are' : 'Whatever uses it is';
  const question = `Revoke “${name}”? ${who} locked out at once.`;
  return forms.actionButton(
    { text: REVOKE, label: `Revoke ${name}`, action: REVOKE, question },
    () => send('DELETE', recordPath('tokens', id)),
  );
}
