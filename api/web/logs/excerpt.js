// The lines that the viewer holds: some pages in a row, of a sequence of any length.
import { isMatch } from './pages.js';

const MOST_LINES = 6000;
const MOST_CHARACTERS = 8_000_000;
const LEAST_LINES = 200; // more than a screen, however long they are

/** @typedef {import('./pages.js').Page} Page */

/**
 * What a URL calls a line: `LOG:LINE`, and `.PART` within a message of several lines.
 * @param {Pick<Line, 'log_id' | 'line' | 'part'>} line
 */
export function lineKey({ log_id, line, part }) {
  return `${log_id}:${line}${part ? `.${part}` : ''}`;
}

/** @param {string} key */
export function parseLineKey(key) {
  const [, log, line, part = 0] = /^([0-9a-f]+):(\d+)(?:\.(\d+))?$/.exec(key) ?? [];
  return log ? { log, line: Number(line), part: Number(part) } : null;
}

export class Excerpt {
  /** @type {Page[]} */
  #pages = [];
  /** @type {Line[]} */
  lines = [];
  hasStart = true;

  /** What asks for the lines after these; null at the end. */
  get onward() {
    return this.#pages.at(-1)?.onward ?? null;
  }

  /** The place that earlier lines are before. Context belongs to its match, and has no say. */
  get firstPlace() {
    return this.lines.find(isMatch)?.place ?? null;
  }

  /**
   * Returns how far the lines that stay have moved down.
   * @param {Page} page
   */
  append(page) {
    const last = this.#pages.at(-1);
    if (last && !page.lines.length) last.onward = page.onward;
    else this.#add(page, 'push');
    let moved = 0;
    while (this.#canSpare(this.#pages[0])) {
      moved -= this.#remove('shift');
      this.hasStart = false;
    }
    return moved;
  }

  /**
   * Returns how far the lines that stay have moved down.
   * @param {Page & {isFirst: boolean}} page
   */
  prepend(page) {
    this.hasStart = page.isFirst || !page.lines.length;
    const moved = page.lines.length && this.#add(page, 'unshift');
    while (this.#canSpare(this.#pages.at(-1))) this.#remove('pop');
    return moved;
  }

  /**
   * A line that is held already is left out, as where live lines and a page meet.
   * @param {Page} page
   * @param {'push' | 'unshift'} end
   */
  #add({ lines, onward }, end) {
    const held = new Set(this.lines.map((line) => line.place));
    const fresh = lines.filter((line) => !held.has(line.place));
    this.#pages[end]({ lines: fresh, onward });
    this.lines = this.#pages.flatMap((page) => page.lines);
    return fresh.length;
  }

  /** @param {'shift' | 'pop'} end */
  #remove(end) {
    const count = this.#pages[end]()?.lines.length ?? 0;
    this.lines = this.#pages.flatMap((page) => page.lines);
    return count;
  }

  /** @param {Page | undefined} page */
  #canSpare(page) {
    const { lines } = this;
    if (!page || this.#pages.length < 3 || lines.length - page.lines.length < LEAST_LINES)
      return false;
    const weight = lines.reduce(
      (sum, line) => sum + line.text.length + (line.ranks?.length ?? 0),
      0,
    );
    return lines.length > MOST_LINES || weight > MOST_CHARACTERS;
  }
}
