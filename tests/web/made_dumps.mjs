// Dumps with chosen numbers, for what no host can be made to record exactly.
import { readDump } from '../../web/src/model/dump.js';

/** A phase's JSON, with one call unless `more` says otherwise. */
export function phase(name, self, children = [], more = {}) {
  const total = children.reduce((sum, child) => sum + child.total_ns, self);
  return { name, calls: 1, self_ns: self, total_ns: total, children, ...more };
}

/** The `duration` of `count` calls that took `ns` each. */
export const timed = (count, ns) => ({ count, sum_ns: count * ns, max_ns: ns, p50_ns: ns, p90_ns: ns, p99_ns: ns });

export const dumpText = (phases, more) => (
  JSON.stringify({ format: 'observatory', version: 1, elapsed_ns: 1000, phases, ...more }));

export const dumpOf = (phases, more) => readDump(dumpText(phases, more));

/** What the page needs of a file that is not compressed. Reading Node's Blob takes longer than reading a dump. */
export const plainFile = (content) => ({ size: content.length, arrayBuffer: async () => Buffer.from(content) });

const ms = 1e6;

/** Eight threads, each 400 ms into a call of "compress", which has had `calls` calls with `self` ms of their own. */
export function busyPool(calls, self) {
  const crc = phase('crc', calls * 50 * ms, [], { calls, duration: timed(calls, 50 * ms) });
  const duration = timed(calls, (self + 50) * ms);
  return [phase('compress', (calls * self + 8 * 400) * ms, [crc], { calls, open: 8, duration })];
}

/** One call of "main loop", which takes `self` ms of its own for each request. */
export function loopOf(requests, self = 5) {
  const request = phase('request', requests * 60 * ms, [], { calls: requests, duration: timed(requests, 60 * ms) });
  return [phase('main loop', requests * self * ms, [request], { duration: timed(1, requests * (60 + self) * ms) })];
}

/** A sampled function's JSON, with its time in milliseconds. */
export const sampled = (name, cpu, children = [], line = 7) => (
  { name, file: '/src/codec.cc', line, cpu_ns: cpu * ms, children });

/** `seconds` of a program with both switches on. In each, "encode" mostly computes and "commit" is mostly blocked. */
export function profiledText(seconds = 1, more = {}) {
  const s = seconds * ms;
  const functions = [sampled('run', 400 * seconds,
    [sampled('mix', 300 * seconds, [], 20), sampled('pack', 60 * seconds, [sampled('mix', 20 * seconds, [], 20)])])];
  return dumpText([
    phase('encode', 500 * s, [phase('flush', 100 * s, [], { calls: seconds, blocked_ns: 50 * s })],
      { calls: seconds, preempted_ns: 100 * s, functions }),
    phase('commit', 1000 * s, [], { calls: seconds, blocked_ns: 950 * s }),
  ], {
    elapsed_ns: 1000 * s, cpu_profiled_ns: 1000 * s, functions_profiled_ns: 1000 * s,
    outside_functions: [sampled('start', 30 * seconds)], ...more,
  });
}

/** A call of a trace, with times in milliseconds. */
export const call = (path, start, duration, more) => (
  { path, start_ns: Math.round(start * ms), duration_ns: Math.round(duration * ms), ...more });

/** A trace's paths from "a", "a/b" and so on. */
export const paths = (...keys) => keys.map((key) => (
  { name: key.split('/').at(-1), parent: key.includes('/') ? keys.indexOf(key.replace(/\/[^/]*$/, '')) : undefined }));

/** Ten seconds of a store, with one of everything that a trace can have. */
export const storeTrace = {
  start_ns: 0, end_ns: 10000 * ms,
  paths: paths('put', 'put/lock', 'put/append', 'compact', 'compact/fsync', 'put/index', '_idle', 'serve'),
  lanes: [
    { thread: 11, name: 'main', calls: [call(7, 0, 10000, { open: true }), call(6, 100, 900)] },
    { thread: 12, name: 'compactor', calls: [call(3, 1900, 1700), call(4, 2000, 1500)] },
    {
      thread: 13, name: 'writer',
      calls: [call(0, 2100, 1600, { detail: '<b>key 7' }), call(1, 2100, 1400), call(2, 3500, 200),
        ...Array.from({ length: 400 }, (_, i) => call(0, 6000 + i * 10, 0.5))],
    },
    { thread: 14, name: 'pool', calls: [call(5, 3620, 900, { from: { thread: 13, at_ns: 3550 * ms } })] },
  ],
  coverage: [{ min_duration_ns: 50e3, since_ns: 6000 * ms }, { min_duration_ns: 100 * ms, since_ns: 500 * ms }],
  incidents: [{
    ...call(0, 2100, 1600, { detail: '<b>key 7' }), thread: 13, budget_ns: 50 * ms, since_ns: 1500 * ms,
    min_duration_ns: 50e3,
  }],
};

export const storeDump = (trace = storeTrace) => dumpText([phase('put', 400 * ms, [phase('lock', 1400 * ms)])], {
  elapsed_ns: 10000 * ms, trace,
  process: { name: 'store', pid: 11, host: 'db1', label: 'canary', started_unix_ms: Date.UTC(2025, 0, 1, 12) },
  slowest: [{
    name: 'put',
    runs: [{
      detail: 'key 7', duration_ns: 1600 * ms, start_ns: 2100 * ms, omitted_calls: 1200, ended_unix_ms: 1, thread: 13,
      path: ['put'], phases: [phase('put', 200 * ms, [phase('lock', 1400 * ms)])],
    }],
  }],
});

/** Eight threads, each with requests of three levels, and `count` calls in all. */
export function busyTrace(count) {
  const requests = count / 8 / 5;
  const lanes = Array.from({ length: 8 }, (_, lane) => ({
    thread: 100 + lane, name: `worker-${lane}`,
    calls: Array.from({ length: requests }, (_, i) => {
      const [at, unit] = [i * 4 + lane / 10, 0.1 + ((i * 7 + lane) % 5) / 10];
      return [call(0, at, 6 * unit), call(1, at, 2 * unit), call(2, at, unit), call(3 + (i % 2), at + 2 * unit, unit),
        call(5, at + 4 * unit, unit)];
    }).flat(),
  }));
  return {
    start_ns: 0, end_ns: (requests * 4 + 1) * ms, lanes, coverage: [{ min_duration_ns: 50e3, since_ns: 0 }],
    paths: paths('request', 'request/parse', 'request/parse/lex', 'request/read', 'request/write', 'request/reply'),
  };
}
