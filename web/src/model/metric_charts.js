// The charts of a metric, or of some of its series.
import { quantity, rate } from './format.js';
import { bucketsOf, lastBound, percentiles, quantileCourse, quantileText } from './histogram.js';
import { sum } from './phase.js';
import { noPlot, plot, ratesOf } from './plot.js';

const lineColours = ['c7', 'c2', 'c0', 'c4', 'c9', 'c11', 'c6', 'c25'];

/** @param {[string, string][]} labels */
export const labelText = (labels) => labels.map(([name, value]) => `${name}=${value}`).join(', ');

export class MetricCharts {
  #scene;
  #latest;

  /** @param {Scene} scene @param {Map<string, Series>} latest The series of its latest dump, by key. */
  constructor(scene, latest) {
    this.#scene = scene;
    this.#latest = latest;
  }

  /**
   * History has each series and each family's sum, and the same of each bucket.
   * @param {Metric} metric
   * @param {Series[]} series One, or all.
   * @param {boolean} long
   * @param {number} [bucket]
   */
  #samples({ name }, series, long, bucket) {
    const parts = series.length > 1 ? ['metric', name] : ['series', name, ...series[0].labels.flat()];
    const value = sum(series, ({ key }) => {
      const now = this.#latest.get(key);
      return (bucket === undefined ? now?.value : now?.buckets[bucket]?.count) ?? 0;
    });
    return this.#scene.samples({ parts, bucket, value }, long);
  }

  /** A gauge's value, or else the rate. @param {Metric} metric @param {Series[]} series @param {boolean} long */
  #course(metric, series, long) {
    const samples = this.#samples(metric, series, long);
    return metric.type === 'gauge' ? samples : ratesOf(samples);
  }

  /** @param {Metric} metric @param {Series[]} series @param {number} percentile */
  #quantiles(metric, series, percentile) {
    const { buckets } = series[0];
    return quantileCourse(buckets.map((_, i) => this.#samples(metric, series, true, i)), buckets, percentile);
  }

  /** Gauges are not summed. @param {Metric} metric @param {Series[]} series */
  #hasSum(metric, series) {
    return series.length > 1 ? series.length === metric.series.length && metric.type !== 'gauge' : !!series.length;
  }

  /** @param {Metric} metric @param {Series[]} series @param {boolean} [long] */
  sum(metric, series, long = false) {
    if (!this.#hasSum(metric, series)) return undefined;
    return plot([{ name: '', values: this.#course(metric, series, long) }], formatOf(metric), long);
  }

  /** The one that says most comes first. @param {Metric} metric @param {Series[]} series @returns {Section[]} */
  sections(metric, series) {
    const histogram = metric.type === 'histogram';
    const noun = metric.type === 'gauge' ? 'Value' : 'Rate';
    const buckets = bucketsOf(series);
    /** @param {number} value */
    const observed = (value) => quantileText(value < lastBound(buckets) ? value : Infinity, buckets, metric.unit);
    /** @param {[string, Sample[]][]} lines */
    const chart = (lines, format = histogram ? observed : formatOf(metric)) => (
      plot(lines.map(([name, values], i) => ({ name, values, colour: lineColours[i] })), format, true));
    const largest = [...series].sort((a, b) => Math.abs(b.value) - Math.abs(a.value)).slice(0, lineColours.length);
    const hasSum = this.#hasSum(metric, series);
    return [
      histogram && hasSum && {
        title: 'Percentiles over time',
        plot: chart(percentiles.map((p) => [`p${p}`, this.#quantiles(metric, series, p)])),
      },
      series.length > 1 && {
        title: `${histogram ? 'p99' : noun} by series`
          + (largest.length < series.length ? `, the largest ${largest.length} of ${series.length}` : ''),
        plot: chart(series.filter((one) => largest.includes(one)).map((one) => [
          labelText(one.labels), histogram ? this.#quantiles(metric, [one], 99) : this.#course(metric, [one], true),
        ])),
      },
      hasSum && { title: `${noun} over time`, plot: this.sum(metric, series, true) },
    ].flatMap((section) => (section ? { ...section, empty: noPlot(this.#scene) } : []));
  }
}

/** A histogram's unit is that of its observations, not of their number. @param {Metric} metric */
function formatOf({ type, unit }) {
  return (/** @type {number} */ value) => (type === 'gauge' ? quantity : rate)(value, type === 'histogram' ? '' : unit);
}
