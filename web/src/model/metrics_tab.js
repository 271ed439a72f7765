// The metrics tab: series under their first label, their metric and its prefix.
import { seriesByKey, subtractSeries } from './difference.js';
import { absent, exactly, number, plural, quantity, rate } from './format.js';
import { bucketLinks, bucketsOf, percentiles, quantile, quantileText } from './histogram.js';
import { column } from './layout.js';
import { labelText, MetricCharts } from './metric_charts.js';
import { perSecond } from './phase_columns.js';
import { groupBy, isHidden, keyPart, sum } from './phase.js';
import { matcher, noMatch } from './view.js';

/**
 * @typedef {object} Entry A row. It has no metric if it stands for a prefix.
 * @property {string} key
 * @property {string} name
 * @property {Metric} [metric]
 * @property {Series[]} series Those that it sums.
 * @property {Entry[]} children
 */

const maxOpenFamily = 8;
const maxCharts = 8;

/** @param {Metric} metric @param {Series[]} series @returns {Entry} */
function metricEntry(metric, series) {
  const key = keyPart(metric.name);
  /** @param {Series[]} list @param {number} skip @returns {Entry[]} */
  const leaves = (list, skip) => list.map((one) => ({
    key: one.labels.length ? one.key : `${key}//`, name: labelText(one.labels.slice(skip)) || '(no more labels)',
    metric, series: [one], children: [],
  }));
  // In a merged dump, only some series may have a `process` label.
  const labels = series.reduce((most, one) => Math.max(most, one.labels.length), 0);
  const children = labels < 2 ? leaves(labels ? series : [], 0)
    : [...groupBy(series, (one) => labelText(one.labels.slice(0, 1)))].map(([name, group]) => (
      { key: `${key}/${keyPart(name)}/`, name, metric, series: group, children: leaves(group, 1) }));
  return { key, name: metric.name, metric, series, children };
}

/** A prefix that two metrics share becomes a group. @param {Entry[]} entries @returns {Entry[]} */
function underPrefixes(entries) {
  return [...groupBy(entries, ({ name }) => /^_*[^._:/]*/.exec(name)?.[0] ?? '')].flatMap(([name, children]) => (
    children.length < 2 || !name ? children : { key: `/${keyPart(name)}`, name, series: [], children }));
}

/** @param {Entry} entry */
const isCumulative = ({ metric }) => metric?.type === 'counter' || metric?.type === 'histogram';
/** A histogram's unit is that of its observations, not of their number. @param {Entry} entry */
const unitOf = ({ metric }) => (metric?.type === 'histogram' ? '' : metric?.unit ?? '');

/** Gauges are not summed: the sum of two temperatures means nothing. @param {Entry} entry */
function entryValue(entry) {
  return isCumulative(entry) || (entry.series.length && !entry.children.length)
    ? sum(entry.series, (series) => series.value) : undefined;
}

/** @param {Entry} entry */
function meanOf(entry) {
  const count = entry.metric?.type === 'histogram' && entryValue(entry);
  return count ? sum(entry.series, (series) => series.sum) / count : undefined;
}

/** @param {Scene} scene @param {View} view @returns {Content<Entry>} */
export function metricsTab(scene, view) {
  const { shown, dump, previous } = scene;
  const matches = matcher(view);
  const visible = shown.metrics.filter((metric) => view.hidden || !isHidden(metric));
  const roots = underPrefixes(visible.flatMap((metric) => {
    if (!matches || matches(metric.name)) return metricEntry(metric, metric.series);
    const series = metric.series.filter((one) => matches(labelText(one.labels)));
    return series.length ? metricEntry(metric, series) : [];
  }));
  const [latest, before] = [seriesByKey(dump), seriesByKey(previous)];
  const charts = new MetricCharts(scene, latest);

  /** @param {Entry} entry */
  const rateOf = (entry) => (isCumulative(entry) ? perSecond(entryValue(entry) ?? 0, shown) : undefined);
  /** @param {Entry} entry */
  const rateNow = (entry) => {
    if (!previous || !isCumulative(entry)) return undefined;
    const now = entry.series.flatMap(({ key }) => latest.get(key) ?? []);
    const added = sum(now, (one) => subtractSeries(one, before.get(one.key)).value);
    return (added * 1e9) / (dump.elapsed - previous.elapsed);
  };
  /** @param {Entry} entry */
  const own = (entry) => (entry.key === keyPart(entry.name) ? entry.metric : undefined);
  /** @param {Entry} entry @param {Metric} metric */
  const charted = (entry, metric) => {
    const family = !!own(entry) && entry.children.length > 0 && entry.series === metric.series;
    return { metric, series: entry.series, family, group: !family && entry.children.length > 0 };
  };
  /** @param {(value: number | undefined, unit: string) => string} format */
  const inUnit = (format) => (/** @type {number | undefined} */ value, /** @type {Entry} */ entry) => (
    entry.metric ? format(value, unitOf(entry)) : '');

  /** @type {Column<Entry>[]} */
  const numbers = [
    column({ id: 'value', label: 'Value', hint: 'A histogram’s is its number of observations', width: 100 },
      entryValue, inUnit(quantity)),
    column({ id: 'rate', label: 'Rate', hint: 'Per second, over the window', width: 104 }, rateOf, inUnit(rate)),
    column({ id: 'now', label: 'Rate now', hint: 'Per second, since the last refresh', width: 104 },
      rateNow, inUnit(rate)),
    column({ id: 'mean', label: 'Mean', hint: 'Of a histogram’s observations', width: 88 },
      meanOf, (value, entry) => (entry.metric ? quantity(value, entry.metric.unit) : '')),
    ...percentiles.map((p) => column({ id: `p${p}`, label: `p${p}`, hint: 'Estimated within its bucket', width: 80 },
      (/** @type {Entry} */ entry) => quantile(bucketsOf(entry.series), p),
      (value, { metric, series }) => (metric ? quantileText(value, series[0]?.buckets ?? [], metric.unit) : ''))),
  ];
  /** @type {Column<Entry>[]} */
  const columns = [
    ...numbers,
    {
      id: 'trend', label: 'Last minute', width: 168, kind: 'spark',
      cell: (e) => ({ text: '', spark: e.metric && charts.sum(charted(e, e.metric)) }),
    },
    { id: 'type', label: 'Type', width: 88, kind: 'word', cell: (e) => ({ text: own(e)?.type ?? '' }) },
    { id: 'help', label: 'Help', width: 120, kind: 'text', cell: (e) => ({ text: own(e)?.help ?? '' }) },
  ];
  const unused = [
    ...(scene.live ? [] : ['now']),
    ...(scene.live || scene.past ? [] : ['trend']),
    ...(visible.some((metric) => metric.type === 'histogram') ? [] : ['mean', 'p50', 'p90', 'p99']),
  ];

  /** @param {Entry[]} entries @returns {Entry[]} */
  const everything = (entries) => entries.flatMap((entry) => [entry, ...everything(entry.children)]);
  /** @param {Entry} entry @returns {Details} */
  const detailsOf = (entry) => {
    const { name, metric, series, children } = entry;
    if (!metric) {
      const sections = children.slice(0, maxCharts).flatMap((child) => (
        child.metric ? charts.sections(charted(child, child.metric)).slice(0, 1) : []
      ).map((section) => ({ ...section, title: `${child.name}: ${section.title}` })));
      const first = children.length > maxCharts ? `, the first ${maxCharts} charted` : '';
      return { name, subtitle: plural(children.length, 'metric') + first, notes: [], sections };
    }
    const value = entryValue(entry);
    const histogram = metric.type === 'histogram';
    /** @type {[string, string][]} */
    const facts = [
      [histogram ? 'Count' : 'Value', value === undefined ? absent : exactly(value, unitOf(entry))],
      ['Sum', histogram ? exactly(sum(series, (one) => one.sum), metric.unit) : absent],
    ];
    for (const { label, cell } of numbers.slice(1)) facts.push([label, cell(entry).text]);
    return {
      name: metric.name,
      subtitle: own(entry) ? metric.type : children.length ? name : labelText(series[0].labels),
      notes: metric.help ? [metric.help] : [],
      sections: [
        { title: '', facts: facts.filter(([, text]) => text !== absent) },
        ...charts.sections(charted(entry, metric)),
        ...(histogram ? [{ title: 'Observations', links: bucketLinks(bucketsOf(series), metric.unit) }] : []),
      ],
    };
  };

  return {
    outline: {
      title: 'Metrics', noun: 'Metric', scope: matches ? 'search' : 'metrics', sort: '', roots,
      columns: columns.filter(({ id }) => !unused.includes(id)),
      // A metric matches by its name, or else its series do by their labels.
      matches: matches && ((e) => !!e.metric && (matches(e.metric.name) ? !!own(e) : !e.children.length)),
      children: (entry) => entry.children,
      startsOpen: (entry) => !!matches || entry.series.length <= maxOpenFamily,
      label: ({ name, metric, series, children }) => ({
        name, group: !metric,
        tags: metric && children.length ? [{ text: `${number(series.length)} series`, tone: 'quiet' }] : [],
      }),
    },
    empty: visible.length ? noMatch(view) : {
      title: shown.metrics.length ? `Only ${plural(shown.metrics.length, 'hidden metric')}`
        : scene.live ? 'No metrics yet' : 'This dump has no metrics',
      text: 'Put this line where something happens. The counter appears here as soon as it runs.',
      code: 'OBS_COUNT("requests");',
    },
    details: (row) => {
      const selected = row ?? (view.select ? everything(roots).find((entry) => entry.key === view.select) : undefined);
      return selected && detailsOf(selected);
    },
    chartAll: () => everything(roots).sort((a, b) => Number(!own(a)) - Number(!own(b))).slice(0, 1000).map(detailsOf),
  };
}
