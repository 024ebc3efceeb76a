// <log-viewer>: scrolls through any number of lines. It holds an excerpt, and draws what is in sight.
// Its `plan` attribute says which lines, and `at` where in them.
import { ApiError } from '../core/api.js';
import { h } from '../core/dom.js';
import { patch } from '../core/patch.js';
import { hrefWith } from '../core/route.js';
import { emptyNote } from '../parts/frames.js';
import { isSifted } from './controls.js';
import { Excerpt, lineKey } from './excerpt.js';
import { open } from './opening.js';
import { loadOrigins } from './origins.js';
import { arrivals, isMatch, pageBefore, pageFrom } from './pages.js';
import { positionBar } from './position.js';
import { ROW_PX, RowList } from './row-list.js';
import { wholeLine } from './rows.js';

const SPARE_ROWS = 30; // drawn beyond each edge
const READ_AHEAD = 200; // the next page is read when its edge is this many rows away
const RECONNECT_MS = 2000;

/**
 * @param {LogPlan} plan
 * @param {string} at
 */
export function logViewer(plan, at) {
  return h('log-viewer', { plan: JSON.stringify(plan), at });
}

class LogViewer extends HTMLElement {
  static observedAttributes = ['plan', 'at'];

  #list = new RowList();
  #scroller = h(
    'div.log-scroller',
    { tabindex: 0, role: 'group', 'aria-label': 'Lines' },
    this.#list.element,
  );
  #message = h('div.log-message');
  #whole = h('div');
  #wholeShows = '';
  #foot = h('div.log-foot');
  #plan = /** @type {LogPlan} */ ({});
  #wanted = '';
  #at = '';
  #excerpt = new Excerpt();
  /** @type {Line | null} */
  #chosen = null;
  #remark = '';
  /** @type {Error | null} */
  #error = null;
  #isReading = false;
  #reading = new AbortController();
  #lastTop = 0;
  #resizes = new ResizeObserver(() => this.#draw());

  // A browser has six connections for a server, which hidden tabs must not use up.
  #onVisibility = () => this.#at === 'live' && this.#open();

  connectedCallback() {
    this.replaceChildren(
      h('div.log-frame', this.#scroller, this.#message),
      this.#whole,
      this.#foot,
    );
    this.#scroller.onscroll = () => this.#onScroll();
    this.#scroller.onkeydown = (event) => this.#onKey(event);
    // The slider follows the scrolling only while it has no focus.
    this.#scroller.onwheel = () => this.querySelector('input:focus') && this.#scroller.focus();
    this.#list.element.onclick = (event) => this.#onClick(event);
    this.#resizes.observe(this.#scroller);
    document.addEventListener('visibilitychange', this.#onVisibility);
    this.#wanted = '';
    this.#update();
  }

  disconnectedCallback() {
    this.#reading.abort();
    this.#resizes.disconnect();
    document.removeEventListener('visibilitychange', this.#onVisibility);
  }

  attributeChangedCallback() {
    queueMicrotask(() => this.isConnected && this.#update()); // both may change at once
  }

  #update() {
    this.#plan = JSON.parse(this.getAttribute('plan') ?? '');
    const wanted = JSON.stringify([this.#plan.selection, this.#plan.filters]);
    const at = this.getAttribute('at') ?? '';
    const [isSameLines, isSamePlace] = [wanted === this.#wanted, at === this.#at];
    this.#wanted = wanted;
    this.#at = at;
    if (isSameLines && isSamePlace) this.#draw();
    else this.#open();
  }

  /** Goes there even if the URL says so already, since the reader may have scrolled away. */
  #go = (/** @type {string} */ at) => {
    this.#at = at;
    this.#open();
    location.replace(hrefWith({ at }));
  };

  /** Stays on the lines that are shown, and has the URL say so. */
  #stay(/** @type {string} */ at) {
    if (this.#at === 'live') this.#restart();
    this.#at = at;
    location.replace(hrefWith({ at }));
  }

  #restart() {
    this.#reading.abort();
    this.#reading = new AbortController();
    this.#isReading = false;
    this.#error = null;
    this.#remark = '';
  }

  get #query() {
    return { ...this.#plan.selection, ...this.#plan.filters };
  }

  /** @param {(signal: AbortSignal) => Promise<void>} action */
  async #read(action) {
    const { signal } = this.#reading;
    this.#isReading = true;
    this.#draw();
    const [outcome] = await Promise.allSettled([action(signal)]);
    if (signal.aborted) return;
    this.#isReading = false;
    this.#error = outcome.status === 'rejected' ? outcome.reason : null;
    if (this.#error && !(this.#error instanceof ApiError)) console.error(this.#error);
    this.#draw();
    this.#readAhead();
  }

  /**
   * @param {Line[]} lines
   * @param {AbortSignal} signal
   */
  async #prepare(lines, signal) {
    await loadOrigins(lines, this.#plan);
    signal.throwIfAborted();
  }

  #open() {
    this.#restart();
    this.#chosen = null;
    this.#excerpt = new Excerpt();
    if (this.#at === 'live') return this.#follow(this.#reading.signal);
    return this.#read(async (signal) => {
      const { excerpt, index, marks, remark = '' } = await open(this.#plan, this.#at, signal);
      await this.#prepare(excerpt.lines, signal);
      this.#excerpt = excerpt;
      this.#chosen = marks ? excerpt.lines[index] : null;
      this.#remark = remark;
      this.#scrollTo(() => index * ROW_PX - this.#scroller.clientHeight / 2);
    });
  }

  /** @param {AbortSignal} signal */
  async #follow(signal) {
    const opened = () => {
      this.#excerpt = new Excerpt();
      this.#excerpt.hasStart = false;
      this.#isReading = false;
      this.#remark = '';
      this.#draw();
    };
    this.#isReading = true;
    this.#draw();
    while (!signal.aborted && !document.hidden) {
      try {
        for await (const lines of arrivals(this.#query, signal, opened)) {
          const last = lines.filter(isMatch).at(-1);
          if (!last) continue;
          await this.#prepare(lines, signal);
          this.#excerpt.append({ lines, onward: { after: last.place } });
          this.#scrollTo(() => this.#scroller.scrollHeight);
        }
      } catch (error) {
        if (error instanceof ApiError && error.status >= 400 && error.status < 500)
          this.#error = error;
      }
      if (signal.aborted) return;
      this.#isReading = false;
      this.#remark = this.#error ? '' : 'The connection is lost. Trying again…';
      this.#draw();
      if (this.#error) return;
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
    }
  }

  #readAhead() {
    if (this.#isReading || this.#error || this.#at === 'live') return;
    const excerpt = this.#excerpt;
    const { first, end } = this.#inSight();
    const { onward, firstPlace } = excerpt;
    const isAfter = onward && excerpt.lines.length - end < READ_AHEAD;
    if (!isAfter && (excerpt.hasStart || !firstPlace || first >= READ_AHEAD)) return;
    this.#read(async (signal) => {
      const page = isAfter
        ? { ...(await pageFrom(this.#query, onward, signal)), isFirst: false }
        : await pageBefore(this.#query, firstPlace, signal);
      await this.#prepare(page.lines, signal);
      const top = this.#scroller.scrollTop;
      const moved = isAfter ? excerpt.append(page) : excerpt.prepend(page);
      if (moved) this.#scrollTo(() => top + moved * ROW_PX);
    });
  }

  /** @param {() => number} top asked once the rows have their new height */
  #scrollTo(top) {
    this.#draw();
    this.#scroller.scrollTop = top();
    this.#lastTop = this.#scroller.scrollTop;
    this.#draw();
  }

  #onScroll() {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    const hasLeftEnd = scrollTop < this.#lastTop && scrollTop + clientHeight < scrollHeight - 2;
    this.#lastTop = scrollTop;
    if (this.#at === 'live' && hasLeftEnd) this.#stay('end');
    this.#draw();
    this.#readAhead();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      Home: () => this.#go('start'),
      End: () => this.#go('end'),
      j: () => this.#step(1),
      k: () => this.#step(-1),
      e: () => this.#plan.spansRuns || this.#go('error'),
      Enter: () => this.#list.element.querySelector(/** @type {'a'} */ ('.chosen a'))?.click(),
    };
    if (!actions[event.key]) return;
    event.preventDefault();
    actions[event.key]?.();
  }

  /**
   * To the next line, or among context to the next match.
   * @param {1 | -1} sign
   */
  #step(sign) {
    const { lines } = this.#excerpt;
    const { first, end } = this.#inSight();
    const chosen = this.#chosen ? lines.indexOf(this.#chosen) : -1;
    let index = chosen >= first && chosen < end ? chosen + sign : sign > 0 ? first : end - 1;
    while (lines[index] && !isMatch(lines[index])) index += sign;
    if (lines[index]) this.#choose(index);
  }

  /** @param {MouseEvent} event */
  #onClick(event) {
    const clicked = /** @type {Element} */ (event.target);
    const key = clicked.closest('.log-row')?.getAttribute('data-key');
    const link = clicked.closest('a')?.getAttribute('href');
    const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey);
    if (!key || !isPlain || (link ? link !== hrefWith({ at: key }) : !getSelection()?.isCollapsed))
      return;
    event.preventDefault();
    this.#choose(this.#excerpt.lines.findIndex((line) => lineKey(line) === key));
  }

  /** @param {number} index */
  #choose(index) {
    this.#chosen = this.#excerpt.lines[index];
    this.#remark = '';
    this.#stay(lineKey(this.#chosen));
    this.#scrollTo(() => {
      const { scrollTop, clientHeight } = this.#scroller;
      const top = index * ROW_PX;
      return Math.min(top, Math.max(scrollTop, top + ROW_PX - clientHeight));
    });
  }

  #inSight() {
    const { scrollTop, clientHeight } = this.#scroller;
    return {
      first: Math.floor(scrollTop / ROW_PX),
      end: Math.min(Math.ceil((scrollTop + clientHeight) / ROW_PX), this.#excerpt.lines.length),
    };
  }

  #draw() {
    const plan = this.#plan;
    const { lines, hasStart, onward } = this.#excerpt;
    this.#list.fit(lines);
    const { first, end } = this.#inSight();
    this.#list.draw(Math.max(first - SPARE_ROWS, 0), end + SPARE_ROWS, plan, this.#chosen);
    this.#drawChosen();
    const isLive = this.#at === 'live';
    this.toggleAttribute('data-reading', this.#isReading);
    patch(this.#message, !lines.length && this.#whyEmpty());
    patch(
      this.#foot,
      positionBar({
        plan,
        line: lines[(first + end) >> 1],
        edge: hasStart && !first ? 'start' : (isLive || !onward) && end === lines.length && 'end',
        count: hasStart && !onward && !this.#isReading ? lines.filter(isMatch).length : 0,
        isLive,
        status: lines.length > 0 && this.#error ? this.#refusal() : this.#remark,
        go: this.#go,
      }),
    );
  }

  /** It may be very long, so scrolling leaves it alone. Its links hold the URL. */
  #drawChosen() {
    const line = this.#chosen;
    const shows = line ? `${lineKey(line)} ${this.#wanted} ${location.hash}` : '';
    if (shows !== this.#wholeShows) patch(this.#whole, line && wholeLine(line, this.#plan));
    this.#wholeShows = shows;
  }

  #refusal() {
    const onclick = () => {
      this.#error = null;
      if (this.#excerpt.lines.length && this.#at !== 'live') this.#readAhead();
      else this.#open();
    };
    return [
      h('span.refusal.bad', { role: 'alert' }, this.#error?.message),
      ' ',
      h('button.quiet', { onclick }, 'Try again'),
    ];
  }

  #whyEmpty() {
    const { q, regex } = this.#plan.filters;
    const isSearch = isSifted(this.#plan);
    if (this.#error) return emptyNote('The lines could not be read', this.#refusal());
    if (this.#isReading)
      return h('p.muted.log-wait', { role: 'status' }, isSearch ? 'Searching…' : 'Reading…');
    if (this.#at === 'live') return emptyNote('Waiting for lines');
    return isSearch
      ? emptyNote(
          'No line matches',
          regex ? 'A regex minds case, unless it starts with (?i).' : q && 'Case is ignored.',
        )
      : emptyNote('No lines', this.#plan.whyEmpty);
  }
}

customElements.define('log-viewer', LogViewer);
