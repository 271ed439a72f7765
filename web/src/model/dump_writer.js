// Writes what is on show as a dump, whose key "holds" says what that is.
import { measures, processMeasures, weights } from './measures.js';
import { flatten } from './phase.js';

/** @param {any} json @param {string} key A path with dots. @param {number | undefined} value */
function setSum(json, key, value) {
  const [first, second] = key.split(/\.(.*)/s);
  (second === undefined ? json : json[first] ??= {})[second ?? first] = value;
}

/** @param {Sampled} one @param {[Weight, string][]} known */
const weightsJson = (one, known) => Object.fromEntries(known.map(([field, key]) => [key, one[field]]));

/** @param {[Weight, string][]} known @param {Sampled[]} [functions] @returns {object[] | undefined} */
function functionsJson(known, functions) {
  return functions?.map((one) => {
    const { name, file, line, children } = one;
    return { name, file, line, ...weightsJson(one, known), children: functionsJson(known, children) };
  });
}

/** @param {Phase} phase @param {Dump} shown @param {string} prefix Of the keys. */
function samplesJson({ functions, waits, heap }, shown, prefix = '') {
  /** @param {Sampled} one @param {[Weight, string][]} known */
  const top = (one, known) => ({ ...weightsJson(one, known), functions: functionsJson(known, one.children) });
  return {
    [`${prefix}functions`]: functionsJson(weights.functions, functions),
    [`${prefix}waits`]: waits?.map((wait) => ({ kind: wait.name, on: wait.file, ...top(wait, weights.waits) })),
    [`${prefix}heap`]: heap
      && top(heap[0], weights.heap.filter(([field]) => field !== 'allocated' || shown.heapProfiled)),
  };
}

/** @param {Phase[]} phases @param {Dump} shown @returns {object[]} */
function phasesJson(phases, shown) {
  return phases.filter((phase) => !phase.idle || flatten([phase]).some(({ heap }) => heap)).map((phase) => {
    const { name, open, duration: d } = phase;
    const json = {
      name, open, budget_ns: phase.budget || undefined,
      overflow: phase.overflow || undefined, incomplete: phase.incomplete || undefined, idle: phase.resting,
      duration: d && {
        count: d.count, max_ns: d.max, p50_ns: d.p50, p90_ns: d.p90, p99_ns: d.p99,
        buckets: d.buckets.map(({ le, count }) => ({ le_ns: le, count })),
      },
      memory: !phase.allocated && !phase.freed ? undefined : {
        allocated_bytes: 0, peak_bytes: phase.peak, absolute_peak_bytes: phase.absolutePeak,
        peak_detail: phase.peakDetail, freed_elsewhere: phase.freedElsewhere || undefined,
      },
      computing_ns: shown.cpuProfiled ? phase.computing : undefined,
      ...samplesJson(phase, shown), children: phasesJson(phase.children, shown),
    };
    for (const { field, key, required } of measures) if (required || phase[field]) setSum(json, key, phase[field]);
    if (d) setSum(json, 'duration.sum_ns', d.sum);
    for (const [counter, value] of phase.counters ?? []) setSum(json, `counters.${counter}`, value);
    return json;
  });
}

/** @param {Metric} metric */
function metricJson({ series, ...metric }) {
  return {
    ...metric,
    series: series.map(({ labels, value, sum, buckets }) => ({
      labels: Object.fromEntries(labels),
      ...(metric.type === 'histogram' ? { count: value, sum, buckets } : { value }),
    })),
  };
}

/** Keeps the calls and incidents that overlap the time from `from` on. @param {any} trace @param {number} from */
function cutTrace(trace, from) {
  /** @param {any[]} [all] */
  const since = (all = []) => all.filter((c) => c.open || c.start_ns >= from || c.start_ns + c.duration_ns > from);
  trace.start_ns = Math.max(trace.start_ns, Math.min(from, trace.end_ns));
  trace.lanes = trace.lanes?.filter((/** @type {any} */ lane) => (lane.calls = since(lane.calls)).length);
  trace.incidents = since(trace.incidents);
}

/** A dump's text with another's trace. @param {Dump} dump @param {Dump} [traced] */
export function withTrace({ text, trace }, traced) {
  return trace || !traced?.trace ? text : `${text.trim().slice(0, -1)},"trace":${JSON.stringify(traced.trace)}}`;
}

/** @param {Pick<Scene, 'shown' | 'later' | 'earlier' | 'holds'>} scene */
export function writeDump({ shown, later, earlier, holds }) {
  // Outside a window the text stays as it came, since a double does not hold every integer.
  if (!earlier) return later.holds ? later.text : `{"holds":${JSON.stringify(holds)},${later.text.trim().slice(1)}`;
  const json = {
    holds, ...JSON.parse(later.text), excess: undefined, elapsed_ns: shown.elapsed,
    phases: phasesJson(shown.root.children, shown), metrics: shown.metrics.map(metricJson),
    ...samplesJson(shown.root, shown, 'outside_'),
  };
  for (const { field, key } of processMeasures) setSum(json, key, shown[field]);
  /** @param {any[]} runs */
  const inWindow = (runs) => runs.filter((run) => run.ended_unix_ms >= earlier.takenUnixMs);
  for (const list of json.slowest ?? []) [list.runs, list.recent] = [list.runs, list.recent].map(inWindow);
  if (json.trace) cutTrace(json.trace, earlier.elapsed);
  return JSON.stringify(json, (_, value) => (
    typeof value !== 'number' || Number.isFinite(value) ? value : value > 0 ? '+Inf' : value < 0 ? '-Inf' : 'NaN'));
}
