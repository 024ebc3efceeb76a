// A record's life as spans of time, in milliseconds.

/** @typedef {{status: string | null, start: number, end: number}} Phase */

/**
 * An open record reaches to the server's present, which the browser's clock may not agree with.
 * @param {Row} record
 */
export function lifespan(record) {
  const times = [record.start_time, ...(record.timeline ?? []).map(({ time }) => time)].flatMap(
    (time) => (time ? [Date.parse(time)] : []),
  );
  if (!times.length) return null;
  const [start] = times;
  const end = record.end_time
    ? Date.parse(record.end_time)
    : Math.max(start + 1000 * (record.duration_s ?? 0), ...times);
  return { start, end: Math.max(start, end) };
}

/**
 * The statuses that it spent time in. A phase with no status is time that no report covers.
 * @param {Row} record
 * @returns {Phase[]}
 */
export function phasesOf(record) {
  const life = lifespan(record);
  if (!life) return [];
  /** @type {Phase[]} */
  const phases = [{ status: record.initializing_s > 0 ? 'INITIALIZING' : null, ...life }];
  for (const { status, time } of record.timeline ?? []) {
    if (!time) continue;
    const last = phases[phases.length - 1];
    last.end = Math.min(Math.max(Date.parse(time), last.start), life.end);
    phases.push({ status, start: last.end, end: life.end });
  }
  // A record waits from its start, however late Ray says so.
  if (['INITIALIZING', 'PENDING'].includes(phases[1]?.status ?? '')) {
    phases.shift();
    phases[0].start = life.start;
  }
  return phases.filter(({ start, end }) => end > start);
}
