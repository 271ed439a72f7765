// What the two switches of set_profiling() have measured, and what to say where they have not.

/** A switch that was on for less of the time gets a note. */
const wholeShare = 0.95;

/** @param {Dump} dump @param {View} view */
export const isByCpu = (dump, view) => view.time === 'cpu' && !!dump.cpuProfiled;

/**
 * The fields that shares, the order and the icicle go by.
 * @param {Dump} dump
 * @param {View} view
 * @returns {Record<'total' | 'self', Measure>}
 */
export function timeFields(dump, view) {
  return isByCpu(dump, view) ? { total: 'totalComputing', self: 'computing' } : { total: 'total', self: 'self' };
}

/** @param {Dump} dump */
export const isSplitThroughout = ({ cpuProfiled, elapsed }) => !!cpuProfiled && cpuProfiled >= elapsed * wholeShare;

/** @param {string} what @param {number} on @param {number} elapsed */
function partly(what, on, elapsed, more = '') {
  if (on >= elapsed * wholeShare) return '';
  return `${what} for only ${on * 100 < elapsed ? 'under 1' : Math.floor((on * 100) / elapsed)}% of this time.${more}`;
}

/** Empty if all the time is split. @param {Dump} dump */
export function splitNote({ cpuProfiled, elapsed, clock }) {
  if (cpuProfiled) return partly('Measured', cpuProfiled, elapsed, ' The rest counts as computing.');
  if (clock === 'cpu') return 'Under the CPU clock all of this time is computing.';
  return `To split time into computing, blocked and preempted, ${clock === 'sampled' ? 'use another clock and ' : ''}`
    + 'set OBSERVATORY_PROFILE=cpu, call set_profiling(), or use “observatory run --profile”.';
}

/** Empty if functions were sampled all the time. @param {Scene} scene */
export function functionsNote({ shown: { functionsProfiled, elapsed, withoutFunctions, holds }, thread }) {
  if (functionsProfiled) return partly('Functions were sampled', functionsProfiled, elapsed);
  if (thread || holds.includes(', only thread ')) return 'Functions are not kept by thread. Look at all threads.';
  if (withoutFunctions) return 'History has no room for functions. Use Mark, or raise ServerOptions::history_bytes.';
  return 'To see the functions in its self time, link observatory::profiler, and then set '
    + 'OBSERVATORY_PROFILE=cpu,functions, call set_profiling(), or use “observatory run --profile”.';
}
