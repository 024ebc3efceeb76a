// The modules that need no page. Node takes files outside a package for CommonJS, so the browser runs them.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { demo, withPage } from './harness.js';

/** Each case is the arguments, and last the result. */
function assertCases(module, name, cases, settings) {
  return withPage(
    `${demo.url}#/nowhere`,
    async (page) => {
      const results = await page.evaluate(
        async ([module, name, cases]) => {
          const exports = await import(`./web/${module}.js`);
          return cases.map((each) => exports[name](...each.slice(0, -1)));
        },
        [module, name, cases],
      );
      assert.deepEqual(
        results,
        cases.map((each) => each.at(-1)),
      );
    },
    settings,
  );
}

const at = (seconds) => new Date(seconds * 1000).toISOString();
const phase = (status, start, end) => ({ status, start: start * 1000, end: end * 1000 });

function record(start, end, transitions) {
  const timeline = Object.entries(transitions).map(([status, time]) => ({
    status,
    time: at(time),
  }));
  return { start_time: at(start), end_time: end && at(end), duration_s: 10, timeline };
}

export function valueTests() {
  it('rounds a duration before choosing its units', () =>
    assertCases('core/format', 'duration', [
      [null, '–'],
      [0, '0s'],
      [0.0074, '7ms'],
      [0.9999, '1s'],
      [4.56, '4.6s'],
      [59.7, '1m'],
      [61, '1m 1s'],
      [3599.9, '1h'],
      [90_000, '1d 1h'],
    ]));

  it('drops color codes, and makes other controls visible', () =>
    assertCases('core/format', 'printable', [
      ['\x1b[1;31mred\x1b[0m', 'red'],
      ['\x1b[2J\x07\r', '␛[2J␇␍'],
      ['a\tb\r\nc', 'a\tb\nc'],
      ['a\u202eb', 'a\ufffdb'],
    ]));

  it('makes phases of late, missing and disordered reports', () =>
    assertCases('model/phases', 'phasesOf', [
      [
        record(0, 9, { INITIALIZING: 2, RUNNING: 3, FINISHED: 9 }),
        [phase('INITIALIZING', 0, 3), phase('RUNNING', 3, 9)],
      ],
      [record(0, 9, { FINISHED: 9 }), [phase(null, 0, 9)]],
      [record(0, null, { RUNNING: 4 }), [phase(null, 0, 4), phase('RUNNING', 4, 10)]],
      [record(5, 9, { PENDING: 4, RUNNING: 3, ERRORED: 12 }), [phase('RUNNING', 5, 9)]],
      [{ start_time: null, end_time: null, timeline: [] }, []],
    ]));

  it("marks round times of the reader's clock", () =>
    assertCases(
      'model/axes',
      'timeTicks',
      [
        [
          Date.parse('2026-03-01T16:00Z'),
          Date.parse('2026-03-01T20:10Z'),
          [
            { time: Date.parse('2026-03-01T16:30Z'), label: '22:00' },
            { time: Date.parse('2026-03-01T17:30Z'), label: '23:00' },
            { time: Date.parse('2026-03-01T18:30Z'), label: 'Mar 2' },
            { time: Date.parse('2026-03-01T19:30Z'), label: '01:00' },
          ],
        ],
      ],
      { timezoneId: 'Asia/Kolkata' },
    ));
}
