// The metrics tab: series under their first label, their metric and its prefix.
import { seriesByKey, subtractSeries } from './difference.js';
import { absent, number, percent, plural, quantity, rate } from './format.js';
import { column } from './layout.js';
import { perSecond } from './phase_columns.js';
import { groupBy, isHidden, keyPart, sum } from './phase.js';
import { noPlot, plot } from './plot.js';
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

/** @param {[string, string][]} labels */
const labelText = (labels) => labels.map(([name, value]) => `${name}=${value}`).join(', ');

/** @param {Metric} metric @param {Series[]} series @returns {Entry} */
function metricEntry(metric, series) {
  const key = keyPart(metric.name);
  /** @param {Series[]} list @param {number} skip @returns {Entry[]} */
  const leaves = (list, skip) => list.map((one) => (
    { key: one.key, name: labelText(one.labels.slice(skip)), metric, series: [one], children: [] }));
  const labels = series[0]?.labels.length ?? 0;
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
function valueOf(entry) {
  return isCumulative(entry) || (entry.series.length && !entry.children.length)
    ? sum(entry.series, (series) => series.value) : undefined;
}

/** @param {Entry} entry */
function meanOf(entry) {
  const count = entry.metric?.type === 'histogram' && valueOf(entry);
  return count ? sum(entry.series, (series) => series.sum) / count : undefined;
}

/** @param {Entry} entry @returns {Section[]} */
function bucketsOf({ metric, series }) {
  if (metric?.type !== 'histogram' || !series.length) return [];
  const bounds = series[0].buckets.map(({ le }) => le);
  const counts = bounds.map((_, i) => sum(series, (one) => one.buckets[i]?.count ?? 0));
  const all = sum(counts, Number) || 1;
  const links = bounds.map((le, i) => ({
    name: le === Infinity && i ? `> ${quantity(bounds[i - 1], metric.unit)}` : `≤ ${quantity(le, metric.unit)}`,
    share: counts[i] / all, text: `${number(counts[i])} · ${percent(counts[i] / all)}`,
  }));
  return [{ title: 'Observations', links }];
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

  /** @param {Entry} entry */
  const rateOf = (entry) => (isCumulative(entry) ? perSecond(valueOf(entry) ?? 0, shown) : undefined);
  /** @param {Entry} entry */
  const rateNow = (entry) => {
    if (!previous || !isCumulative(entry)) return undefined;
    const now = entry.series.flatMap(({ key }) => latest.get(key) ?? []);
    const added = sum(now, (one) => subtractSeries(one, before.get(one.key)).value);
    return (added * 1e9) / (dump.elapsed - previous.elapsed);
  };
  /** History has each series, and each family's sum. @param {Entry} entry @param {boolean} long */
  const course = (entry, long) => {
    const { metric, series, children } = entry;
    const whole = entry.name === metric?.name && series.length === metric.series.length && isCumulative(entry);
    if (!metric || !series.length || (children.length && !whole)) return undefined;
    const parts = children.length ? ['metric', metric.name] : ['series', metric.name, ...series[0].labels.flat()];
    const samples = scene.samples({ parts, value: sum(series, ({ key }) => latest.get(key)?.value ?? 0) }, long);
    const format = isCumulative(entry) ? rate : quantity;
    return plot(samples, isCumulative(entry), (value) => format(value, unitOf(entry)), long);
  };
  /** @param {Entry} entry */
  const own = (entry) => (entry.key === keyPart(entry.name) ? entry.metric : undefined);
  /** @param {(value: number | undefined, unit: string) => string} format */
  const inUnit = (format) => (/** @type {number | undefined} */ value, /** @type {Entry} */ entry) => (
    entry.metric ? format(value, unitOf(entry)) : '');

  /** @type {Column<Entry>[]} */
  const numbers = [
    column({ id: 'value', label: 'Value', hint: 'A histogram’s is its number of observations', width: 100 },
      valueOf, inUnit(quantity)),
    column({ id: 'rate', label: 'Rate', hint: 'Per second, over the window', width: 104 }, rateOf, inUnit(rate)),
    column({ id: 'now', label: 'Rate now', hint: 'Per second, since the last refresh', width: 104 },
      rateNow, inUnit(rate)),
    column({ id: 'mean', label: 'Mean', hint: 'Of a histogram’s observations', width: 88 },
      meanOf, (value, entry) => (entry.metric ? quantity(value, entry.metric.unit) : '')),
  ];
  /** @type {Column<Entry>[]} */
  const columns = [
    ...numbers,
    {
      id: 'trend', label: 'Last minute', width: 168, kind: 'spark',
      cell: (e) => ({ text: '', spark: course(e, false) }),
    },
    { id: 'type', label: 'Type', width: 88, kind: 'word', cell: (e) => ({ text: own(e)?.type ?? '' }) },
    { id: 'help', label: 'Help', width: 120, kind: 'text', cell: (e) => ({ text: own(e)?.help ?? '' }) },
  ];
  const unused = [
    ...(scene.live ? [] : ['now', 'trend']),
    ...(visible.some((metric) => metric.type === 'histogram') ? [] : ['mean']),
  ];

  /** @param {Entry[]} entries @returns {Entry[]} */
  const everything = (entries) => entries.flatMap((entry) => [entry, ...everything(entry.children)]);
  const selected = view.select ? everything(roots).find((entry) => entry.key === view.select) : undefined;
  /** @type {[string, string][]} */
  const facts = selected ? numbers.map(({ label, cell }) => [label, cell(selected).text]) : [];
  const exact = selected && valueOf(selected);
  const inFull = exact && Number.isSafeInteger(exact) && exact >= 1000 && exact.toLocaleString('en-US');
  if (inFull && inFull !== facts[0][1]) facts.push(['Exactly', inFull]);

  return {
    outline: {
      title: 'Metrics', noun: 'Metric', scope: matches ? 'search' : 'metrics', sort: '', roots,
      columns: columns.filter(({ id }) => !unused.includes(id)),
      children: (entry) => entry.children,
      startsOpen: (entry) => !!matches || entry.series.length <= maxOpenFamily,
      label: ({ name, metric, series, children }) => ({
        name, group: !metric, match: matches?.(name),
        tags: metric && children.length ? [{ text: `${number(series.length)} series`, tone: 'quiet' }] : [],
      }),
    },
    empty: visible.length ? noMatch(view) : {
      title: shown.metrics.length ? `Only ${plural(shown.metrics.length, 'hidden metric')}` : 'No metrics yet',
      text: 'Put this line where something happens. The counter appears here as soon as it runs.',
      code: 'OBS_COUNT("requests");',
    },
    details: selected?.metric && {
      title: selected.metric.name,
      subtitle: own(selected) ? selected.metric.type
        : selected.children.length ? selected.name : labelText(selected.series[0].labels),
      notes: selected.metric.help ? [selected.metric.help] : [],
      sections: [
        {
          title: isCumulative(selected) ? 'Rate over time' : 'Value over time', plot: course(selected, true),
          empty: selected.children.length ? 'Select one of its series for a chart.' : noPlot(scene),
        },
        { title: '', facts: facts.filter(([, text]) => text !== absent) },
        ...bucketsOf(selected),
      ],
    },
  };
}
