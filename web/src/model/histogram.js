// A histogram metric's buckets and percentiles.
import { exactly, percent, quantity } from './format.js';
import { sum } from './phase.js';

export const percentiles = [50, 90, 99];

/** @param {Series[]} series Of one histogram. @returns {Bucket[]} */
export function bucketsOf(series) {
  return series[0]?.buckets.map(({ le }, i) => ({ le, count: sum(series, (one) => one.buckets[i]?.count ?? 0) })) ?? [];
}

/**
 * Interpolated within its bucket, as Prometheus does. In the last bucket, which has no end, it is infinite.
 * @param {Bucket[]} buckets
 * @param {number} percentile
 */
export function quantile(buckets, percentile) {
  let rank = (sum(buckets, ({ count }) => count) * percentile) / 100;
  const at = rank ? buckets.findIndex(({ count }) => (rank -= count) <= 0) : -1;
  if (at < 0) return undefined;
  const { le, count } = buckets[at];
  const above = buckets[at - 1]?.le ?? Math.min(0, le);
  return le === Infinity ? le : le + ((le - above) * rank) / count;
}

/** The highest bound that is a number. @param {Bucket[]} buckets */
export const lastBound = (buckets) => buckets.findLast(({ le }) => le < Infinity)?.le ?? 0;

/** @param {number | undefined} value From quantile(). @param {Bucket[]} buckets @param {string} unit */
export function quantileText(value, buckets, unit) {
  return value === Infinity ? `> ${quantity(lastBound(buckets), unit)}` : quantity(value, unit);
}

/**
 * A percentile of what was observed in each step, held over that step. Past the last bound it is that bound.
 * @param {Sample[][]} courses Of each bucket's count.
 * @param {Bucket[]} buckets
 * @param {number} percentile
 * @returns {Sample[]}
 */
export function quantileCourse(courses, buckets, percentile) {
  const counts = courses.map((samples) => new Map(samples));
  return (courses[0] ?? []).slice(1).flatMap(([to], step) => {
    const [from] = courses[0][step];
    const added = buckets.map(({ le }, i) => (
      { le, count: Math.max(0, (counts[i].get(to) ?? NaN) - (counts[i].get(from) ?? NaN)) }));
    const value = Math.min(quantile(added, percentile) ?? NaN, lastBound(buckets));
    return /** @type {Sample[]} */ ([[from, value], [to, value]]);
  });
}

/** @param {Bucket[]} buckets @param {string} unit @returns {Link[]} */
export function bucketLinks(buckets, unit) {
  const all = sum(buckets, ({ count }) => count) || 1;
  return buckets.map(({ le, count }, i) => {
    /** @param {(value: number, unit: string) => string} format */
    const range = (format) => (!i ? `≤ ${format(le, unit)}` : le === Infinity ? `> ${format(buckets[i - 1].le, unit)}`
      : `${format(buckets[i - 1].le, unit)} to ${format(le, unit)}`);
    const share = count / all;
    return { name: range(quantity), title: range(exactly), share, text: `${exactly(count)} · ${percent(share)}` };
  });
}
