// A stacked column for each day.
import { h } from '../core/dom.js';
import { formats, number, plural } from '../core/format.js';
import { valueTicks } from '../model/axes.js';
import { legend } from './bars.js';

const MOST_LABELS = 7;

/**
 * @typedef {{label: string, tone: string, values: number[]}} Series a value for each date
 * @param {string[]} dates
 * @param {Series[]} series from the bottom up
 * @param {(date: string) => string} hrefOf
 * @param {string} [noun] if the values are counts of what a day's link lists
 */
export function dayChart(dates, series, hrefOf, noun) {
  const totals = dates.map((_, day) => series.reduce((sum, { values }) => sum + values[day], 0));
  const ticks = valueTicks(Math.max(...totals), totals.every(Number.isInteger) ? 1 : 0.01);
  /** @param {number} value */
  const share = (value) => `${(100 * value) / ticks[ticks.length - 1]}%`;
  const labelEvery = Math.ceil(dates.length / MOST_LABELS);

  const columns = dates.map((date, day) => {
    const name = formats.utcDate.format(Date.parse(date));
    const parts = series
      .map(({ label, tone, values }) => ({
        text: `${label}: ${number(values[day])}`,
        tone,
        value: values[day],
      }))
      .filter(({ value }) => value > 0);
    const daysLeft = dates.length - 1 - day;
    const heading = noun ? `${name}: ${plural(totals[day], noun)}` : name;
    const isLink = parts.length > 0;
    return h(
      `${isLink ? 'a' : 'div'}.day.${day < dates.length / 2 ? 'early' : 'late'}`,
      {
        'data-key': date,
        href: isLink && hrefOf(date),
        'aria-label': isLink && [heading, ...parts.map(({ text }) => text)].join('. '),
      },
      parts.map(({ tone, value }) => h(`span.block.${tone}`, { style: { height: share(value) } })),
      daysLeft % labelEvery === 0 &&
        h(`span.day-name.${daysLeft % (2 * labelEvery) ? 'odd' : ''}`, name),
      isLink &&
        h('div.tip', h('strong', heading), legend(parts.map(({ text, tone }) => [text, tone]))),
    );
  });
  return h(
    'div.chart',
    h(
      'div.plot',
      ticks.map((tick) =>
        h('div.rule', { style: { bottom: share(tick) } }, h('span', number(tick))),
      ),
      columns,
    ),
    legend(series.map(({ label, tone }) => [label, tone])),
  );
}
