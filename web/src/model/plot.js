// Turns samples into the points of a sparkline or a chart.
import { span } from './format.js';

/**
 * @param {Sample[]} samples Oldest first.
 * @param {boolean} cumulative Whether to plot the rate per second, and not the value.
 * @param {(value: number) => string} format
 * @param {boolean} [tips] Whether each point gets words.
 * @returns {Plot | undefined}
 */
export function plot(samples, cumulative, format, tips = false) {
  /** @type {Sample[]} */
  const values = !cumulative ? samples : samples.slice(1).map(([ms, value], i) => (
    [ms, (Math.max(0, value - samples[i][1]) * 1000) / (ms - samples[i][0])]));
  const finite = values.filter(([, value]) => Number.isFinite(value));
  if (!finite.length || samples.length < 2) return undefined;
  const [start, end] = [samples[0][0], samples[samples.length - 1][0]];
  // The first rate holds from the first sample on.
  if (cumulative) finite.unshift([start, finite[0][1]]);
  const top = Math.max(0, ...finite.map(([, value]) => value));
  const bottom = Math.min(0, ...finite.map(([, value]) => value));
  /** @param {number} ms */
  const ago = (ms) => (ms === end ? 'now' : `${span((end - ms) * 1e6)} ago`);
  return {
    points: finite.map(([ms, value]) => [(ms - start) / (end - start), (value - bottom) / (top - bottom || 1)]),
    tips: tips ? finite.map(([ms, value]) => `${format(value)} ${ago(ms)}`) : [],
    range: bottom ? `${format(bottom)} to ${format(top)}` : format(top), start: ago(start),
  };
}

/** Says why a chart has no line. @param {Scene} scene */
export function noPlot(scene) {
  return scene.live ? 'The chart starts with the next samples.' : 'A dump holds one moment, so it has no chart.';
}
