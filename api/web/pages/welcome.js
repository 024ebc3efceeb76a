// The overview of a server that has heard from no cluster.
import { absoluteUrl } from '../core/api.js';
import { h } from '../core/dom.js';
import { savedToken } from '../core/token.js';
import { command } from '../parts/controls.js';
import { card, notice, pageHeader } from '../parts/frames.js';

/** @param {Child} troubles of feeds that have brought nothing yet */
export function welcome(troubles) {
  const server = absoluteUrl('.').replace(/\/$/, '');
  const ways = [
    {
      title: 'Track Train runs',
      note: 'First, in the environment of each training driver.',
      text: 'export RAY_TRAIN_ENABLE_STATE_TRACKING=1',
    },
    {
      title: 'Poll a cluster',
      note: 'The quickest start: it needs no change to the cluster.',
      text: `runledger collect --server ${server} --poll prod=http://ray-head:8265`,
    },
    {
      title: 'Or follow its event files',
      note: 'On every node. This sees every change of status.',
      text: `export RAY_enable_export_api_write=1  # before ray start\nrunledger collect --server ${server} --follow prod=/tmp/ray`,
    },
    {
      title: 'Or import a past session',
      note: 'From the event files that it left.',
      text: `runledger import --server ${server} --name prod /tmp/ray/session_latest`,
    },
  ];
  return [
    pageHeader({
      title: 'Connect a Ray cluster',
      below: 'Nothing is recorded yet. This page fills in as soon as the first event arrives.',
    }),
    troubles && card({ title: 'A feed is failing' }, troubles),
    savedToken() && notice('These commands also need an ingest token, in RUNLEDGER_WRITE_TOKEN.'),
    ways.map(({ title, note, text }) => card({ title, note }, h('div.padded', command(text)))),
  ];
}
