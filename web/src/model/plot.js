// Turns samples into the lines of a sparkline or a chart.
import { span, time } from './format.js';

/**
 * The rate per second in each step, at the step's end. The first holds from the start. It is unknown where the count
 * fell, since a series was removed then.
 * @param {Sample[]} samples
 */
export function ratesOf(samples) {
  return samples.slice(samples.length < 2 ? 1 : 0).map(([ms], i) => {
    const [[from, before], [to, after]] = i ? [samples[i - 1], samples[i]] : samples;
    return /** @type {Sample} */ ([ms, after < before ? NaN : ((after - before) * 1000) / (to - from)]);
  });
}

/** A scale reaches the budget, unless that would flatten the rest. @param {number} budget @param {number} highest */
export const topWith = (budget, highest) => (budget < 2 * highest ? Math.max(budget, highest) : highest);

/** @param {number} budget @param {number} top @returns {Limit | undefined} */
export function limitAt(budget, top) {
  return budget ? { height: budget / top, text: `budget ${time(budget)}${budget > top ? ' ↑' : ''}` } : undefined;
}

/**
 * Lines on one scale. A value that is not finite leaves a gap.
 * @param {(Named & {values: Sample[]})[]} courses Oldest first. One alone needs no name.
 * @param {(value: number) => string} format
 * @param {boolean} [tips] Whether each moment gets words.
 * @param {number} [budget] In nanoseconds.
 * @returns {Plot | undefined}
 */
export function plot(courses, format, tips = false, budget = 0) {
  const all = courses.flatMap(({ values }) => values);
  const times = [...new Set(all.map(([ms]) => ms))].sort((a, b) => a - b);
  const finite = all.map(([, value]) => value).filter(Number.isFinite);
  if (!finite.length || times.length < 2) return undefined;
  const [start, end] = [times[0], times[times.length - 1]];
  const [bottom, top] = [Math.min(0, ...finite), topWith(budget, Math.max(0, ...finite))];
  /** @param {number} ms */
  const x = (ms) => (ms - start) / (end - start);
  /** @param {number} ms */
  const ago = (ms) => (ms === end ? 'now' : `${span((end - ms) * 1e6)} ago`);
  // Where one step ends and the next begins, the words are of the first.
  const byTime = tips ? courses.map(({ values }) => new Map([...values].reverse())) : [];
  /** @param {number} ms */
  const words = (ms) => courses.flatMap(({ name }, i) => {
    const value = byTime[i].get(ms) ?? NaN;
    return Number.isFinite(value) ? `${name} ${format(value)}`.trim() : [];
  }).join(', ');
  return {
    lines: courses.map(({ values, ...named }) => (
      { ...named, points: values.map(([ms, value]) => [x(ms), (value - bottom) / (top - bottom || 1)]) })),
    tips: tips ? times.map((ms) => [x(ms), `${words(ms) || 'Nothing'} ${ago(ms)}`]) : [],
    range: bottom ? `${format(bottom)} to ${format(top)}` : format(top), start: ago(start),
    limit: limitAt(budget, top),
  };
}

/** Says why a chart has no line. @param {Scene} scene */
export function noPlot({ live, past }) {
  if (live) return 'The chart starts with the next samples.';
  return past ? 'This chart was not saved.' : 'A dump holds one moment, so it has no chart.';
}
