// Arithmetic on the durations of finished calls.

/** @param {Phase} [phase] */
export function mean(phase) {
  return phase?.duration && phase.duration.sum / phase.duration.count;
}

/** The relative variance of the mean, had other calls like these been made. @param {Duration} [duration] */
export function varianceOfMean(duration) {
  if (!duration?.sum || duration.count < 2 || !duration.buckets.length) return 0;
  const { count, buckets } = duration;
  /** @param {number} power */
  const moment = (power) => buckets.reduce((total, bucket) => total + bucket.count * bucket.le ** power, 0) / count;
  return Math.max(0, moment(2) / moment(1) ** 2 - 1) / (count - 1);
}

/** In direct recursion only the outermost calls are timed: their number, if it is not all. @param {Phase} [phase] */
export function outermostCalls(phase) {
  return phase?.duration?.count === phase?.calls ? undefined : phase?.duration?.count;
}

/** The bound below `le`: bounds are whole numbers up to 16, then eight steps to each doubling. @param {number} le */
export function boundBelow(le) {
  return le <= 16 ? Math.max(0, le - 1) : le - 2 ** (Math.ceil(Math.log2(le)) - 4);
}

/**
 * Bucket by bucket, rising, without the empty ones.
 * @param {Bucket[][]} added
 * @param {Bucket[]} [taken]
 * @returns {Bucket[]}
 */
export function combineBuckets(added, taken = []) {
  /** @type {Map<number, number>} */
  const counts = new Map();
  for (const list of added) for (const { le, count } of list) counts.set(le, (counts.get(le) ?? 0) + count);
  for (const { le, count } of taken) counts.set(le, (counts.get(le) ?? 0) - count);
  return [...counts].filter(([, count]) => count > 0).sort((a, b) => a[0] - b[0]).map(([le, count]) => ({ le, count }));
}

/** The bound of the bucket that a duration falls in. @param {number} ns */
export function boundOf(ns) {
  const width = ns - boundBelow(ns) || 1;
  return Math.ceil(ns / width) * width;
}

/**
 * A percentile is the middle of its bucket, which is within 7% of any value in it, or the longest call if that is
 * the one.
 * @param {number} count
 * @param {number} sum
 * @param {number | undefined} max
 * @param {Bucket[]} buckets
 * @returns {Duration | undefined}
 */
export function durationOf(count, sum, max, buckets) {
  if (count <= 0) return undefined;
  const binned = buckets.reduce((total, bucket) => total + bucket.count, 0);
  const [p50, p90, p99] = [50, 90, 99].map((percent) => {
    let rank = Math.ceil((binned * percent) / 100);
    if (binned && rank === binned && max !== undefined) return max;
    const le = buckets.find((bucket) => (rank -= bucket.count) <= 0)?.le;
    if (le === undefined) return sum / count;
    return Math.min(Math.floor((boundBelow(le) + 1 + le) / 2), max ?? le);
  });
  return { count, sum, max, p50, p90, p99, buckets };
}

/** @param {Duration[]} parts */
export function mergeDurations(parts) {
  if (parts.length < 2) return parts[0];
  let [count, sum, max] = [0, 0, 0];
  for (const part of parts) {
    count += part.count;
    sum += part.sum;
    max = Math.max(max, part.max ?? NaN);
  }
  return durationOf(count, sum, Number.isNaN(max) ? undefined : max, combineBuckets(parts.map((p) => p.buckets)));
}

/**
 * Bars on a scale of doublings, joined until at most `limit` are left.
 * @param {Bucket[]} buckets Not empty.
 * @param {number} limit
 */
export function distribution(buckets, limit) {
  /** @param {number} le */
  const slot = (le) => {
    const doubling = Math.ceil(Math.log2(le)) - 4;
    return le <= 16 ? le : doubling * 8 + Math.round(le / 2 ** doubling);
  };
  /** @param {number} n */
  const bound = (n) => (n <= 16 ? Math.max(0, n) : (((n - 1) % 8) + 9) * 2 ** (Math.floor((n - 1) / 8) - 1));
  const first = Math.max(0, slot(buckets[0].le) - 2);
  const slots = slot(buckets[buckets.length - 1].le) + 3 - first;
  const width = Math.ceil(slots / limit);
  const bars = Array.from({ length: Math.ceil(slots / width) }, (_, i) => ({
    above: bound(first + i * width - 1), le: bound(first + (i + 1) * width - 1), count: 0,
  }));
  for (const { le, count } of buckets) bars[Math.floor((slot(le) - first) / width)].count += count;
  return bars;
}
