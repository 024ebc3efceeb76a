// Decides when the page is read again: soon after a change that concerns it, and now and then
// for what changes with no event, such as a duration.
import { listen } from './changes.js';

// Always heard, so that most navigation keeps one stream. Busier kinds are added by need.
const QUIET_KINDS = ['clusters', 'runs', 'attempts', 'jobs', 'nodes', 'trials'];
const MIN_PAUSE_MS = 1000;
const PAUSE_PER_LOAD = 5; // a slow page is read less often
const IDLE_PAUSES = 15;
const GROWING_PAUSES = 3; // a new point of a curve is no event

/** @typedef {'connecting' | 'live' | 'lost' | 'off'} Connection */

export class Live {
  /** @type {View | null} */
  #view = null;
  #kinds = '';
  #stopListening = () => {};
  #timer = 0;
  #outdated = false;
  #loading = false;
  #loadedAt = 0;
  #pauseMs = MIN_PAUSE_MS;
  #refresh;
  #report;

  /**
   * @param {() => Promise<void>} refresh
   * @param {(connection: Connection) => void} report
   */
  constructor(refresh, report) {
    this.#refresh = refresh;
    this.#report = report;
    // A browser has six connections for a server, which hidden tabs must not use up.
    document.addEventListener('visibilitychange', () => this.watch(this.#view));
  }

  /** @param {View | null} view what is on show; null stops all updates */
  watch(view) {
    this.#view = view;
    const kinds = view && !document.hidden ? [...new Set([...QUIET_KINDS, ...view.kinds])] : [];
    if (kinds.join() !== this.#kinds) {
      this.#kinds = kinds.join();
      this.#stopListening();
      if (kinds.length) this.#listen(kinds);
    }
    if (!view) this.#report('off');
    this.#loadedAt = performance.now();
    this.#schedule();
  }

  /** @param {string[]} kinds */
  #listen(kinds) {
    this.#stopListening = listen(kinds, {
      opened: () => {
        this.#report('live');
        this.#outdate();
      },
      changed: ({ kind, cluster }) => {
        const view = this.#view;
        const isElsewhere = view?.cluster && cluster && view.cluster !== cluster;
        if (view?.kinds.includes(kind) && !isElsewhere) this.#outdate();
      },
      lost: () => this.#report('lost'),
    });
  }

  #outdate() {
    if (this.#outdated) return;
    this.#outdated = true;
    this.#schedule();
  }

  #schedule() {
    clearTimeout(this.#timer);
    if (!this.#kinds || this.#loading) return;
    const pauses = this.#outdated ? 1 : this.#view?.isGrowing ? GROWING_PAUSES : IDLE_PAUSES;
    const due = this.#loadedAt + this.#pauseMs * pauses;
    this.#timer = setTimeout(() => this.#load(), due - performance.now());
  }

  async #load() {
    const start = performance.now();
    this.#outdated = false;
    this.#loading = true;
    await this.#refresh();
    this.#loading = false;
    this.#loadedAt = performance.now();
    this.#pauseMs = Math.max(MIN_PAUSE_MS, PAUSE_PER_LOAD * (this.#loadedAt - start));
    this.#schedule();
  }
}
