// The parts of self time and the sampled functions, in the model.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { difference } from '../../web/src/model/difference.js';
import { writeDump } from '../../web/src/model/dump_writer.js';
import { readDump } from '../../web/src/model/dump.js';
import { Layout } from '../../web/src/model/layout.js';
import { shortenFunctions } from '../../web/src/model/names.js';
import { phasesTab } from '../../web/src/model/phases_tab.js';
import { summary } from '../../web/src/model/summary.js';
import { timeline } from '../../web/src/model/timeline.js';
import { foldId, parseView } from '../../web/src/model/view.js';
import { dumpOf, phase, profiledText, sampled } from './made_dumps.mjs';

const ms = 1e6;
const profiled = (...inputs) => readDump(profiledText(...inputs));

/** The tab, with the rows of these keys opened. */
function show(shown, hash = '', opened = [], more = {}) {
  const [view, layout] = [parseView(hash), new Layout()];
  for (const key of opened) view.folds.set(foldId('top-down', key), true);
  const scene = { dump: shown, shown, later: shown, samples: () => [], ...more };
  const tab = phasesTab(scene, view);
  layout.update(tab.outline, view, false);
  const node = (name) => layout.places.find((place) => place.node.name === name).node;
  const cell = (row, id) => tab.outline.columns.find((column) => column.id === id).cell(row);
  return {
    ...tab, node, cell,
    rows: (...ids) => layout.places.map(({ node: row, level }) => (
      ['.'.repeat(level - 1) + row.name, ...ids.map((id) => cell(row, id).text)].join(' | '))),
    section(name, title) {
      const selected = phasesTab(scene, { ...view, select: node(name).key }).details(node(name));
      const { links = [], empty, footnote } = selected.sections.find((one) => one.title.startsWith(title));
      return { lines: links.map((link) => `${link.name} ${link.text}`), note: links.length ? footnote : empty };
    },
  };
}

const selfKey = (dump) => show(dump, '#all=open').node('(self time)').key;

test('a share bar is split as its columns say: of the total in the tree, and of self time by name', () => {
  const tree = show(profiled(), '#all=open');
  assert.deepEqual(tree.rows('computing', 'blocked', 'preempted').slice(0, 2),
    ['commit | 50.0 ms | 950 ms | 0', 'encode | 450 ms | 50.0 ms | 100 ms']);
  const parts = (tab) => tab.cell(tab.node('encode'), 'share').parts.map(({ share }) => Math.round(share * 1600));
  assert.deepEqual(parts(tree), [450, 50, 100]);
  assert.deepEqual(parts(show(profiled(), '#mode=flat')), [400, 0, 100]);
});

test('by CPU time, the order, the shares and the icicle leave out waiting', () => {
  assert.deepEqual(show(profiled(), '#mode=flat').rows('share'), ['commit | 62.5%', 'encode | 31.3%', 'flush | 6.3%']);
  const byCpu = show(profiled(), '#mode=flat&time=cpu');
  assert.equal(byCpu.rows('share')[0], 'encode | 80.0%');
  assert.deepEqual(byCpu.icicle.filter(({ depth }) => !depth).map(({ name, width }) => [name, width]),
    [['encode', 0.9], ['commit', 0.1]]);
});

test('only computing threads count as busy, and none where that was not measured', () => {
  const load = (shown) => summary({ shown }, parseView('')).load;
  assert.equal(load(profiled()), '1.60 s in phases, 500 ms computing (0.500 busy threads)');
  assert.equal(load(profiled(1, { cpu_profiled_ns: 100 * ms })),
    '1.60 s in phases, summed over 1.60 threads on average');

  const plain = { from_ms: 0, to_ms: 1000, total_ns: 15e8, self_ns: [['commit', 1e9], ['encode', 5e8]] };
  const split = { ...plain, from_ms: 1000, to_ms: 2000, total_computing_ns: 4e8, computing_ns: [['encode', 4e8]] };
  const [dump, past] = [profiled(), { steps: [plain, split], scope: 'all' }];
  const chart = (hash) => timeline({ past, dump, shown: dump }, parseView(hash));
  const bands = (hash) => Object.fromEntries(chart(hash).bands.map(({ name, values }) => [name, values]));
  assert.deepEqual(bands(''), { commit: [1, 1], encode: [0.5, 0.5] });
  assert.deepEqual(bands('#time=cpu'), { encode: [0, 0.4] });
  assert.deepEqual(chart('').busy, [undefined, 0.4]);
});

test('the details give the parts of self time, and each function once with its own time', () => {
  const { section } = show(profiled());
  assert.deepEqual(section('encode', 'Parts').lines,
    ['computing 400 ms · 80.0%', 'blocked 0 ns · 0.0%', 'preempted 100 ms · 20.0%']);
  assert.deepEqual(section('encode', 'Functions').lines,
    ['mix ≈320 ms · 80.0%', 'run ≈40.0 ms · 10.0%', 'pack ≈40.0 ms · 10.0%']);
  assert.deepEqual(section('commit', 'Functions'), { lines: [], note: 'No sample fell in its self time.' });
});

test('self time opens into functions, in the tree and the icicle', () => {
  const dump = profiled();
  const functions = (tab) => tab.icicle.filter(({ inside }) => inside).map(({ name, width }) => [name, width * 1600]);
  assert.deepEqual(functions(show(dump, '#all=open')), [['(self time)', 500]]);
  const opened = show(dump, '#all=open', [selfKey(dump)]);
  assert.deepEqual(opened.rows('total', 'self', 'calls').slice(2), ['.(self time) | 500 ms | 500 ms | ',
    '..run | ≈400 ms | ≈40.0 ms | ', '...mix | ≈300 ms | ≈300 ms | ', '...pack | ≈60.0 ms | ≈40.0 ms | ',
    '.flush | 100 ms | 100 ms | 1', '(outside every phase) | ≈30.0 ms | ≈30.0 ms | ']);
  assert.deepEqual(functions(opened), [['(self time)', 500], ['run', 400], ['mix', 300], ['pack', 60], ['mix', 20]]);
  assert.deepEqual(show(dump, '#search=pack').rows(), ['encode', '.(self time)', '..run', '...pack']);
});

test('samples that come to more than the self time are scaled to fit', () => {
  const dump = dumpOf([phase('a', 10 * ms, [], { functions: [sampled('f', 30), sampled('g', 10)] })]);
  assert.deepEqual(show(dump, '#all=open', [selfKey(dump)]).rows('total').slice(2),
    ['..f | ≈7.50 ms', '..g | ≈2.50 ms']);
});

test('a function’s short name is not its return type, nor the end of its arguments', () => {
  assert.deepEqual([...shortenFunctions(['unsigned long const& std::min<unsigned long>(unsigned long const&)',
    'a::B<int>::size() const', 'a::R<int>::type&& a::move<a::B<a::C<ch...ar> > > >::type&) #61e92ba746', 'main',
  ]).values()], ['std::min<…>', 'a::B<…>::size const', 'a::move<…>', 'main']);
});

test('a window subtracts the parts and the functions, and its dump has them', () => {
  const [later, earlier, expected] = [profiled(5), profiled(2), profiled(3)];
  const shown = difference(later, earlier);
  const read = (dump) => [dump.cpuProfiled, dump.functionsProfiled,
    show(dump, '#all=open', [selfKey(dump)]).rows('total', 'computing', 'blocked', 'preempted')];
  assert.deepEqual(read(shown), read(expected));
  assert.deepEqual(read(readDump(writeDump({ shown, later, earlier, holds: '' }))), read(expected));
});

test('where a figure is missing or partial, its place says why', () => {
  const off = show(dumpOf([phase('a', ms)]));
  assert.match(off.profiling.note, /set OBSERVATORY_PROFILE=cpu,/);
  assert.match(off.section('a', 'Computing').note, /set OBSERVATORY_PROFILE=cpu,/);
  assert.match(off.section('a', 'Functions').note, /link observatory::profiler.*OBSERVATORY_PROFILE=cpu,functions/);
  assert.match(show(dumpOf([phase('a', ms)]), '', [], { thread: '7' }).section('a', 'Functions').note,
    /not kept by thread/);
  assert.equal(show(profiled(1, { cpu_profiled_ns: 250 * ms })).profiling.note,
    'Measured for only 25% of this time. The rest counts as computing.');
  const forgotten = difference(profiled(2), profiled(1, { without_functions: true }));
  assert.match(show(forgotten).section('encode', 'Functions').note, /History has no room for functions/);
});
