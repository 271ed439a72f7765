// What the switches of set_profiling() have measured, and what to say where they have not.
import { time } from './format.js';
import { wholeShare } from './measures.js';

/** @param {Dump} dump @param {View} view */
export const isByCpu = (dump, view) => view.time === 'cpu' && !!dump.cpuProfiled;

/**
 * The fields that shares, the order and the icicle go by.
 * @param {Dump} dump
 * @param {View} view
 * @returns {Record<'total' | 'self', Measure>}
 */
export function timeFields(dump, view) {
  return isByCpu(dump, view) ? { total: 'totalComputing', self: 'computing' }
    : { total: 'busyTotal', self: 'busySelf' };
}

/** Whether nearly all of a row's self or total time has a known part. @param {Phase} row @param {string} of */
export function isSplit(row, of) {
  const [rest, all] = of === 'self' ? [row.unmeasured, row.self] : [row.totalUnmeasured, row.total];
  return rest <= all * (1 - wholeShare);
}

/**
 * One part of a row's time. Beside time that was not measured it is a lower bound, or nothing is known of it.
 * @param {number} ns
 * @param {boolean} split From isSplit().
 */
export const partText = (ns, split, format = time) => (split ? format(ns) : ns ? `≥${format(ns)}` : time(undefined));

/** @param {Dump} dump */
export const isSampledThroughout = ({ functionsProfiled = 0, elapsed }) => functionsProfiled >= elapsed * wholeShare;

/** @param {number} part @param {number} all */
const onlyShare = (part, all) => `only ${part * 100 < all ? 'under 1' : Math.floor((part * 100) / all)}%`;

/** A viewer cannot switch profiling on in its programs. @param {Scene} scene */
export const canProfile = ({ live, dump }) => live && !dump.sources.length;

/** The end of a sentence. @param {Scene} scene @param {string} switches As in OBSERVATORY_PROFILE. */
export function howToProfile(scene, switches) {
  if (canProfile(scene)) return 'press Profile.';
  return scene.dump.sources.some(({ live }) => live) ? 'press Profile on the program’s own page.'
    : `set OBSERVATORY_PROFILE=${switches}, call set_profiling(), or use “observatory run --profile”.`;
}

/** Empty if all the time is split. @param {Scene} scene @param {Phase} [top] */
export function splitNote(scene, top = scene.shown.root) {
  const { cpuProfiled, clock } = scene.shown;
  if (cpuProfiled) {
    return isSplit(top, 'total') ? '' : 'Computing, blocked and preempted were measured for '
      + `${onlyShare(top.total - top.totalUnmeasured, top.total)} of this time. Of the rest, nothing is known.`;
  }
  if (clock === 'cpu') return 'Under the CPU clock all of this time is computing.';
  return `To split time into computing, blocked and preempted, ${clock === 'sampled' ? 'use another clock and ' : ''}`
    + howToProfile(scene, 'cpu');
}

/** @type {Record<TreeKind, {subject: string, verb: string, goal: string, library: string}>} */
const samplingWords = {
  functions: { subject: 'Functions', verb: 'were', goal: 'the functions in its self time', library: 'profiler' },
  waits: { subject: 'Waits', verb: 'were', goal: 'what blocked phases wait for', library: 'profiler' },
  heap: { subject: 'The heap', verb: 'was', goal: 'which phases and functions hold the heap', library: 'heap' },
};

/** Empty if that was sampled all the time. @param {Scene} scene @param {TreeKind} [kind] */
export function samplingNote(scene, kind = 'functions') {
  const { shown, thread } = scene;
  const { [/** @type {const} */ (`${kind}Profiled`)]: profiled, elapsed, holds, instances } = shown;
  const { subject, verb, goal, library } = samplingWords[kind];
  if (profiled) {
    return profiled >= elapsed * wholeShare ? ''
      : `${subject} ${verb} sampled for ${onlyShare(profiled, elapsed)} of this time.`;
  }
  if (instances) return `A fleet does not carry ${subject.toLowerCase()}. Open one of its programs.`;
  if (thread || holds.includes(', only thread ')) {
    return `${subject} ${kind === 'heap' ? 'is' : 'are'} not kept by thread. Look at all threads.`;
  }
  return `To see ${goal}, ${howToProfile(scene, kind === 'functions' ? 'cpu,functions' : kind)} `
    + `The program must link observatory::${library}.`;
}
