// The charts of a metric, or of some of its series.
import { quantity, rate } from './format.js';
import { bucketsOf, lastBound, percentiles, quantileCourse, quantileText } from './histogram.js';
import { sum } from './phase.js';
import { noPlot, plot, ratesOf } from './plot.js';

const lineColours = ['c7', 'c2', 'c0', 'c4', 'c9', 'c11', 'c6', 'c25'];

/** @param {[string, string][]} labels */
export const labelText = (labels) => labels.map(([name, value]) => `${name}=${value}`).join(', ');

/**
 * @typedef {object} Charted
 * @property {Metric} metric
 * @property {Series[]} series
 * @property {boolean} [family] It stands for all series that the metric has had, removed ones too.
 * @property {boolean} [group] It stands for some series, which history does not sum.
 */

/** Gauges are not summed. @param {Charted} charted */
const hasSum = ({ metric, series, family, group }) => (
  series.length > 0 && !group && !(family && metric.type === 'gauge'));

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
   * @param {Charted} charted
   * @param {boolean} long
   * @param {number} [bucket]
   */
  #samples({ metric: { name }, series, family }, long, bucket) {
    const parts = family ? ['metric', name] : ['series', name, ...series[0].labels.flat()];
    const value = sum(series, ({ key }) => {
      const now = this.#latest.get(key);
      return (bucket === undefined ? now?.value : now?.buckets[bucket]?.count) ?? 0;
    });
    return this.#scene.samples({ parts, bucket, value }, long);
  }

  /** A gauge's value, or else the rate. @param {Charted} charted @param {boolean} long */
  #course(charted, long) {
    const samples = this.#samples(charted, long);
    return charted.metric.type === 'gauge' ? samples : ratesOf(samples);
  }

  /** @param {Charted} charted @param {number} percentile */
  #quantiles(charted, percentile) {
    const { buckets } = charted.series[0];
    return quantileCourse(buckets.map((_, i) => this.#samples(charted, true, i)), buckets, percentile);
  }

  /** @param {Charted} charted @param {boolean} [long] */
  sum(charted, long = false) {
    if (!hasSum(charted)) return undefined;
    return plot([{ name: '', values: this.#course(charted, long) }], formatOf(charted.metric), long);
  }

  /** The one that says most comes first. @param {Charted} charted @returns {Section[]} */
  sections(charted) {
    const { metric, series } = charted;
    const histogram = metric.type === 'histogram';
    const noun = metric.type === 'gauge' ? 'Value' : 'Rate';
    const buckets = bucketsOf(series);
    /** @param {number} value */
    const observed = (value) => quantileText(value < lastBound(buckets) ? value : Infinity, buckets, metric.unit);
    /** @param {[string, Sample[]][]} lines */
    const chart = (lines, format = histogram ? observed : formatOf(metric)) => (
      plot(lines.map(([name, values], i) => ({ name, values, colour: lineColours[i] })), format, true));
    const largest = [...series].sort((a, b) => Math.abs(b.value) - Math.abs(a.value)).slice(0, lineColours.length);
    const summed = hasSum(charted);
    return [
      histogram && summed && {
        title: 'Percentiles over time', plot: chart(percentiles.map((p) => [`p${p}`, this.#quantiles(charted, p)])),
      },
      series.length > Number(summed) && {
        title: `${histogram ? 'p99' : noun} by series`
          + (largest.length < series.length ? `, the largest ${largest.length} of ${series.length}` : ''),
        plot: chart(series.filter((one) => largest.includes(one)).map((one) => {
          const alone = { metric, series: [one] };
          return [labelText(one.labels), histogram ? this.#quantiles(alone, 99) : this.#course(alone, true)];
        })),
      },
      summed && { title: `${noun} over time`, plot: this.sum(charted, true) },
    ].flatMap((section) => (section ? { ...section, empty: noPlot(this.#scene) } : []));
  }
}

/** A histogram's unit is that of its observations, not of their number. @param {Metric} metric */
function formatOf({ type, unit }) {
  return (/** @type {number} */ value) => (type === 'gauge' ? quantity : rate)(value, type === 'histogram' ? '' : unit);
}
