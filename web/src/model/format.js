// Numbers as text, with units that adapt. Three significant digits: more would only flicker.

/** Stands where a value is absent. */
export const absent = '–';

const grouped = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

/** @param {number} value Not negative, and under 1,000. */
function threeDigits(value) {
  return value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

/** "2.99e-9" as it is printed in a book. @param {string} text */
function powerOfTen(text) {
  const raised = (/** @type {string} */ sign) => '⁻⁰¹²³⁴⁵⁶⁷⁸⁹'['-0123456789'.indexOf(sign)];
  return text.replace(/e\+?(.*)/, (_, power) => `×10${[...power].map(raised).join('')}`);
}

/**
 * @param {number | undefined} value
 * @param {(magnitude: number) => string} format
 */
function signed(value, format) {
  if (value === undefined) return absent;
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'NaN' : value > 0 ? '+Inf' : '-Inf';
  return (value < 0 ? '-' : '') + format(Math.abs(value));
}

/** @param {number | undefined} ns */
export function time(ns) {
  return signed(ns, (t) => {
    if (t < 999.5) return `${Math.round(t)} ns`;
    if (t < 999.5e3) return `${threeDigits(t / 1e3)} µs`;
    if (t < 999.5e6) return `${threeDigits(t / 1e6)} ms`;
    if (t < 600e9) return `${threeDigits(t / 1e9)} s`;
    if (t < 36000e9) return `${threeDigits(t / 60e9)} min`;
    return `${t < 3598e12 ? threeDigits(t / 3600e9) : grouped.format(t / 3600e9)} h`;
  });
}

/** A span of wall time, as one would say it. @param {number} ns */
export function span(ns) {
  const seconds = Math.round(ns / 1e9);
  if (ns < 999.5e6) return time(ns);
  if (seconds < 10) return `${Number((ns / 1e9).toFixed(1))} s`;
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min${seconds % 60 ? ` ${seconds % 60} s` : ''}`;
  if (seconds < 172800) return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
  return `${Math.floor(seconds / 86400)} d ${Math.floor(seconds / 3600) % 24} h`;
}

/** @param {number | undefined} value */
export function bytes(value) {
  return signed(value, (size) => {
    if (size < 999.5) return `${Math.round(size)} B`;
    const units = ['KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];
    let step = 0;
    for (size /= 1024; size >= 999.5 && step < units.length - 1; size /= 1024) step++;
    return `${threeDigits(size)} ${units[step]}`;
  });
}

/** Whole numbers in full up to ten million; anything else to three digits. @param {number | undefined} value */
export function number(value) {
  return signed(value, (n) => {
    if (n < 1e7 && (Number.isInteger(n) || n >= 999.5)) return grouped.format(n);
    if (n >= 999.5e12 || n < 1e-6) return powerOfTen(n.toExponential(2));
    if (n < 1) return String(Number(n.toPrecision(3)));
    if (n < 999.5) return threeDigits(n);
    if (n < 999.5e6) return `${threeDigits(n / 1e6)} M`;
    return n < 999.5e9 ? `${threeDigits(n / 1e9)} G` : `${threeDigits(n / 1e12)} T`;
  });
}

/** A rate's number: never more than three digits. @param {number | undefined} value */
export function short(value) {
  return signed(value, (n) => {
    if (n === 0) return '0';
    if (n < 0.001) return '<0.001';
    if (n >= 1e7) return number(n);
    if (n < 1) return n.toFixed(n < 0.01 ? 4 : 3);
    if (n < 999.5) return threeDigits(n);
    return n < 999.5e3 ? `${threeDigits(n / 1e3)} k` : `${threeDigits(n / 1e6)} M`;
  });
}

/** @param {number | undefined} fraction */
export function percent(fraction) {
  return signed(fraction, (f) => `${(f * 100).toFixed(f < 9.9995 ? 1 : 0)}%`);
}

/**
 * @param {number | undefined} value
 * @param {string} unit A metric's.
 */
export function quantity(value, unit) {
  if (unit === 'seconds') return time(value === undefined ? value : value * 1e9);
  return unit === 'bytes' ? bytes(value) : number(value);
}

/**
 * @param {number | undefined} value Per second.
 * @param {string} [unit]
 */
export function rate(value, unit = '') {
  if (value === undefined) return absent;
  const text = unit ? quantity(value, unit) : short(value);
  return `${text}/s`;
}

/**
 * A difference, with its sign.
 * @param {number | undefined} value
 * @param {(value: number) => string} format
 */
export function change(value, format) {
  if (value === undefined) return absent;
  return /[1-9]/.test(format(value)) ? (value > 0 ? '+' : '') + format(value) : '0';
}

/** The time of day, where the viewer is. @param {number} unixMs */
export function clock(unixMs) {
  const date = new Date(unixMs);
  return [date.getHours(), date.getMinutes(), date.getSeconds()].map((n) => String(n).padStart(2, '0')).join(':');
}

/** The date and the time, where the viewer is. @param {number} unixMs */
export function date(unixMs) {
  const day = new Date(unixMs).toLocaleDateString('en-GB', { day: 'numeric', month: 'short', year: 'numeric' });
  return unixMs ? `${day}, ${clock(unixMs)}` : 'an unknown date';
}

/**
 * Every digit of a whole number. A fraction keeps nine, or three places, since sums and differences spoil the last.
 * @param {number} value
 * @param {string} [unit] A metric's.
 */
export function exactly(value, unit = '') {
  const digits = signed(value, (n) => {
    if (n && (n < 1e-9 || n >= 1e21)) return powerOfTen(Number(n.toPrecision(9)).toExponential());
    return n.toLocaleString('en-US', n < 1e6 ? { maximumSignificantDigits: 9 } : { maximumFractionDigits: 3 });
  });
  const rounded = Number.isInteger(value) && !Number.isSafeInteger(value);
  return `${rounded ? '≈' : ''}${digits}${unit === 'seconds' ? ' s' : unit === 'bytes' ? ' B' : ''}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
}
