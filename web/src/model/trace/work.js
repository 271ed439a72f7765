// Follows one piece of work through the trace: a task from thread to thread, and what a call hands to other threads.
import { callsIn, sourceStart } from './calls.js';

/** @param {CallPlace} a @param {CallPlace} [b] */
const isSameCall = (a, b) => a.lane === b?.lane && a.depth === b.depth && a.start === b.start && a.path === b.path;

/** Whether it goes on with a call of a task that was suspended. @param {Slice} call */
export const isResumed = ({ from, path }) => from?.source?.path === path && from.source.end === from.at;

/** The calls whose work came from this one or from one inside it. @param {Trace} trace @param {Slice} call */
export function followersOf(trace, call) {
  const { followers } = trace.lanes[call.lane];
  let first = 0;
  for (let high = followers.length; first < high;) {
    const middle = (first + high) >> 1;
    if (sourceStart(followers[middle]) < call.start) first = middle + 1;
    else high = middle;
  }
  const found = [];
  for (let i = first; i < followers.length && sourceStart(followers[i]) <= call.end; i++) {
    const source = followers[i].from?.source;
    const inside = source && source.depth > call.depth && source.end <= call.end;
    if (isSameCall(call, source) || (inside && !isResumed(followers[i]))) found.push(followers[i]);
  }
  return found;
}

/** Each time that a call of a task ran, in order. Any other call is alone. @param {Trace} trace @param {Slice} call */
export function slicesOf(trace, call) {
  const slices = new Set([call]);
  for (const { from } of [...slices].filter(isResumed)) {
    for (let source = from?.source; source;) {
      const place = source;
      const earlier = callsIn(trace.lanes[place.lane], place).find((one) => isSameCall(one, place));
      source = earlier && !slices.has(earlier) && slices.add(earlier) && isResumed(earlier) ? earlier.from?.source
        : undefined;
    }
  }
  for (let last = call, next; (next = followersOf(trace, last).find(isResumed)) && !slices.has(next); last = next) {
    slices.add(next);
  }
  return [...slices].sort((a, b) => a.start - b.start);
}

/**
 * A call from its first slice to its last, with all the work that it handed on, directly or not.
 * @param {Trace} trace
 * @param {Slice} call
 */
export function wholeWork(trace, call) {
  const slices = slicesOf(trace, call);
  const all = new Set(slices);
  for (const one of all) for (const follower of followersOf(trace, one)) all.add(follower);
  const calls = [...all];
  return {
    slices, handed: calls.slice(slices.length), lanes: [...new Set(calls.map(({ lane }) => lane))],
    start: slices[0].start, end: calls.reduce((end, one) => Math.max(end, one.end), 0),
  };
}
