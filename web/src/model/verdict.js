// Whether a row's time for each call differs from its baseline's, and if that cannot be told, why.
import { mean, varianceOfMean } from './durations.js';
import { finishedSelfShare, finishedShare, ownWait } from './finished.js';
import { timeParts } from './measures.js';
import { heaviest, sum } from './phase.js';
import { isSampledThroughout, isSplit } from './profiling.js';

/** A change below this is none. */
export const minChange = 0.05 + 1e-9;
/** What one sample stands for: of the sampled clock, and of a function. */
const [sampleNs, functionSampleNs] = [1e6, 10e6];
/** A loop makes at least this many calls of one callee, and each of its own lasts this much of the run. */
const [minSteps, minLoopShare] = [10, 0.1];

/**
 * @typedef {object} Verdict
 * @property {number} [now] For each call.
 * @property {number} [was]
 * @property {number} [ratio] The change, as a share of what it was.
 * @property {boolean} [rough] It rests on an estimate of what running calls have taken.
 * @property {string} [doubt] Why it may or may not have changed.
 * @property {string} tone "worse", "better" or empty.
 */

/** The paths that a row sums. A function is judged by the calls of its phase. @param {Phase} row @returns {Phase[]} */
export function pathsOf(row) {
  return row.sources ? [...new Set(row.sources.flatMap(({ phase }) => pathsOf(phase)))] : [row.owner ?? row];
}

/** @param {Phase} [phase] */
export const startedCalls = (phase) => (phase ? phase.calls + phase.open : 0);

/**
 * A phase that is called once, or lasts for much of the run, takes longer in a longer run. If this is one, and has gone
 * round more or less often than before, gives the callee that counts its rounds.
 * @param {Phase} row
 * @param {Scene} scene
 */
export function loopStep(row, { shown, baseline }) {
  const paths = pathsOf(row);
  const [now, was] = [paths, paths.flatMap(({ before }) => before ?? [])]
    .map((side) => ({ calls: sum(side, startedCalls), ns: sum(side, ({ total, wait }) => total + wait) }));
  const lasts = (side = now, dump = shown) => side.calls === 1 || side.ns >= side.calls * dump.elapsed * minLoopShare;
  if (!now.calls || now.calls !== was.calls || !lasts() || !lasts(was, baseline)) return undefined;
  const callees = paths.flatMap(({ children }) => children).filter(({ calls, before }) => calls && before?.calls);
  const step = heaviest(callees, ({ calls }) => calls);
  const rounds = [step?.calls ?? 0, step?.before?.calls ?? 0];
  return Math.max(...rounds) >= minSteps * now.calls && rounds[0] !== rounds[1] ? step : undefined;
}

/**
 * One side's time for each finished call: the likeliest, the least and the most.
 * @param {Phase} row
 * @param {Phase[]} paths
 * @param {Measure} of
 * @param {Dump} dump
 * @param {boolean} timed Whether both sides have durations.
 */
function perCall(row, paths, of, dump, timed) {
  const calls = sum(paths, (path) => path.calls);
  if (!calls) return undefined;
  if (of === 'total' && timed) return Array(3).fill(mean(row));
  const ofSelf = !!row.owner || of === 'self' || timeParts.some(({ self }) => self === of);
  const weight = (/** @type {Phase} */ path) => (ofSelf ? path.self : path.total + path.wait);
  const ns = of === 'wait' ? sum(paths, ownWait) : row[of] + (of === 'total' ? row.wait : 0);
  const shares = paths.map((path) => (
    ofSelf ? finishedSelfShare(path, dump) : Array(3).fill(finishedShare(path, dump))));
  const finished = (/** @type {number} */ end) => sum([...paths.keys()], (i) => weight(paths[i]) * shares[i][end]);
  return [0, 1, 2].map((end) => (ns / calls) * (finished(end) / (sum(paths, weight) || 1)));
}

/** @param {number} now @param {number} was */
const ratioOf = (now, was) => (now === was ? 0 : now / was - 1);

/** @param {Phase} row @param {Measure} of "wait" is its own. @param {Scene} scene @returns {Verdict} */
export function judge(row, of, scene) {
  const { before } = row;
  const { shown, baseline } = scene;
  if (!before || !baseline || row.gone) return { tone: '' };
  const whole = timeParts.some(({ self }) => self === of) ? 'self'
    : timeParts.some(({ total }) => total === of) && 'total';
  if (row.sampled ? ![shown, baseline].every(isSampledThroughout)
    : whole && !(isSplit(row, whole) && isSplit(before, whole))) {
    return { tone: '', doubt: 'It was measured for only a part of the time' };
  }
  const paths = pathsOf(row);
  const timed = !!row.duration && !!before.duration;
  const now = perCall(row, paths, of, shown, timed);
  const was = perCall(before, paths.flatMap((path) => path.before ?? []), of, baseline, timed);
  // The relative variance of a count of samples is one over that count.
  let variance = row.sampled ? functionSampleNs / row[of] + functionSampleNs / before[of]
    : (shown.clock === 'sampled' ? sampleNs / row[of] : 0) + (baseline.clock === 'sampled' ? sampleNs / before[of] : 0);
  // Runs with as many calls have most likely made the same ones.
  const called = row.sources ? row : paths[0];
  if (called.calls !== called.before?.calls) {
    variance += varianceOfMean(called.duration) + varianceOfMean(called.before?.duration);
  }
  const step = loopStep(row, scene);
  if (!step && !(now && was)) return { tone: '', now: now?.[0], was: was?.[0], doubt: 'No call has finished' };

  /** @type {number[]} The change by each reading. It stands as far as they agree. */
  let readings = [];
  if (step) {
    // Its time may go with its rounds, or not.
    const growth = ratioOf(row[of], before[of]);
    readings = [growth, ((growth + 1) * (step.before?.calls ?? 0)) / step.calls - 1];
  } else if (now && was) {
    readings = [ratioOf(now[1], was[2]), ratioOf(now[2], was[1])];
  }
  const [low, high] = readings.sort((a, b) => a - b);
  const least = low > 0 ? low : high < 0 ? high : 0;
  const ratio = !step && now && was ? ratioOf(now[0], was[0]) : Math.abs(low) < Math.abs(high) ? low : high;
  const moved = Math.abs(least) > Math.max(minChange, 2 * Math.sqrt(variance));
  const doubt = moved || (step ? Math.abs(least) : Math.max(-low, high)) <= 2 * minChange ? undefined
    : Math.abs(least) > minChange ? 'Its samples or calls are too few to tell' : 'Calls that are still running hide it';
  return {
    now: now?.[0], was: was?.[0], ratio, doubt, rough: !step && high - low > 0.001,
    tone: !moved ? '' : least > 0 ? 'worse' : 'better',
  };
}
