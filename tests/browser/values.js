// The modules that need no page, and so no browser. `run` sets the time zone.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { anyOf } from '../../api/web/core/api.js';
import { duration, measure, printable, tickLabels } from '../../api/web/core/format.js';
import { elapsedTicks, timeTicks } from '../../api/web/model/axes.js';
import { parseRunKey, runKey, splitList } from '../../api/web/model/choices.js';
import { inOrderOfInterest, pathsOf, usualMetrics } from '../../api/web/model/curves.js';
import { CATEGORY_NAMES, failureSentence } from '../../api/web/model/explanations.js';
import { justBefore } from '../../api/web/model/failures.js';
import { phasesOf } from '../../api/web/model/phases.js';
import { marksOf, stepsByAttempt, uncrowded } from '../../api/web/model/progress.js';
import { parseRange, valueScale, zoomed } from '../../api/web/model/scales.js';

/** Each case is the arguments, and last the result. */
function assertCases(subject, cases) {
  assert.deepEqual(
    cases.map((each) => subject(...each.slice(0, -1))),
    cases.map((each) => each.at(-1)),
  );
}

/** The same numbers from 0 to 1 in every run. */
function seeded(state) {
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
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
  it('marks a span of less than a second', () => {
    const labels = elapsedTicks(1100, 1500).map(({ label }) => label);
    assert.deepEqual(labels, ['1.1s', '1.2s', '1.3s', '1.4s', '1.5s']);
  });

  it('finds the nanosecond before a time', () => {
    assert.equal(justBefore('2026-01-01T00:00:00.010000000Z'), '2026-01-01T00:00:00.009999999Z');
    assert.equal(justBefore('2026-01-01T00:00:00Z'), '2025-12-31T23:59:59.999999999Z');
  });

  it('rounds a duration before choosing its units', () =>
    assertCases(duration, [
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
    assertCases(printable, [
      ['\x1b[1;31mred\x1b[0m', 'red'],
      ['\x1b[2J\x07\r', '␛[2J␇␍'],
      ['a\tb\r\nc', 'a\tb\nc'],
      ['a\u202eb', 'a\ufffdb'],
    ]));

  it('makes phases of late, missing and disordered reports', () =>
    assertCases(phasesOf, [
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
    assertCases(timeTicks, [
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
    ]));

  it('writes a metric of any size briefly', () => {
    assertCases(measure, [
      [0, '0'],
      [2.59450483, '2.595'],
      [-0.00125, '-0.00125'],
      [3e-4, '3e-4'],
      [1e-10, '1e-10'],
      [38_912.4, '38,912'],
      [1.5e20, '1.5e20'],
      [NaN, 'NaN'],
      [-Infinity, '-∞'],
    ]);
    assert.deepEqual(tickLabels([1, 1.00001]), ['1', '1.00001']);
  });

  it('gives every finite value a place on a scale, and marks it in order', () => {
    const random = seeded(16);
    const extremes = [0, Number.MAX_VALUE, -Number.MAX_VALUE, NaN, Infinity];
    for (let round = 0; round < 3000; round++) {
      const size = 10 ** (600 * random() - 300);
      const spread = 10 ** (22 * random() - 17);
      const values = [size, size * (1 + spread * random()), size * (1 - spread * random())];
      if (round % 3 === 0) values.push(extremes[round % 5]);
      const isLog = round % 2 === 0;
      const { share, ticks } = valueScale(values, isLog);
      const placed = values.filter((value) => Number.isFinite(value) && (!isLog || value > 0));
      const story = JSON.stringify({ values, isLog, ticks });
      assert.ok(
        [...placed, ...ticks].every((value) => share(value) >= 0 && share(value) <= 1),
        story,
      );
      assert.ok(ticks.length >= 1 && ticks.length <= 7, story);
      assert.ok(
        ticks.every((tick, index) => !index || tick > ticks[index - 1]),
        story,
      );
    }
    assertCases(
      (...given) => valueScale(...given).ticks,
      [
        [[0.1, 0.72], false, [0.2, 0.4, 0.6]],
        [[0, 0.002, 50], true, [0.01, 0.1, 1, 10]],
        [[7, 7], false, [7]],
        [[NaN, -1], true, []],
      ],
    );
  });

  it('breaks a line at a value that has no place, and marks it', () => {
    const points = [1, 2, NaN, 3, Infinity, 4, 5].map((value, x) => ({ x, value }));
    const paths = (range) => pathsOf(points, range, (value) => value / 10);
    assert.deepEqual(paths([0, 10]), {
      line: 'M0.0 900.0L100.0 800.0M500.0 600.0L600.0 500.0',
      dots: 'M300.0 700.0h0',
      nonFinite: 'M200.0 25h0M400.0 25h0',
    });
    assert.equal(paths([5.25, 5.75]).line, 'M-500.0 600.0L1500.0 500.0');
  });

  it('zooms about a place, and never past the whole', () => {
    assertCases(zoomed, [
      [[0, 100], [0, 100], 0.5, 80, [40, 90]],
      [[80, 100], [0, 100], 2, 90, [60, 100]],
      [[20, 90], [0, 100], 2, 50, [0, 100]],
    ]);
    assertCases(
      (text) => parseRange(text, [0, 100]),
      [
        ['-5,20', [0, 20]],
        ['200,300', null],
        ['9,3', null],
        ['a,b', null],
        [undefined, null],
      ],
    );
  });

  it('draws losses first, and no counter unless there is nothing else', () => {
    const names = inOrderOfInterest(['step', 'layer10', 'val_loss', 'layer2', 'train/loss']);
    assert.deepEqual(usualMetrics(names, 9), ['train/loss', 'val_loss', 'layer2', 'layer10']);
    assert.deepEqual(usualMetrics(['epoch'], 9), ['epoch']);
  });

  it('places what was lost and stalled, in time and in steps', () => {
    const stretch = (start, end) => ({
      attempt_id: 'a',
      start_time: at(start),
      end_time: end && at(end),
    });
    const run = { ...record(0, null, {}), losses: [stretch(3, 9)], stalls: [stretch(5, null)] };
    const checkpoints = [{ attempt_id: 'a', step: 30, time: at(3), path: '/c' }];
    const points = [1, 5].map((second) => ({ step: 10 * second, time: 1000 * second }));
    const steps = stepsByAttempt([{ attempt: 'a', points }], checkpoints);
    const ranges = (marks) => Object.fromEntries(marks.map(({ kind, range }) => [kind, range]));
    assertCases(
      (by) => ranges(marksOf(run, checkpoints, by)),
      [
        [null, { lost: [3000, 9000], stalled: [5000, 10_000], checkpoint: [3000, 3000] }],
        [steps, { lost: [30, 50], stalled: [50, 50], checkpoint: [30, 30] }],
      ],
    );
  });

  it('keeps the last of checkpoints that crowd', () => {
    const marks = Array.from({ length: 1000 }, (_, x) => ({ kind: 'checkpoint', range: [x, x] }));
    assert.deepEqual(
      uncrowded(marks, [400, 1000], 3).map(({ range }) => range[0]),
      [599, 799, 999],
    );
  });

  it('reads back the names and runs that it puts in a URL', () => {
    const names = ['a,b', 'c\\', '\\,', 'train/loss %2F'];
    assert.deepEqual(splitList(anyOf(...names)), names);
    const runs = names.map((id, index) => ({ id, cluster: names.at(index - 1) }));
    assert.deepEqual(splitList(runs.map(runKey).join()).map(parseRunKey), runs);
  });

  it('names no culprit and no reason that the diagnosis lacks', () => {
    const blank = { cause: 'unknown', message: 'exit code 3', rank: null, node_ip: null };
    assertCases(
      (known) => failureSentence({ ...blank, ...known }),
      [
        [{ category: null }, 'exit code 3'],
        [{ category: 'unknown' }, 'The program failed, and the evidence does not say why.'],
        [{ category: 'collective_timeout' }, 'A collective timed out.'],
        [{ category: 'segfault', rank: 0 }, 'Rank 0 crashed in native code.'],
        [
          { category: 'node_lost', cause: 'node_preempted', node_ip: '::1' },
          'Node ::1 was preempted.',
        ],
      ],
    );
    for (const category of CATEGORY_NAMES)
      assert.doesNotMatch(failureSentence({ ...blank, category }), /null|undefined|Rank/);
  });
}
