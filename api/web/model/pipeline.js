// A Ray Data pipeline: how its graph is laid out, and where its time went.

/** Ray stamps a dataset's first operators a moment after the dataset itself. */
const SAME_START_MS = 100;

/**
 * The lines beside one operator, by the number of the track that each runs on.
 * @typedef {object} Junction
 * @property {number} track its own
 * @property {number[]} inputs those that feed it
 * @property {number[]} passing those that go on to later operators
 * @property {boolean} hasOutput
 */

/**
 * Lays a graph out with a row for each operator. An output keeps its track until its last reader.
 * @param {Pick<Operator, 'id' | 'inputs'>[]} operators each after its inputs
 * @returns {Junction[]}
 */
export function junctionsOf(operators) {
  const lastReaders = new Map(
    operators.flatMap(({ inputs }, row) => (inputs ?? []).map((input) => [input, row])),
  );
  /** @type {(string | null)[]} whose output each track carries */
  let tracks = [];
  /** @param {(id: string) => unknown} test */
  const tracksWhere = (test) => tracks.flatMap((id, track) => (id && test(id) ? [track] : []));
  return operators.map((operator, row) => {
    /** @param {string} id */
    const isReadLater = (id) => (lastReaders.get(id) ?? -1) > row;
    const inputs = tracksWhere((id) => operator.inputs?.includes(id));
    const passing = tracksWhere(isReadLater);
    tracks = tracks.map((id, track) => (passing.includes(track) ? id : null));
    const track = inputs.find((each) => !tracks[each]) ?? [...tracks, null].indexOf(null);
    const hasOutput = isReadLater(operator.id);
    if (hasOutput) tracks[track] = operator.id;
    return { track, inputs, passing, hasOutput };
  });
}

/**
 * The time that each operator took: that of its tasks together, or else by the clock. One that
 * only hands blocks on has none, since it is open for as long as those before it.
 * @param {Dataset} dataset
 * @returns {({seconds: number, measure: 'tasks' | 'elapsed'} | null)[]}
 */
export function timesOf(dataset) {
  // Ray does not label the tasks of an all-to-all operator, which is one with sub-stages.
  const areTasksKnown = dataset.operators.some(({ tasks }) => tasks.total);
  return dataset.operators.map((operator) => {
    const { tasks, sub_stages: subStages, duration_s: seconds } = operator;
    if (tasks.total) return { seconds: tasks.time_s, measure: 'tasks' };
    if (seconds === null) return null;
    if (subStages?.length)
      return { seconds: seconds + blockedSeconds(operator, dataset), measure: 'elapsed' };
    return areTasksKnown || !seconds ? null : { seconds, measure: 'elapsed' };
  });
}

/**
 * The operator that took the time, if that can be told. The elapsed times of those that stream do
 * not tell, since they overlap.
 * @param {Dataset} dataset
 */
export function slowestOf(dataset) {
  const seconds = timesOf(dataset).map((time) => time?.seconds ?? 0);
  if (seconds.filter(Boolean).length < 2) return null;
  const slowest = dataset.operators[seconds.indexOf(Math.max(...seconds))];
  return slowest.tasks.total || slowest.sub_stages?.length ? slowest : null;
}

/**
 * An all-to-all operator can block the executor, which then stamps its start, and the dataset's,
 * only when the work is done.
 * @param {Operator} operator
 * @param {Dataset} dataset
 */
function blockedSeconds(operator, dataset) {
  const [created, executing, started] = [
    dataset.start_time,
    dataset.execution_start_time,
    operator.start_time,
  ].map((time) => Date.parse(time ?? ''));
  return started - executing <= SAME_START_MS && started > created ? (started - created) / 1000 : 0;
}
