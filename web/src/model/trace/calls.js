// Checks a dump's trace and stacks each thread's calls in rows, and finds calls in those.
import { damaged, list, optional, readCall, required, text } from '../dump.js';
import { time } from '../format.js';
import { groupBy } from '../phase.js';

const where = 'the trace';

/** The index of a row's first call that ends at or after `ns`. @param {CallRow} row @param {number} ns */
export function firstFrom({ ends }, ns, low = 0) {
  for (let high = ends.length; low < high;) {
    const middle = (low + high) >> 1;
    if (ends[middle] < ns) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @param {CallRow} row @param {number} i @returns {Slice | undefined} */
export function callAt({ lane, depth, starts, ends, paths, annotated }, i) {
  if (i in starts) return annotated.get(i) ?? { start: starts[i], end: ends[i], path: paths[i], lane, depth };
}

/** Outermost first. @param {Lane} lane @param {Span} span */
export function callsIn({ rows }, { start, end }) {
  const calls = [];
  for (const row of rows) {
    for (let i = firstFrom(row, start), call; (call = callAt(row, i)) && call.start <= end; i++) calls.push(call);
  }
  return calls;
}

/** @param {Slice} call */
export const sourceStart = ({ from }) => from?.source?.start ?? 0;

/** @param {Span} a @param {Span} b */
export const overlap = (a, b) => Math.min(a.end, b.end) - Math.max(a.start, b.start);

/** It holds when the trace is fetched again. @param {Trace} trace @param {CallPlace} call */
export const callKey = ({ lanes }, { lane, start, depth }) => (
  [start, lanes[lane].thread, depth, lanes[lane].pid].join('-'));

/** Reads View.zoom or View.around. @param {string} value */
export function parseSpan(value) {
  const [start, end, thread] = value.split('-').map(Number);
  return start <= end && end < 2 ** 64 ? { start, end, thread } : undefined;
}

/** @param {Coverage[]} coverage @param {Span} span */
export function completeness(coverage, span) {
  const least = coverage.filter((part) => overlap(part, span) > 0).map((part) => part.least);
  const worst = Math.max(0, ...least);
  const where = least.some((ns) => ns < worst) ? 'in a part of this span' : 'here';
  return worst && worst < Infinity ? `Calls under ${time(worst)} may be missing ${where}.`
    : `Calls of any length may be missing ${where}.`;
}

/** Cuts overlapping claims into stretches, each with the best that holds. @param {Coverage[]} claims */
function stretches(claims, end = 0) {
  const edges = [...new Set([0, end, ...claims.flatMap((one) => [one.start, one.end])])].sort((a, b) => a - b);
  /** @type {Coverage[]} */
  const parts = [];
  edges.slice(1).forEach((to, i) => {
    const [part, last] = [{ start: edges[i], end: to }, parts.at(-1)];
    const least = Math.min(...claims.filter((one) => overlap(one, part) > 0).map((one) => one.least));
    if (last?.least === least) last.end = to;
    else parts.push({ ...part, least });
  });
  return parts;
}

/** @param {any} json @param {number} count */
function pathOf(json, count, field = 'path') {
  const index = required(json, field, where);
  return index < count && index % 1 === 0 ? index : damaged(field, where, 'the index of an earlier path');
}

/** @param {any} json @param {Trace['paths']} paths */
function readSpan(json, paths) {
  const start = required(json, 'start_ns', where);
  return { start, end: start + required(json, 'duration_ns', where), path: pathOf(json, paths.length) };
}

/** @param {Slice[]} calls Of one lane and depth. @returns {CallRow} */
function packRow(calls) {
  const [{ lane, depth }, { length }] = [calls[0], calls];
  const [starts, ends, paths] = [new Float64Array(length), new Float64Array(length), new Uint32Array(length)];
  const annotated = new Map();
  calls.forEach((call, i) => {
    starts[i] = call.start;
    ends[i] = call.end;
    paths[i] = call.path;
    if (call.open || call.detail || call.from) annotated.set(i, call);
  });
  return { lane, depth, starts, ends, paths, annotated };
}

/** Depth comes from time, since a path's ancestors may be on another thread. @param {Slice[]} calls */
function stack(calls, /** @type {Trace['paths']} */ paths) {
  /** @type {Slice[][]} */
  const rows = [];
  /** @type {Slice[]} */
  const open = [];
  for (const call of calls.sort((a, b) => a.start - b.start)) {
    // After some months a double rounds nanoseconds. Only its path can place a call of no length at another's end.
    const slack = call.end * 2 ** -51;
    for (let top; (top = open.at(-1)); open.pop()) {
      if (call.start + slack < top.end || (call.end - slack <= top.end && paths[call.path].parent === top.path)) break;
    }
    (rows[call.depth = open.push(call) - 1] ??= []).push(call);
  }
  return rows.map(packRow);
}

/** @param {any} json @returns {Trace} */
export function readTrace(json) {
  const [start, end] = ['start_ns', 'end_ns'].map((field) => required(json, field, where));
  const paths = list(json, 'paths', where).map((path, i) => ({
    name: text(path, 'name', where),
    parent: optional(path, 'parent', where) === undefined ? undefined : pathOf(path, i, 'parent'),
  }));
  /** @type {Slice[]} */
  const linked = [];
  const lanes = list(json, 'lanes', where).map((one, lane) => {
    const calls = list(one, 'calls', where).map((json) => {
      const { start, end, path } = readSpan(json, paths);
      /** @type {Slice} */
      const call = { start, end, path, lane, depth: 0 };
      if (json.open === true) call.open = true;
      if (json.detail) call.detail = text(json, 'detail', where);
      if (json.from) {
        const [thread, at] = ['thread', 'at_ns'].map((field) => required(json.from, field, where));
        linked.push(Object.assign(call, { from: { thread, at } }));
      }
      return call;
    });
    const [thread, pid] = [required(one, 'thread', where), optional(one, 'pid', where) ?? 0];
    const process = pid ? `${text(one, 'process', where, '')} ${pid} › ` : '';
    const name = `${process}${text(one, 'name', where, '') || 'unnamed'} (${thread})`;
    return { thread, pid, name, followers: /** @type {Slice[]} */ ([]), rows: stack(calls, paths) };
  });
  // The system may give an ended thread's number to another.
  const byThread = groupBy(lanes, ({ pid, thread }) => `${pid} ${thread}`);
  for (const follower of linked) {
    const { from, lane, path } = follower;
    if (!from) continue;
    const there = byThread.get(`${lanes[lane].pid} ${from.thread}`)
      ?.flatMap((one) => callsIn(one, { start: from.at, end: from.at })).filter((call) => call !== follower);
    const source = there?.find((call) => call.path === path && call.end === from.at)
      ?? there?.findLast((call) => call.path === paths[path].parent) ?? there?.at(-1);
    if (!source) continue;
    from.source = { lane: source.lane, depth: source.depth, start: source.start, end: source.end, path: source.path };
    lanes[source.lane].followers.push(follower);
  }
  for (const { followers } of lanes) followers.sort((a, b) => sourceStart(a) - sourceStart(b));
  /** @param {any} one @param {number} to */
  const claim = (one, to) => ({
    start: Math.max(start, required(one, 'since_ns', where)), end: to, least: required(one, 'min_duration_ns', where),
  });
  const claims = list(json, 'coverage', where).map((one) => claim(one, end));
  const incidents = list(json, 'incidents', where).map((one) => {
    const call = readSpan(one, paths);
    claims.push(claim(one, call.end));
    return {
      ...call, thread: required(one, 'thread', where), pid: optional(one, 'pid', where) ?? 0, since: one.since_ns,
      budget: required(one, 'budget_ns', where), detail: text(one, 'detail', where, ''),
      overruns: optional(one, 'overruns', where) ?? 1, phase: readCall(one, call.end - call.start),
    };
  });
  const coverage = stretches(claims, end);
  const first = lanes.reduce((ns, { rows }) => Math.min(ns, rows[0]?.starts[0] ?? ns), end);
  const offReason = text(json, 'off_reason', where, '');
  const droppedOverruns = optional(json, 'dropped_overruns', where) ?? 0;
  return { start: Math.max(start, first), end, paths, lanes, incidents, droppedOverruns, coverage, offReason };
}
