// The trace's model, on made dumps.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Engine } from '../../web/src/engine/engine.js';
import { DumpError, readDump } from '../../web/src/model/dump.js';
import { callsIn, completeness, readTrace } from '../../web/src/model/trace/calls.js';
import { parseView } from '../../web/src/model/view.js';
import { call, dumpText, paths, phase, plainFile, sampled, storeDump, storeTrace } from './made_dumps.mjs';

const ms = 1e6;

/** Gives the frame for a hash and a change to it. */
async function opened(text) {
  const engine = new Engine();
  const file = await engine.open(parseView(''), plainFile(text));
  return (hash, change) => engine.frame({ ...parseView(hash), file, ...change }, { first: 0, last: 50 });
}

const traceOf = (keys, ...lanes) => readTrace({ start_ns: 0, end_ns: 100 * ms, paths: paths(...keys), lanes });
const rowsOf = ({ lanes, paths }) => (
  lanes.map(({ rows }) => rows.map((row) => [...row.paths].map((path) => paths[path].name))));

test('depth comes from nesting in time, and a call of no length at its parent’s end stays inside it', () => {
  const calls = [call(0, 0, 10), call(1, 0, 4), call(2, 4, 6), call(1, 10, 0), call(0, 10, 0), call(2, 10, 5)];
  assert.deepEqual(rowsOf(traceOf(['a', 'a/b', 'a/b/c'], { thread: 1, calls })), [[['a', 'a', 'c'], ['b', 'c', 'b']]]);
});

test('neighbours stay neighbours after a year, when a double rounds their times', () => {
  const calls = Array.from({ length: 50 }, (_, i) => (
    { path: 0, start_ns: Number(2n ** 55n + BigInt(i) * 50_005n), duration_ns: 50_005 }));
  assert.equal(traceOf(['a'], { thread: 1, calls }).lanes[0].rows.length, 1);
});

test('a link ends at the context’s call or the task’s last slice, in the lane that had that thread then', () => {
  const from = (at) => ({ from: { thread: 1, at_ns: at * ms } });
  const { lanes } = traceOf(['a', 'a/b', 'a/job'],
    { thread: 1, pid: 8, calls: [call(0, 0, 50)] },
    { thread: 1, pid: 9, calls: [call(0, 0, 5)] },
    { thread: 1, pid: 9, calls: [call(0, 10, 10), call(1, 12, 8)] },
    { thread: 2, pid: 9, calls: [call(2, 30, 1, from(15)), call(1, 40, 1, from(20)), call(2, 50, 1, from(25))] });
  const calls = callsIn(lanes[3], { start: 0, end: 100 * ms });
  assert.deepEqual(calls.map(({ from: { source } }) => source && [source.lane, source.depth]),
    [[2, 0], [2, 1], undefined]);
});

test('a span is as complete as its classes and its incidents make it, and no more before the trace’s start', () => {
  const about = (trace, start, end) => completeness(readTrace(trace).coverage, { start: start * ms, end: end * ms });
  assert.deepEqual([[7000, 9000], [4000, 5000], [2000, 3000], [3000, 7000], [0, 400], [0, 9000], [11e3, 12e3]]
    .map((span) => about(storeTrace, ...span)), [
    'Calls under 50.0 µs may be missing here.', 'Calls under 100 ms may be missing here.',
    'Calls under 50.0 µs may be missing here.', 'Calls under 100 ms may be missing in a part of this span.',
    'Calls of any length may be missing here.', 'Calls of any length may be missing in a part of this span.',
    'Calls of any length may be missing here.']);
  assert.match(about({ ...storeTrace, start_ns: 8000 * ms }, 7000, 7500), /any length/);
});

test('a run’s lanes are its own work’s, then those that coincide best, and none that was idle', async () => {
  const idle = { thread: 5, name: 'idle', calls: [call(7, 0, 2100)] };
  const frame = await opened(storeDump({ ...storeTrace, lanes: [...storeTrace.lanes, idle] }));
  const { lanes, details } = frame('tab=slowest&select=put/1-13-1600000000');
  assert.deepEqual(lanes.order, [2, 3, 1, 0]);
  assert.match(lanes.notes[0], /1,200 shortest calls were not kept/);
  assert.deepEqual(details.sections[2].links.map(({ name, text }) => `${name}, ${text}`),
    ['fsync, compactor (12) · 1.50 s', 'compact, compactor (12) · 1.70 s', 'serve, main (11) · 10.0 s',
      'index, pool (14) · 900 ms']);
  const there = frame('', details.action.change);
  assert.deepEqual([there.lanes.order, there.details.name], [[2, 3, 1, 0, 4], 'put']);
});

test('a search steps through its calls from the longest, both ways round, and ties keep their order', async () => {
  const lanes = [
    { thread: 1, calls: [call(0, 0, 2), call(0, 3, 5), call(1, 9, 7), call(0, 20, 2)] },
    { thread: 2, calls: [call(0, 1, 2), call(1, 4, 3, { detail: 'forget' }), call(0, 8, 1)] },
    { thread: 3, calls: [call(1, 0, 4)] },
  ];
  const frame = await opened(storeDump({ start_ns: 0, end_ns: 30 * ms, paths: paths('get', 'put'), lanes }));
  const found = (select) => frame('tab=trace&search=get', { select }).lanes;
  const keys = [[3, 1], [4, 2], [0, 1], [20, 1], [1, 2], [8, 2]].map(([at, thread]) => `${at * ms}-${thread}-0-0`);
  keys.forEach((key, at) => assert.deepEqual(found(key).matches,
    { count: 6, at, next: keys[(at + 1) % 6], previous: keys.at(at - 1) }));
  for (const other of ['', `${9 * ms}-1-0-0`]) {
    assert.deepEqual(found(other).matches, { count: 6, at: -1, next: keys[0], previous: keys[5] });
  }
  assert.deepEqual(found('').order, [0, 1]);
});

test('a lock that passed from thread to thread shows its holders’ work before its waiters', async () => {
  const lanes = Array.from({ length: 16 }, (_, i) => ({
    thread: 20 + i, calls: [call(0, 0, 100 * (i + 1)), call(1, 0, 100 * i), call(2, 100 * i, 100)],
  }));
  const idle = Array.from({ length: 9 }, (_, i) => ({ thread: 50 + i, calls: [call(3, 0, 1600)] }));
  const trace = { start_ns: 0, end_ns: 1600 * ms, paths: paths('put', 'put/lock', 'put/write', 'idle') };
  const frame = await opened(storeDump({ ...trace, lanes: [...idle, ...lanes] }));
  for (const depth of [0, 1]) {
    const { links } = frame(`tab=trace&select=0-35-${depth}-0`).details.sections[1];
    assert.deepEqual(links.map(({ name }) => name), ['write', 'idle', 'lock']);
    assert.equal(links[0].text, '15 threads · 15 × up to 100 ms');
  }
});

test('what began and ended with a wait comes before what goes on all the time', async () => {
  const lanes = [
    { thread: 1, calls: Array.from({ length: 300 }, (_, i) => call(0, 10 * i, 10)) },
    { thread: 2, calls: [call(1, 950, 950)] }, { thread: 3, calls: [call(2, 1000, 900)] },
  ];
  const trace = { start_ns: 0, end_ns: 3000 * ms, paths: paths('frame', 'fsync', 'lock'), lanes };
  const frame = await opened(storeDump(trace));
  const { links } = frame(`tab=trace&select=${1000 * ms}-3-0-0`).details.sections[1];
  assert.deepEqual(links.map(({ name }) => name), ['fsync', 'frame']);
});

test('an incident and a slow run have their own parts, functions and waits, if those were measured', async () => {
  const functions = [sampled('put', 400, [sampled('hash', 300)])];
  const waits = [{ kind: 'lock', on: 'compact', blocked_ns: 900 * ms, functions: [] }];
  const causes = { computing_ns: 400 * ms, blocked_ns: 1200 * ms, functions, waits };
  const json = JSON.parse(storeDump({ ...storeTrace, incidents: [{ ...storeTrace.incidents[0], ...causes }] }));
  json.slowest[0].runs[0].phases = [phase('put', 0, [phase('lock', 1600 * ms, [], causes)])];
  const linesOf = async (text) => {
    const frame = await opened(text);
    const run = frame('tab=slowest', { select: readDump(text).slowest[0].runs[0].key });
    return [run, frame('tab=trace', frame('tab=trace').lanes.incidents[0].change)].map(({ details }) => details.sections
      .filter(({ title }) => title.endsWith('this call'))
      .flatMap(({ links }) => links.map((l) => `${l.name} ${l.text}`)));
  };
  const lines = ['computing 400 ms · 25.0%', 'blocked 1.20 s · 75.0%', 'preempted 0 ns · 0.0%', 'hash ≈300 ms · 75.0%',
    'put ≈100 ms · 25.0%', 'lock, held by compact ≈900 ms · 75.0%', 'not met by any sample ≈300 ms · 25.0%'];
  assert.deepEqual(await linesOf(JSON.stringify(json)), [lines, lines]);
  assert.deepEqual(await linesOf(storeDump()), [[], []]);
});

test('an incident says how many overruns it stands for, and the trace how many it has lost', async () => {
  const incidents = [{ ...storeTrace.incidents[0], overruns: 8 }];
  const frame = await opened(storeDump({ ...storeTrace, incidents, dropped_overruns: 3 }));
  const { lanes } = frame('tab=trace');
  assert.match(lanes.incidents[0].label, /put, 1.60 s, the worst of 8$/);
  assert.equal(lanes.droppedOverruns, 3);
  assert.deepEqual(frame('tab=trace', lanes.incidents[0].change).details.sections[0].facts.at(-2),
    ['Worst of', '8 calls over budget']);
});

test('“Show in tree” finds a call’s row under its own process, in an older dump', async () => {
  const row = (name) => phase(name, 0, [phase('put', 5)]);
  const lanes = [7, 8, 5e6].map((pid) => ({ thread: pid, pid, process: 'cc', calls: [call(0, 0, 5)] }));
  const trace = { start_ns: 0, end_ns: 5 * ms, paths: paths('put'), lanes };
  const frame = await opened(dumpText([row('cc [7]'), row('cc [8]'), row('cc [8] #2')], { trace }));
  const shown = (pid) => frame('', frame(`tab=trace&select=0-${pid}-0-${pid}`).details.action.change).details;
  assert.deepEqual(shown(8).crumbs.map(({ name }) => name), ['cc [8]']);
  assert.equal(shown(5e6).subtitle, 'Summed over 3 paths');
});

test('a trace that is absent, empty or off says so', async () => {
  const about = async (trace) => (await opened(storeDump(trace)))('tab=trace');
  const [none, off_reason] = [{ start_ns: 0, end_ns: 5 }, 'The sampled clock times no call.'];
  assert.match((await about(null)).empty.text, /This dump has none.*trace=1/);
  assert.equal((await about(none)).empty.title, 'No calls yet');
  assert.deepEqual((await about({ ...none, off_reason })).empty, { title: 'The trace is off', text: off_reason });
  assert.ok((await about({ ...storeTrace, off_reason })).lanes.notes.includes(off_reason));
});

test('with any one value damaged, a trace is refused by name or can be shown', async () => {
  const trace = structuredClone(storeTrace);
  trace.lanes[2].calls.length = 3;
  const outcomes = { refused: 0, drawn: 0 };
  async function damage(holder) {
    for (const [key, value] of Object.entries(holder)) {
      for (holder[key] of [null, 'text', 0, 0.5, 99, {}]) {
        const frame = await opened(storeDump(trace)).catch((error) => assert.ok(error instanceof DumpError, error));
        outcomes[frame ? 'drawn' : 'refused']++;
        frame?.('tab=slowest&select=put/1-13-1600000000');
        frame?.('tab=trace&select=3620000000-14-0-0&search=i&around=0-5-x');
        frame?.('tab=trace&select=incident-2100000000-13-3700000000');
      }
      holder[key] = value;
      if (typeof value === 'object') await damage(value);
    }
  }
  await damage(trace);
  assert.ok(outcomes.refused > 100 && outcomes.drawn > 100);
});
