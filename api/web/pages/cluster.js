// What a cluster's page adds: its team, its feeds, their gaps, and the way to Ray's own pages.
import { anyOf, apiUrl, get, recordPath, send } from '../core/api.js';
import { knownCaller } from '../core/caller.js';
import { h } from '../core/dom.js';
import { plural } from '../core/format.js';
import { listHref } from '../core/route.js';
import { curlButton } from '../parts/controls.js';
import { FEED_COLUMNS, feedTroubles } from '../parts/feeds.js';
import { tree } from '../parts/fields.js';
import { filled, form, textField } from '../parts/forms.js';
import { card, emptyNote, notice } from '../parts/frames.js';
import { icon } from '../parts/icons.js';
import { table } from '../parts/table.js';

/**
 * @param {Row} record
 * @returns {Promise<import('./record.js').Extras>}
 */
export async function clusterExtras({ id, team, feeds, missing, unparsed }) {
  const { ray_ui: hasRayUi } = await get(apiUrl('version'));
  const cluster = anyOf(id);
  return {
    fields: ['cluster', 'feeds', 'missing', 'unparsed'],
    actions:
      hasRayUi &&
      h(
        'a.button',
        { href: `clusters/${encodeURIComponent(id)}/` },
        'Ray dashboard',
        icon('external'),
      ),
    cards: [
      card(
        { title: 'Feeds', actions: curlButton(apiUrl('feeds', { cluster })) },
        feedTroubles(feeds),
        feeds.length
          ? table('Feeds', FEED_COLUMNS, feeds)
          : emptyNote('No feed', 'Its records were imported, or reported through the write API.'),
      ),
      missing.length > 0 && card({ title: 'What the feeds lack' }, tree(missing)),
      unparsed.total > 0 &&
        notice(
          h('a', { href: listHref('unparsed', { cluster }) }, plural(unparsed.total, 'event')),
          ' made no record.',
        ),
      teamCard(id, team),
    ],
  };
}

/**
 * Only an admin of every team can move a cluster.
 * @param {string} id
 * @param {string | null} team
 */
function teamCard(id, team) {
  const caller = knownCaller();
  if (caller?.role !== 'admin' || caller.team) return null;
  return card(
    { title: 'Team', note: team ? `It belongs to ${team}.` : 'It belongs to no team.' },
    form(
      'Move cluster',
      (values) =>
        send('PATCH', recordPath('clusters', id), { team: null, ...filled(values, 'team') }),
      textField('Give it to', 'team', { placeholder: 'No team' }),
    ),
  );
}
