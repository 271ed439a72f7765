// The parts of self time and the sampled functions, in the model.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { difference } from '../../web/src/model/difference.js';
import { writeDump } from '../../web/src/model/dump_writer.js';
import { readDump } from '../../web/src/model/dump.js';
import { Layout } from '../../web/src/model/layout.js';
import { memoryTab } from '../../web/src/model/memory_tab.js';
import { shortenFunctions } from '../../web/src/model/names.js';
import { phasesTab } from '../../web/src/model/phases_tab.js';
import { summary } from '../../web/src/model/summary.js';
import { timeline } from '../../web/src/model/timeline.js';
import { foldId, parseView } from '../../web/src/model/view.js';
import { dumpOf, phase, profiledText, sampled, timed } from './made_dumps.mjs';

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
  assert.deepEqual(parts(tree), [450, 50, 100, 0]);
  assert.deepEqual(parts(show(profiled(), '#mode=flat')), [400, 0, 100, 0]);
});

test('by CPU time, the order, the shares and the icicle leave out waiting', () => {
  assert.deepEqual(show(profiled(), '#mode=flat').rows('share'), ['commit | 62.5%', 'encode | 31.3%', 'flush | 6.3%']);
  const byCpu = show(profiled(), '#mode=flat&time=cpu');
  assert.equal(byCpu.rows('share')[0], 'encode | 80.0%');
  assert.deepEqual(byCpu.icicle.filter(({ depth }) => !depth).map(({ name, width }) => [name, width]),
    [['encode', 0.9], ['commit', 0.1]]);
});

test('the summary says how much CPU time was in threads that mark no phase, also of a window', () => {
  const later = profiled(2, { cpu_ns: 2000 * ms, unmarked_cpu_ns: 800 * ms });
  const load = (shown) => summary({ shown }, parseView('')).load;
  assert.match(load(later), / · 40.0% of CPU time in threads that mark no phase$/);
  assert.match(load(difference(later, profiled(1, { cpu_ns: 1000 * ms }))), / · 80.0% of CPU time in threads/);
  assert.doesNotMatch(load(profiled(2, { cpu_ns: 2000 * ms, unmarked_cpu_ns: 20 * ms })), /mark no phase/);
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
  assert.deepEqual([chart('').gaps, chart('#time=cpu').gaps], [[], [[0, 1000]]]);
  assert.deepEqual(chart('').busy, [undefined, 0.4]);
});

test('the details give the parts of self time, and each function once with its own time', () => {
  const { section } = show(profiled());
  assert.deepEqual(section('encode', 'Parts of self').lines,
    ['computing 400 ms · 80.0%', 'blocked 0 ns · 0.0%', 'preempted 100 ms · 20.0%']);
  assert.deepEqual(section('encode', 'Functions').lines,
    ['mix ≈320 ms · 80.0%', 'run ≈40.0 ms · 10.0%', 'pack ≈40.0 ms · 10.0%']);
  assert.deepEqual(section('commit', 'Functions'), { lines: [], note: 'No sample fell in it.' });
});

test('time from before the switch was on is not measured, in the tree, by name, in a window and in its dump', () => {
  const at = (seconds) => dumpOf([
    phase('sleep', (90 + seconds) * 1e9, [], { computing_ns: 0, blocked_ns: seconds * 1e9 }),
    phase('work', (5 + seconds) * 1e9, [], { computing_ns: seconds * 1e9 }),
    phase('load', 20e9, [], { computing_ns: 0 }),
  ], { elapsed_ns: (90 + seconds) * 1e9, cpu_profiled_ns: seconds * 1e9 });
  const parts = (dump, hash) => show(dump, hash).rows('computing', 'blocked', 'unmeasured');
  for (const hash of ['', '#mode=flat']) {
    assert.deepEqual(parts(at(10), hash),
      ['sleep | – | ≥10.0 s | 90.0 s', 'load | – | – | 20.0 s', 'work | ≥10.0 s | – | 5.00 s']);
  }
  const byCpu = parseView('#time=cpu');
  assert.deepEqual(show(at(10), '#time=cpu').rows('total', 'share'),
    ['work | ≥10.0 s | 100.0%', 'sleep | – | –', 'load | – | –']);
  assert.equal(summary({ shown: at(10) }, byCpu).hottest.share, '100.0% of measured CPU time');
  assert.match(show(at(10)).profiling.note, /measured for only 14% of this time/);
  assert.deepEqual(show(at(10)).section('sleep', 'Parts').lines,
    ['computing –', 'blocked ≥10.0 s · 10.0%', 'preempted –', 'not measured 90.0 s · 90.0%']);
  const [later, earlier] = [at(10), at(4)];
  const shown = difference(later, earlier);
  for (const window of [shown, readDump(writeDump({ shown, later, earlier, holds: '' }))]) {
    assert.deepEqual(show(window).rows('computing', 'blocked'), ['sleep | 0 | 6.00 s', 'work | 6.00 s | 0']);
  }
});

test('an older dump has computing only if its waits were measured nearly throughout', () => {
  const computing = (share) => show(profiled(1, { cpu_profiled_ns: share * 1000 * ms })).rows('computing')[1];
  assert.deepEqual([0.95, 0.94].map(computing), ['encode | 450 ms', 'encode | –']);
});

test('by CPU time, callers, callees and a caller’s part of the total leave out waiting', () => {
  const io = (computing) => phase('io', 100 * ms, [], { blocked_ns: (100 - computing) * ms });
  const dump = dumpOf([phase('a', 0, [io(10)]), phase('b', 0, [io(90)])], { cpu_profiled_ns: 1000 });
  const { rows, section } = show(dump, '#mode=bottom-up&time=cpu&open=bottom-up:io');
  assert.deepEqual(rows('total', 'split').slice(0, 3),
    ['io | 100 ms | ', '.b | 90.0 ms | 90.0%', '.a | 10.0 ms | 10.0%']);
  assert.deepEqual(section('io', 'Callers, by total CPU time').lines, ['b 90.0 ms · 90.0%', 'a 10.0 ms · 10.0%']);
  assert.deepEqual(section('b', 'Callees').lines, ['io 90.0 ms · 100.0%']);
});

test('a parent has the parts and the functions of its whole subtree, and a function its time in all phases', () => {
  const leaf = (name, functions) => phase(name, 100 * ms, [], { blocked_ns: 40 * ms, functions });
  const dump = dumpOf([phase('top', 0, [leaf('a', [sampled('f', 60, [sampled('copy', 40)])]),
    leaf('b', [sampled('copy', 10), sampled('g', 45)])])], { cpu_profiled_ns: 1000, functions_profiled_ns: 1000 });
  assert.equal(show(dump).section('top', 'Parts of total').lines[1], 'blocked 80.0 ms · 40.0%');
  assert.deepEqual(show(dump).section('top', 'Functions here and below').lines,
    ['copy ≈50.0 ms · 43.5%', 'g ≈45.0 ms · 39.1%', 'f ≈20.0 ms · 17.4%']);
  const flat = show(dump, '#mode=flat&functions=1');
  assert.deepEqual(flat.rows('self', 'total'),
    ['copy | ≈50.0 ms | ≈50.0 ms', 'g | ≈45.0 ms | ≈45.0 ms', 'f | ≈20.0 ms | ≈60.0 ms']);
  assert.deepEqual(flat.section('copy', 'Phases').lines, ['a ≈40.0 ms · 80.0%', 'b ≈10.0 ms · 20.0%']);
  const opened = ['copy', 'copy/f'].map((key) => `&open=bottom-up:(functions)/${key}`).join('');
  assert.deepEqual(show(dump, `#mode=bottom-up&search=cop${opened}`).rows('self'),
    ['copy | ≈50.0 ms', '.f | ≈40.0 ms', '..a | ≈40.0 ms', '.b | ≈10.0 ms']);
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
  assert.match(off.section('a', 'Functions').note, /OBSERVATORY_PROFILE=cpu,functions.*link observatory::profiler/);
  assert.match(show(dumpOf([phase('a', ms)]), '', [], { thread: '7' }).section('a', 'Functions').note,
    /not kept by thread/);
});

test('a window in which the heap was not sampled has live bytes, and no figure for what was allocated', () => {
  const columns = (heapProfiled) => {
    const shown = { ...dumpOf([phase('a', ms)]), heapProfiled };
    return memoryTab({ dump: shown, shown, later: shown, samples: () => [] }, parseView('')).outline.columns
      .map(({ id }) => id).filter((id) => id === 'live' || id === 'allocated');
  };
  assert.deepEqual(columns(ms), ['live', 'allocated']);
  assert.deepEqual(columns(0), ['live']);
});

test('the dump of a window says what was allocated only if the heap was sampled in it', () => {
  const holding = (seconds, sampledSeconds, live) => {
    const bytes = { allocated_bytes: 900 * sampledSeconds, live_bytes: live };
    return dumpOf([phase('a', seconds * ms, [], { heap: { ...bytes, functions: [{ name: 'grow', ...bytes }] } })],
      { elapsed_ns: seconds * 1000 * ms, heap_profiled_ns: sampledSeconds * 1000 * ms });
  };
  const earlier = holding(1, 1, 800);
  const written = (later) => writeDump({ shown: difference(later, earlier), later, earlier, holds: '' });
  assert.equal(JSON.parse(written(holding(2, 2, 600))).phases[0].heap.allocated_bytes, 900);
  const unsampled = written(holding(2, 1, 600));
  assert.doesNotMatch(unsampled, /allocated_bytes/);
  assert.equal(readDump(unsampled).root.children[0].heap[0].children[0].live, 600);
});

test('calls over budget are unknown, and not zero, where no call was timed', () => {
  const late = (more) => {
    const tab = show(dumpOf([phase('a', ms, [], { budget_ns: 5 * ms, ...more })]));
    return tab.outline.columns.some(({ id }) => id === 'late') ? tab.cell(tab.node('a'), 'late').text : undefined;
  };
  assert.equal(late({ duration: timed(1, ms) }), '0');
  assert.equal(late({}), undefined);
});
