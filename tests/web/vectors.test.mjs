// Holds the page's model to what the library computes, as vectors.cc writes it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { difference } from '../../web/src/model/difference.js';
import { writeDump } from '../../web/src/model/dump_writer.js';
import { readDump } from '../../web/src/model/dump.js';
import { durationOf } from '../../web/src/model/durations.js';
import { Layout } from '../../web/src/model/layout.js';
import { processMeasures } from '../../web/src/model/measures.js';
import { mergeByName } from '../../web/src/model/merge.js';
import { flatten, pathTo } from '../../web/src/model/phase.js';
import { phasesTab } from '../../web/src/model/phases_tab.js';
import { readTrace } from '../../web/src/model/trace/calls.js';
import { parseView } from '../../web/src/model/view.js';

function vectors(seed, grainNs) {
  assert.ok(process.env.WEB_VECTORS, 'Set WEB_VECTORS to the path of the program web_vectors, as CTest does.');
  const parts = execFileSync(process.env.WEB_VECTORS, [seed, grainNs], { maxBuffer: 1e8 }).toString().split('\0');
  const texts = Object.fromEntries(parts.flatMap((name, i) => (i % 2 ? [] : [[name, parts[i + 1]]])));
  const [earlier, later, window] = ['earlier', 'later', 'window'].map((name) => readDump(texts[`${name}.json`]));
  return { texts, earlier, later, window };
}

/** The flat report gives hundredths of a millisecond, so its vectors have no finer time. */
const [fine, coarse] = [1, 10_000].map((grainNs) => [1, 2, 3, 4].map((seed) => vectors(seed, grainNs)));
const all = [...fine, ...coarse];

test('percentiles are the library’s', () => {
  for (const { later, window } of all) {
    const durations = flatten([later.root, window.root]).flatMap((phase) => phase.duration ?? []);
    assert.ok(durations.length > 200);
    assert.deepEqual(durations.map(({ count, sum, max, buckets }) => durationOf(count, sum, max, buckets)), durations);
  }
  const { earlier, later } = fine[0];
  assert.equal(difference(later, earlier).root.children.find(({ name }) => name === 'ten').duration.p99, 1150);
});

/** Its fields that say something. */
const plain = (phase) => Object.fromEntries(Object.entries(phase).filter(([field, value]) => (
  !['parent', 'children'].includes(field) && ![undefined, false, ''].includes(value))));
const rows = ({ root }) => flatten(root.children).filter((phase) => !phase.idle).map(plain);

test('any window is the library’s difference, also between dumps without percentiles, as the history gives', () => {
  const bare = (text) => text.replace(/("p\d\d_ns": *)\d+/g, (_, key) => `${key}0`);
  let firstCalls = 0;
  for (const { texts } of all) {
    for (const [, from, to] of Object.keys(texts).map((name) => /^(\d) to (\d)$/.exec(name)).filter(Boolean)) {
      const theirs = readDump(texts[`${from} to ${to}`]);
      for (const given of [String, bare]) {
        const [later, earlier] = [to, from].map((at) => readDump(given(texts[`at ${at}`])));
        const ours = difference(later, earlier);
        assert.deepEqual([rows(ours), ours.metrics, ours.elapsed], [rows(theirs), theirs.metrics, theirs.elapsed]);
        firstCalls += rows(ours).filter(({ key, duration }) => (
          duration && !rows(earlier).some((old) => old.key === key && old.duration))).length;
      }
    }
  }
  assert.ok(firstCalls > 500);
});

test('a difference is the library’s, also once it is downloaded', () => {
  for (const { earlier, later, window } of all) {
    const shown = difference(later, earlier);
    for (const ours of [shown, readDump(writeDump({ shown, later, earlier, holds: 'A window' }))]) {
      assert.deepEqual(rows(ours), rows(window));
      assert.deepEqual(ours.metrics, window.metrics);
      assert.equal(ours.elapsed, window.elapsed);
      for (const { field } of processMeasures) assert.equal(ours[field] ?? 0, window[field] ?? 0, field);
    }
  }
});

test('a downloaded window has the library’s trace, runs and process', () => {
  for (const { texts, earlier, later } of coarse) {
    const ours = JSON.parse(writeDump({ shown: difference(later, earlier), later, earlier, holds: 'A window' }));
    const theirs = JSON.parse(texts['window.json']);
    const [some, every] = [theirs, later].map(({ trace }) => trace.lanes[0].calls.length);
    assert.ok(some > 100 && some < every);
    assert.ok(theirs.slowest[0].runs[0].start_ns > 0 && theirs.process.label === 'vectors');
    for (const key of ['trace', 'slowest', 'process']) assert.deepEqual(ours[key], theirs[key], key);
  }
});

test('on one thread a call’s row is its path’s depth, and a merge gives each process its lane', () => {
  for (const { texts } of coarse) {
    const { lanes, paths } = readTrace(readDump(texts['merged.json']).trace);
    const depthOf = (path) => (paths[path].parent === undefined ? 0 : 1 + depthOf(paths[path].parent));
    assert.equal(new Set(lanes.map(({ name }) => /^vectors \d+ › /.exec(name)[0])).size, 2);
    assert.equal(lanes[0].rows.length, 4);
    for (const row of lanes[0].rows) for (const path of row.paths) assert.equal(row.depth, depthOf(path));
  }
});

test('a total by name is the time for which the name was on the stack', () => {
  for (const { texts, later } of all) {
    assert.deepEqual(mergeByName(flatten(later.root.children)).map(({ name, total }) => `${name} ${total}`).sort(),
      texts.totals.trim().split('\n'));
  }
});

/** Calls `check` with the table's rows and the library's report, for the whole run and for the window. */
function besideReport(hash, format, check) {
  for (const { texts, earlier, later } of coarse) {
    for (const [name, shown] of [['later', later], ['window', difference(later, earlier)]]) {
      const [view, layout] = [parseView(hash), new Layout()];
      layout.update(phasesTab({ dump: later, shown }, view).outline, view, false);
      check(layout.places, texts[`${name}.${format}`].split('\n'));
    }
  }
}

test('self time and calls by name are those of the flat report', () => {
  besideReport('#mode=flat', 'flat', (places, lines) => {
    const theirs = lines.slice(2, lines.findIndex((line) => line.startsWith('---'))).map((line) => line.split(/ +/));
    assert.equal(theirs.length, 5);
    assert.deepEqual(places.map(({ node }) => `${node.name} ${(node.self / 1e6).toFixed(2)}ms ${node.calls}`),
      theirs.map(([name, self, , calls]) => `${name} ${self} ${calls}`));
  });
});

test('hidden names are left out or masked as in the tree report', () => {
  besideReport('#all=open', 'tree', (places, lines) => {
    const first = lines.findIndex((line) => line.startsWith('phase ')) + 1;
    const path = [];
    const theirs = lines.slice(first, lines.indexOf('', first)).map((line) => {
      const [, indent, name, calls] = /^( *)(\S+) .*?% +\S+ \S+ +(\d+)/.exec(line);
      path.splice(indent.length / 2, Infinity, name);
      return `${path.join('/')} ${calls}`;
    });
    assert.ok(theirs.some((row) => row.includes('(hidden)/')));
    const ours = places.map(({ node }) => `${pathTo(node).map(({ name }) => name).join('/')} ${node.calls}`);
    assert.deepEqual(ours.sort(), theirs.sort());
  });
});
