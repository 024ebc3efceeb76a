// What each status means to a reader. A tone has a color and a shape.

export const OPEN_RUN = ['INITIALIZING', 'SCHEDULING', 'RUNNING', 'RESTARTING', 'RESIZING'];

/** @type {[Tone, RegExp][]} in the order that bars stack */
const TONES = [
  ['active', /^(RUNNING.*|ALIVE|ACTIVE|CREATED)$/],
  [
    'waiting',
    /^(PENDING.*|INITIALIZING|SCHEDULING|DEPEND.*|PREPARED|PAUSED|SUBMITTED.*|GETTING.*)$/,
  ],
  ['retrying', /^(RESTARTING|RESIZING|RESCHEDULING)$/],
  ['good', /^(FINISHED|SUCCEEDED|TERMINATED|DELIVERED)$/],
  ['stopped', /^(ABORTED|STOPPED)$/],
  ['bad', /^(ERRORED|ERROR|FAILED|FAILING|LOST|UNREADABLE)$/],
  ['over', /^/],
];

/** @param {string | null} status */
function rank(status) {
  return TONES.findIndex(([, pattern]) => pattern.test(status ?? ''));
}

/** @param {string | null} status */
export function toneOf(status) {
  return TONES[rank(status)][0];
}

/** @param {string | null} status */
export function isOpen(status) {
  return ['active', 'waiting', 'retrying'].includes(toneOf(status));
}

/** @param {Record<string, number>} byStatus */
export function inOrder(byStatus) {
  return Object.entries(byStatus).sort(([a], [b]) => rank(a) - rank(b) || a.localeCompare(b));
}
