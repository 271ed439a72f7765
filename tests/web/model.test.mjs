import assert from 'node:assert/strict';
import { test } from 'node:test';
import { colourOf, reserveColours } from '../../web/src/model/colours.js';
import { difference } from '../../web/src/model/difference.js';
import { writeDump } from '../../web/src/model/dump_writer.js';
import { readDump } from '../../web/src/model/dump.js';
import { boundBelow, distribution, durationOf } from '../../web/src/model/durations.js';
import * as format from '../../web/src/model/format.js';
import { trendId } from '../../web/src/model/trend_id.js';
import { Layout } from '../../web/src/model/layout.js';
import { mergeByName } from '../../web/src/model/merge.js';
import { shorten } from '../../web/src/model/names.js';
import { flatten, keyPart, namesOf } from '../../web/src/model/phase.js';
import { metricsTab } from '../../web/src/model/metrics_tab.js';
import { phasesTab } from '../../web/src/model/phases_tab.js';
import { plot, ratesOf } from '../../web/src/model/plot.js';
import { footnotes } from '../../web/src/model/summary.js';
import { extendPast, timeline } from '../../web/src/model/timeline.js';
import { foldId, parseView, viewToHash } from '../../web/src/model/view.js';
import { dumpOf, phase, timed } from './made_dumps.mjs';

function rows(dump, hash) {
  const [view, layout] = [parseView(hash), new Layout()];
  layout.update(phasesTab({ dump, shown: dump, samples: () => [] }, view).outline, view, false);
  return layout.places.map(({ node, level }) => `${'.'.repeat(level - 1)}${node.name} ${node.self}/${node.total}`);
}

const step = (from, to, names) => ({
  from_ms: from, to_ms: to, self_ns: Object.entries(names), total_ns: Object.values(names).reduce((a, b) => a + b, 0),
});

test('units change where rounding would give a fourth digit', () => {
  assert.deepEqual([0, 999, 999.6, 9996, 999_499, 999_500, 599e9, 600e9, 36e12, -1500, undefined].map(format.time),
    ['0 ns', '999 ns', '1.00 µs', '10.0 µs', '999 µs', '1.00 ms', '599 s', '10.0 min', '10.0 h', '-1.50 µs', '–']);
  assert.deepEqual([999, 1024, 1023 * 1024, 2 ** 64].map(format.bytes), ['999 B', '1.00 KiB', '1.00 MiB', '16.0 EiB']);
  assert.deepEqual([9_999_999, 1e7, 0.25, 1e-5, 2.99e-9, 2 ** 64, NaN, -Infinity].map(format.number),
    ['9,999,999', '10.0 M', '0.25', '0.00001', '2.99×10⁻⁹', '1.84×10¹⁹', 'NaN', '-Inf']);
  assert.deepEqual([format.rate(2.99e-9), ...[1 - 0.9, 1000.1 - 1000, 2 ** 53 - 1].map((n) => format.exactly(n))],
    ['<0.001/s', '0.1', '0.1', '9,007,199,254,740,991']);
  assert.deepEqual([5e8, 2.51e9, 119e9, 125e9, 7260e9].map(format.span),
    ['500 ms', '2.5 s', '119 s', '2 min 5 s', '2 h 1 min']);
});

test('any name survives being part of a key', () => {
  const names = ['a/b', '%2F', '%', '', 'é'];
  assert.deepEqual(namesOf(names.map(keyPart).join('/')), names);
});

test('a view survives the URL, and nonsense in the URL gets the defaults', () => {
  const view = { ...parseView(''), tab: 'metrics', window: 'range', from: 5, to: 9, search: '&=#%2F+ é', hidden: true };
  view.folds.set(foldId('top-down', 'a%2Fb/c'), true).set(foldId('top-down', 'a'), true)
    .set(foldId('flat', 'x'), false);
  assert.deepEqual(parseView(viewToHash(view)), view);
  assert.equal(viewToHash(parseView('#tab=x&window=range&thread=..&mark=-1&mode=%&paused=2')), '#');
});

test('the first 36 names get colours of their own, the largest far apart, and keep them whatever comes later', () => {
  const names = Array.from({ length: 50 }, (_, i) => `name ${i}`);
  const colours = (count) => names.slice(0, count).map(colourOf);
  reserveColours(dumpOf(names.slice(0, 12).map((name, i) => phase(name, i))).root);
  const first = colours(12);
  // The palette's hues are 30 degrees apart.
  assert.deepEqual(first.slice(-4).map((colour) => Number(colour.slice(1))).sort((a, b) => a - b), [1, 4, 7, 10]);
  reserveColours(dumpOf([phase(names[0], 1, names.map((name, i) => phase(name, 100 - i)))]).root);
  assert.deepEqual(colours(12), first);
  assert.equal(new Set(colours(36)).size, 36);
});

test('trend ids are those of tests/history', () => {
  assert.deepEqual([['path', 'a', 'b'], ['name', 'b'], ['series', 'depth'], ['metric', 'hits']]
    .map((parts) => trendId({ parts })),
    ['b3194a108338a321', '460c82bf5fc2f550', 'd226262357b16ccf', '3ed0720c57668aef']);
  assert.equal(trendId({ parts: ['metric', 'hits'], bucket: 1 }), '3ed0720c57668af1');
});

test('a difference subtracts what adds up, and leaves out what it cannot know', () => {
  const calls = (count, sum, max, buckets) => ({
    calls: count, memory: { allocated_bytes: sum, peak_bytes: 5 }, counters: { n: count },
    duration: { count, sum_ns: sum, max_ns: max, p50_ns: 0, p90_ns: 0, p99_ns: 0, buckets },
  });
  const metrics = (...values) => values.map((value, i) => (
    { name: `m${i}`, type: i ? 'counter' : 'gauge', series: [{ value }] }));
  const earlier = dumpOf([phase('a', 16, [phase('idle', 3)], calls(1, 16, 16, [{ le_ns: 16, count: 1 }]))],
    { metrics: metrics(9, 9, 9) });
  const later = dumpOf([phase('a', 24, [phase('idle', 3), phase('new', 2)],
    calls(3, 24, 16, [{ le_ns: 4, count: 2 }, { le_ns: 16, count: 1 }]))],
  { elapsed_ns: 1500, metrics: metrics(4, 12, 2) });
  const { root: { children: [a] }, elapsed, metrics: after } = difference(later, earlier);
  assert.deepEqual([elapsed, a.calls, a.self, a.total, a.allocated, a.peak, a.counters.get('n')],
    [500, 2, 8, 10, 8, undefined, 2]);
  assert.deepEqual(a.duration,
    { count: 2, sum: 8, max: undefined, p50: 4, p90: 4, p99: 4, buckets: [{ le: 4, count: 2 }] });
  assert.deepEqual(a.children.map(({ idle }) => idle), [true, false]);
  assert.deepEqual(after.map(({ series }) => series[0].value), [4, 3, 2]);
});

test('a percentile is within 7% of anything in its bucket, and a distribution loses no call', () => {
  const buckets = [];
  for (let power = 16; power < 2 ** 50; power *= 2) {
    for (let eighths = 9; eighths <= 16; eighths++) buckets.push({ le: (power / 8) * eighths, count: 2 });
  }
  buckets.forEach((bucket, i) => {
    assert.equal(boundBelow(bucket.le), buckets[i - 1]?.le ?? 16);
    const { p50 } = durationOf(2, 0, undefined, [bucket]);
    for (const ns of [boundBelow(bucket.le) + 1, bucket.le]) assert.ok(Math.abs(p50 / ns - 1) <= 0.07);
  });
  const bars = distribution(buckets, 48);
  assert.ok(bars.length <= 48);
  for (const { above, le, count } of bars) {
    assert.equal(count, 2 * buckets.filter((bucket) => bucket.le > above && bucket.le <= le).length);
  }
  assert.equal(bars.reduce((sum, bar) => sum + bar.count, 0), 2 * buckets.length);
});

test('a total by name counts only the outermost occurrence', () => {
  const dump = dumpOf([phase('a', 1, [phase('b', 2, [phase('a', 4)])]), phase('b', 8)]);
  assert.deepEqual(mergeByName(flatten(dump.root.children)).map(({ name, self, total, calls }) => (
    [name, self, total, calls])), [['a', 5, 7, 2], ['b', 10, 14, 2]]);
  // The inner a counts for the caller of the outer, which has none.
  assert.deepEqual(rows(dump, '#mode=bottom-up&open=bottom-up:a&open=bottom-up:b'), ['b 10/14', '.a 2/6', 'a 5/7']);
  assert.deepEqual(rows(dump, '#mode=flat&focus=a/b'), ['a 4/4', 'b 2/6']);
});

test('a step that the server has joined with a held one adds only its new part', () => {
  const held = { steps: [step(0, 1000, { a: 1 }), step(1000, 2000, { a: 10 })] };
  assert.deepEqual(extendPast({ first_ms: 1000, steps: [step(1000, 5000, { a: 40 })] }, held).steps,
    [step(1000, 2000, { a: 10 }), step(2000, 5000, { a: 30 })]);
});

test('a short spike keeps its name in the chart, and the bands add up to the total', () => {
  const usual = Object.fromEntries(Array.from({ length: 10 }, (_, i) => [`usual${i}`, 5e7]));
  const steps = Array.from({ length: 100 }, (_, i) => step(i * 1e3, (i + 1) * 1e3, i ? usual : { spike: 9e8 }));
  const dump = dumpOf([phase('spike', 9e8)]);
  const { bands, top } = timeline({ past: { steps, scope: 'all' }, dump, shown: dump }, parseView(''));
  assert.equal(bands.find(({ name }) => name === 'spike').values[0], 0.9);
  assert.ok(Math.abs(bands.reduce((sum, band) => sum + band.values[1], 0) - 0.5) < 1e-9);
  assert.equal(top, 1);
});

test('a plot gives rates, and leaves a gap for what is not a number', () => {
  const points = (values) => plot([{ name: '', values }], String)?.lines[0].points;
  assert.deepEqual(points(ratesOf([[0, 0], [1000, 10], [2000, 15]])), [[0, 1], [0.5, 1], [1, 0.5]]);
  assert.deepEqual(points([[0, -1], [1000, NaN], [2000, 3]]), [[0, 0], [0.5, NaN], [1, 1]]);
  assert.equal(points([[0, 1]]), undefined);
  assert.deepEqual(ratesOf([[0, 0], [1000, 10], [2000, 4]]).at(-1), [2000, NaN]);
  const stairs = plot([{ name: '', values: [[0, 1], [1000, 1], [1000, 7], [2000, 7]] }], String, true);
  assert.deepEqual(stairs.tips.slice(1), [[0.5, '1 1 s ago'], [1, '7 now']]);
});

test('the page says when history is coarser or shorter', () => {
  const dump = dumpOf([]);
  const past = { scope: 'all', max_bytes: 16 << 20, first_ms: 0, last_ms: 240e3, coarsest: 30, shortened: true };
  assert.equal(footnotes({ dump, shown: dump, past, live: true }, parseView('')).at(-1).text,
    'History: 4 min, in steps of up to 30 s and shortened to fit in 16.0 MiB');
});

test('a window is right across a sum that an older dump has beyond 64 bits', () => {
  const at = (beyond) => {
    const [figure, digits] = [2 ** 64, String(beyond)];
    const duration = { ...timed(beyond / 2 ** 40, 1), sum_ns: figure };
    return dumpOf([phase('task', 1, [], {
      wait_ns: figure, duration, counters: { 'a.b': figure },
      excess: { wait_ns: digits, 'duration.sum_ns': digits, 'counters.a.b': digits },
    })], { outside_ns: figure, excess: { outside_ns: digits } });
  };
  const [earlier, later] = [at(2 ** 40), at(3 * 2 ** 40)];
  const { outside, root: { children: [task] } } = difference(later, earlier);
  assert.deepEqual([outside, task.wait, task.duration.sum, task.counters.get('a.b')], Array(4).fill(2 ** 41));
  const start = dumpOf([]);
  const written = writeDump({ shown: difference(later, start), later, earlier: start, holds: '' });
  assert.doesNotMatch(written, /excess/);
  assert.equal(readDump(written).root.children[0].wait, 2 ** 64 + 3 * 2 ** 40);
});

test('a window has the process’s sums and the overhead only if both of its ends do', () => {
  const at = (n) => dumpOf([phase('a', 100 * n, [], { overhead_ns: n })],
    { outside_ns: n, overhead_ns: 2 * n, cpu_ns: 3 * n });
  const figures = ({ outside, overhead, cpu, root }) => [outside, overhead, cpu, root.children[0].overhead];
  assert.deepEqual(figures(difference(at(5), at(1))), [4, 8, 12, 4]);
  assert.deepEqual(figures(difference(at(5), dumpOf([phase('a', 100)]))), [undefined, undefined, undefined, 0]);
});

test('a short name drops arguments and parameters, but never what tells it from another', () => {
  const short = (...names) => [...shorten(names).values()];
  assert.deepEqual(short('a::B<c::D<int>, void (*)(int)>::run(const E&) const', 'a::B<int>::operator<<(std::ostream&)',
    'a::(anonymous namespace)::F::operator()(int, int)', 'a::G<std::map<cut off', 'x < y (or so)',
    'load(cold cache) all'),
  ['a::B<…>::run const', 'a::B<…>::operator<<', 'a::F::operator()', 'a::G<…>', 'x < y (or so)', 'load(…) all']);
  assert.deepEqual(short('a::f(const Left&, int)', 'a::f(const Right&, int)'), ['a::f(…Left)', 'a::f(…Right)']);
  assert.deepEqual(short('a::f(const Left&)', 'a::f(const Left*)'), ['a::f(const Left&)', 'a::f(const Left*)']);
  assert.deepEqual(short('a::T<...map Left int>::fill #0123456789', 'a::T<...map Right int>::fill #abcdef0123',
    'a::U<std::map<Left, std::all...or<int>>>>::fill #2b54887206', 'V<...V>::f #0000000001', 'V<...V>::f #0000000002'),
  ['a::T<…Left>::fill', 'a::T<…Right>::fill', 'a::U<…>::fill', 'V<…>::f #0000000001', 'V<…>::f #0000000002']);
  const grid = ['Loop', 'Module']
    .flatMap((unit) => ['GVN', 'DSE', 'LICM'].map((pass) => `P<ir::${unit}, ir::${pass}>`));
  assert.deepEqual(short(...grid).slice(0, 2), ['P<…Loop…GVN>', 'P<…Loop…DSE>']);
  assert.equal(new Set(short(...grid)).size, 6);
});

test('each series of a merged dump has a row, with or without a process label', () => {
  const series = [{ labels: {}, value: 1 }, { labels: { process: 'cc (7)' }, value: 2 }];
  const dump = dumpOf([], { metrics: [{ name: 'depth', type: 'gauge', series }] });
  const [view, layout] = [parseView('#tab=metrics'), new Layout()];
  layout.update(metricsTab({ dump, shown: dump, samples: () => [] }, view).outline, view, false);
  const { rows } = layout.table({ first: 0, last: 9 }, '');
  assert.deepEqual(rows.map(({ name, cells }) => `${name} ${cells[0].text}`),
    ['depth –', '(no more labels) 1', 'process=cc (7) 2']);
  assert.equal(new Set(rows.map(({ key }) => key)).size, 3);
});
