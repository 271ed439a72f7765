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
