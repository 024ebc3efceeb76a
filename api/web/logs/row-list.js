// The rows that are in sight, in an element as tall as all would be.
import { h } from '../core/dom.js';
import { patch } from '../core/patch.js';
import { LONGEST_ROW, row } from './rows.js';

export const ROW_PX = 20;

export class RowList {
  element = h('div.log-rows', { style: { '--row': `${ROW_PX}px` } });
  /** @type {Line[]} */
  #lines = [];
  /** @type {Map<Line, Element>} */
  #drawn = new Map();
  /** @type {unknown[]} all that a row depends on, but for its line */
  #setting = [];

  /** @param {Line[]} lines */
  fit(lines) {
    if (lines === this.#lines) return;
    this.#lines = lines;
    const longest = lines.reduce((most, line) => Math.max(most, line.text.length), 0);
    this.element.style.height = `${lines.length * ROW_PX}px`;
    this.element.style.minWidth = `max(100%, ${Math.min(longest, LONGEST_ROW)}ch)`;
  }

  /**
   * Scrolling only adds and removes rows, at the two ends.
   * @param {number} start
   * @param {number} end
   * @param {LogPlan} plan
   * @param {Line | null} chosen
   */
  draw(start, end, plan, chosen) {
    const { element } = this;
    const lines = this.#lines.slice(start, end);
    /** @type {(line: Line, index: number) => Element} */
    const make = (line, index) => row(line, this.#lines[start + index - 1], plan, line === chosen);
    const setting = [plan, chosen, location.hash];
    if (setting.some((each, index) => each !== this.#setting[index])) {
      patch(element, lines.map(make));
    } else {
      const rows = lines.map((line, index) => this.#drawn.get(line) ?? make(line, index));
      for (const old of this.#drawn.values()) if (!rows.includes(old)) old.remove();
      const kept = rows.findIndex((each) => each.parentNode);
      element.prepend(...rows.slice(0, Math.max(kept, 0)));
      element.append(...rows.filter((each) => !each.parentNode));
    }
    element.style.paddingTop = `${start * ROW_PX}px`;
    this.#setting = setting;
    this.#drawn = new Map(lines.map((line, index) => [line, element.children[index]]));
  }
}
