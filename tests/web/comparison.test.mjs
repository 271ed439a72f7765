// What a comparison calls a change, what it calls none, and where it says that it cannot tell.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { phasesTab } from '../../web/src/model/phases_tab.js';
import { parseView } from '../../web/src/model/view.js';
import { busyPool, dumpOf, loopOf, phase, sampled, timed } from './made_dumps.mjs';

const ms = 1e6;

function compare(before, now, more = [{}, {}]) {
  const [baseline, shown] = [before, now].map((phases, i) => dumpOf(phases, { elapsed_ns: 1e12, ...more[i] }));
  const { changes, outline } = phasesTab({ dump: shown, shown, baseline }, parseView(''));
  return {
    changes: changes.map(({ name, text }) => `${name} ${text}`), outline,
    cell: (id, row = outline.roots[0]) => outline.columns.find((column) => column.id === id).cell(row).text,
  };
}

/** `calls` calls with `self` milliseconds of their own each. */
function called(name, calls, self, children = [], more = {}) {
  const made = phase(name, calls * self * ms, children, { calls, ...more });
  return { ...made, duration: timed(calls, (made.total_ns + (more.wait_ns ?? 0)) / calls) };
}

test('running calls neither hide a change nor make one', () => {
  assert.deepEqual(compare(busyPool(80, 500), busyPool(264, 650)).changes, ['compress ≈+30.0%']);
  assert.deepEqual(compare(busyPool(80, 500), busyPool(264, 500)).changes, []);
  const hung = { ...called('query', 100, 1), open: 1, self_ns: 60_100 * ms, total_ns: 60_100 * ms };
  assert.deepEqual(compare([called('query', 100, 1)], [hung]).changes, []);
});

test('what cannot be compared is listed as that, and is not passed as unchanged', () => {
  const alone = (was, now, clock, more) => (
    compare([phase('a', was, [], more)], [phase('a', now, [], more)], [{ clock }, { clock }]).changes);
  assert.deepEqual(alone(2e9, 4e9, 'tsc', { calls: 0, open: 1 }), ['a unknown']);
  assert.deepEqual(alone(2e6, 4e6, 'sampled'), ['a +100.0%, unsure']);
  assert.deepEqual(alone(2e9, 4e9, 'sampled'), ['a +100.0%']);
});

test('a loop that went round more often has not changed, unless each round has', () => {
  assert.deepEqual(compare(loopOf(60), loopOf(200)).changes, []);
  assert.equal(compare(loopOf(60), loopOf(200)).cell('mean-change'), '0');
  assert.deepEqual(compare(loopOf(60), loopOf(200, 10)).changes, ['main loop +100.0%']);
  // Its own time is a fixed cost.
  assert.deepEqual(compare(loopOf(60, 10), loopOf(200, 3)).changes, []);
});

test('more calls for each call of the caller are a change, and so is a longer wait', () => {
  const serving = (queries) => [called('request', 50, 1, [called('query', 50 * queries, 2)])];
  assert.deepEqual(compare(serving(1), serving(20)).changes, ['query +1900% calls']);
  const waiting = (each) => [called('fetch', 50, 1, [], { wait_ns: 50 * each * ms })];
  assert.deepEqual(compare(waiting(10), waiting(40)).changes, ['fetch +300.0% wait']);
});

test('a change that is only time without a core says so', () => {
  const run = (computing, preempted) => [called('lex', 100, computing + preempted, [],
    { computing_ns: 100 * computing * ms, preempted_ns: 100 * preempted * ms })];
  const changes = (...sides) => compare(...sides, Array(2).fill({ cpu_profiled_ns: 1e12 })).changes;
  assert.deepEqual(changes(run(10, 0), run(10, 5)), ['lex +50.0%, preempted']);
  assert.deepEqual(changes(run(10, 10), run(15, 15)), ['lex +50.0%']);
});

test('a part of time or a function is compared only if both sides measured it throughout', () => {
  const run = (share) => [
    [called('a', 100, 100, [], { computing_ns: 1e10 * share, functions: [sampled('f', 1e4 * share)] })],
    { cpu_profiled_ns: 1e12 * share, functions_profiled_ns: 1e12 * share },
  ];
  const cells = ([before, was], [now, is]) => {
    const { cell, outline } = compare(before, now, [was, is]);
    const [f] = outline.children(outline.children(outline.roots[0])[0]);
    return [cell('computing-per-call'), cell('self-per-call', f)];
  };
  assert.deepEqual(cells(run(1), run(1)), ['0', '≈0']);
  assert.deepEqual(cells(run(1), run(0.1)), ['unknown', 'unknown']);
});
