// Values as people read them.

export const DAY_MS = 86_400_000;

/* eslint-disable no-control-regex */
const COLOR_CODES = /\x1b\[[0-9;]*m/g;
const CONTROLS = /[\x00-\x08\x0b-\x1f]/g;
/* eslint-enable no-control-regex */
const REORDERING = /[\u202a-\u202e\u2066-\u2069]/g;

/**
 * Drops a terminal's color codes, and shows other control characters as symbols.
 * @param {string} text
 */
export function printable(text) {
  return text
    .replace(COLOR_CODES, '')
    .replaceAll('\r\n', '\n')
    .replace(CONTROLS, (control) => String.fromCharCode(0x2400 + control.charCodeAt(0)))
    .replace(REORDERING, '\ufffd');
}

const WHOLE = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const SMALL = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

/** @param {number | null | undefined} value */
export function number(value) {
  if (value == null) return '–';
  if (value > 0 && value < 0.01) return '<0.01';
  return value >= 100 ? WHOLE.format(value) : SMALL.format(Number(value.toFixed(2)));
}

const CENTS = new Intl.NumberFormat('en', { minimumFractionDigits: 2, maximumFractionDigits: 2 });

/**
 * With no sign, since a price names no currency.
 * @param {number} amount
 */
export function money(amount) {
  return CENTS.format(amount);
}

/** @param {number} value */
export function whole(value) {
  return WHOLE.format(value);
}

/**
 * A metric's value, which can have any size, or none.
 * @param {number} value
 */
export function measure(value, digits = 4) {
  const size = Math.abs(value);
  if (!Number.isFinite(value)) return exactly(value);
  if (size >= 1e7 || (size > 0 && size < 1e-3))
    return value.toExponential(digits - 1).replace(/\.?0*e\+?/, 'e');
  return size >= 10 ** (digits - 1) ? whole(value) : `${Number(value.toPrecision(digits))}`;
}

/** @param {number} value */
export function exactly(value) {
  return `${value}`.replace('Infinity', '∞');
}

/**
 * A value in a config, which can be any JSON.
 * @param {unknown} value
 */
export function settingText(value) {
  if (value == null) return '–';
  if (typeof value === 'number') return measure(value);
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/**
 * With as many digits as it takes to tell them apart.
 * @param {number[]} ticks
 */
export function tickLabels(ticks) {
  for (let digits = 4; ; digits++) {
    const labels = ticks.map((tick) => measure(tick, digits));
    if (new Set(labels).size === labels.length || digits === 15) return labels;
  }
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {number} count */
export function bytes(count) {
  const power = Math.min(Math.floor(Math.log2(count || 1) / 10), 4);
  return `${number(count / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

/** @param {number | null | undefined} ratio */
export function percent(ratio) {
  return ratio == null ? '–' : `${Math.round(ratio * 100)}%`;
}

/** @param {number | null | undefined} seconds */
export function duration(seconds) {
  if (seconds == null) return '–';
  if (seconds > 0 && seconds < 0.9995) return `${Math.round(seconds * 1000)}ms`;
  if (seconds < 9.95) return `${Number(seconds.toFixed(1))}s`;
  const rounded = Math.round(seconds);
  const [minutes, hours, days] = [60, 3600, 86_400].map((unit) => Math.floor(rounded / unit));
  /** @type {(amount: number, unit: string) => string} */
  const rest = (amount, unit) => (amount ? ` ${amount}${unit}` : '');
  if (days) return `${days}d${rest(hours % 24, 'h')}`;
  if (hours) return `${hours}h${rest(minutes % 60, 'm')}`;
  return minutes ? `${minutes}m${rest(rounded % 60, 's')}` : `${rounded}s`;
}

/** @type {Intl.DateTimeFormatOptions} */
const DATE = { month: 'short', day: 'numeric' };
/** @type {Intl.DateTimeFormatOptions} */
const CLOCK = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' };

/** Each is in the reader's time zone, unless its name says UTC. */
export const formats = {
  date: new Intl.DateTimeFormat('en', DATE),
  utcDate: new Intl.DateTimeFormat('en', { ...DATE, timeZone: 'UTC' }),
  minute: new Intl.DateTimeFormat('en', CLOCK),
  second: new Intl.DateTimeFormat('en', { ...CLOCK, second: '2-digit' }),
  millisecond: new Intl.DateTimeFormat('en', {
    ...CLOCK,
    second: '2-digit',
    fractionalSecondDigits: 3,
  }),
  dateAndMinute: new Intl.DateTimeFormat('en', { ...DATE, ...CLOCK }),
  year: new Intl.DateTimeFormat('en', { ...DATE, year: 'numeric' }),
  utcMonth: new Intl.DateTimeFormat('en', { month: 'long', year: 'numeric', timeZone: 'UTC' }),
  full: new Intl.DateTimeFormat('en', {
    ...DATE,
    ...CLOCK,
    year: 'numeric',
    second: '2-digit',
    timeZoneName: 'short',
  }),
};

/**
 * How long ago, within a day; else the date.
 * @param {number} time
 */
export function recency(time, now = Date.now()) {
  const minutes = Math.floor((now - time) / 60_000);
  if (Math.abs(now - time) > 300 * DAY_MS) return formats.year.format(time);
  if (minutes < -1 || minutes >= 24 * 60) return formats.dateAndMinute.format(time);
  if (minutes < 1) return 'just now';
  return minutes < 60 ? `${minutes}m ago` : `${Math.floor(minutes / 60)}h ago`;
}

/**
 * `PENDING_CREATION` becomes `Pending creation`.
 * @param {string} name
 */
export function words(name) {
  const text = name.replaceAll('_', ' ').toLowerCase();
  return (text.charAt(0).toUpperCase() + text.slice(1)).replace(
    /\b(id|ip|pid|cpu|gpu|http)(s?)\b/gi,
    (_, letters, ending) => letters.toUpperCase() + ending,
  );
}

/**
 * Cuts the hex at the start of an id to eight digits. Ray pads some task ids with `f`.
 * @param {string} id
 */
export function shortId(id) {
  return id.replace(/^(?=[0-9a-f]{16})(?:f{16,})?([0-9a-f]{8})[0-9a-f]*/, '$1');
}

/**
 * Cuts the ids in the name of one of Ray's files.
 * @param {string} path
 */
export function shortPath(path) {
  return path.replace(/[0-9a-f]{32,}/g, shortId);
}
