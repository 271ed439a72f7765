// Checks a dump's JSON and turns it into the model's form. Unknown keys are ignored.
import { measures, processMeasures, weights, wholeShare } from './measures.js';
import { keyPart, newPhase, splitSelf, sum } from './phase.js';

/** Says, in words for the user, why something is no dump. */
export class DumpError extends Error {}

const nonFinite = new Map([['+Inf', Infinity], ['-Inf', -Infinity], ['NaN', NaN]]);

/** @param {string} field @param {string} where @param {string} wanted @returns {never} */
export function damaged(field, where, wanted) {
  throw new DumpError(`It is damaged: "${field}" of ${where} should be ${wanted}.`);
}

/** @param {any} json @param {string} field @param {string} where @returns {number | undefined} */
export function optional(json, field, where) {
  const value = json[field] ?? undefined;
  if (value === undefined || (Number.isFinite(value) && value >= 0)) return value;
  return damaged(field, where, 'a number, zero or more');
}

/** @param {any} json @param {string} field @param {string} where */
export function required(json, field, where) {
  return optional(json, field, where) ?? damaged(field, where, 'present');
}

/** @param {any} json @param {string} field @param {string} where @returns {number} */
function real(json, field, where) {
  const value = json[field];
  return typeof value === 'number' ? value : nonFinite.get(value) ?? damaged(field, where, 'a number');
}

/** @param {any} json @param {string} field @param {string} where @param {string} [otherwise] @returns {string} */
export function text(json, field, where, otherwise) {
  const value = json[field] ?? otherwise;
  return typeof value === 'string' ? value : damaged(field, where, 'text');
}

/** @param {any} json @param {string} field @param {string} where @returns {any[]} */
export function list(json, field, where) {
  const value = json[field] ?? [];
  const good = Array.isArray(value) && value.every((item) => item && typeof item === 'object');
  return good ? value : damaged(field, where, 'a list of objects');
}

/** What a sum has beyond 64 bits, in an older dump. @param {any} json @param {string} key @param {string} where */
function excess(json, key, where) {
  const digits = json.excess?.[key];
  if (digits === undefined) return 0;
  return /^\d{1,40}$/.test(digits) ? Number(digits) : damaged('excess', where, 'whole numbers');
}

/** @param {any} json @param {string} key A path with dots. @param {string} where */
function summed(json, key, where) {
  const dot = key.indexOf('.');
  const value = optional(dot < 0 ? json : json[key.slice(0, dot)] ?? {}, key.slice(dot + 1), where);
  return value && value + excess(json, key, where);
}

/** @param {any} phase @param {string} where @returns {Duration | undefined} */
function readDuration(phase, where) {
  const json = phase.duration;
  const count = json ? required(json, 'count', where) + excess(phase, 'duration.count', where) : 0;
  if (!count) return undefined;
  const buckets = list(json, 'buckets', where)
    .map((bucket) => ({ le: required(bucket, 'le_ns', where), count: required(bucket, 'count', where) }));
  if (buckets.some((bucket, i) => !Number.isInteger(bucket.le) || (i && bucket.le <= buckets[i - 1].le))) {
    damaged('le_ns', where, 'whole numbers that rise');
  }
  return {
    count, sum: required(json, 'sum_ns', where) + excess(phase, 'duration.sum_ns', where),
    max: optional(json, 'max_ns', where), buckets,
    p50: required(json, 'p50_ns', where), p90: required(json, 'p90_ns', where), p99: required(json, 'p99_ns', where),
  };
}

/**
 * @param {any} json
 * @param {TreeKind} kind
 * @param {string} where
 * @param {number} depth Zero for a wait or a heap, which stands above its functions.
 * @returns {Sampled}
 */
function readSampled(json, kind, where, depth) {
  if (depth > 200) throw new DumpError('It is damaged: its functions nest more than 200 deep.');
  const name = depth ? text(json, 'name', where) : text(json, 'kind', where, '');
  const [file, line] = [text(json, depth ? 'file' : 'on', where, ''), optional(json, 'line', where) ?? 0];
  const children = list(json, depth ? 'children' : 'functions', where)
    .map((child) => readSampled(child, kind, where, depth + 1));
  const id = `${line}\0${file}\0${name}`;
  const one = { id, name, file, line, cpu: 0, blocked: 0, allocated: 0, live: 0, growth: 0, children };
  for (const [field, key] of weights[kind]) {
    if (field === 'growth') one.growth = Number.isFinite(json[key]) ? json[key] : one.live;
    else one[field] = field === 'allocated' ? optional(json, key, where) ?? 0 : required(json, key, where);
  }
  return one;
}

/** @param {any} json @param {string} prefix Of the keys. @param {Phase} phase @param {string} where */
function readSamples(json, prefix, phase, where) {
  /** @param {TreeKind} kind @param {any[]} entries @param {string} noun */
  const read = (kind, entries, noun, depth = 0) => {
    if (entries.length) phase[kind] = entries.map((one) => readSampled(one, kind, `${noun} of ${where}`, depth));
  };
  read('functions', list(json, `${prefix}functions`, where), 'a function', 1);
  read('waits', list(json, `${prefix}waits`, where), 'a wait');
  if (json[`${prefix}heap`]) read('heap', [json[`${prefix}heap`]], 'the heap');
}

/**
 * @param {any} json
 * @param {Phase} parent
 * @param {number} depth
 * @param {boolean} split Whether waits were measured throughout. Older dumps give computing only as what they leave.
 */
function readPhase(json, parent, depth, split) {
  const phase = newPhase(text(json, 'name', `a phase under "${parent.name}"`), parent);
  const where = `phase "${phase.key.startsWith('@') ? phase.name : phase.key}"`;
  if (depth > 200) throw new DumpError('It is damaged: its phases nest more than 200 deep.');
  for (const { field, key, required } of measures) {
    phase[field] = summed(json, key, where) ?? (required ? damaged(key, where, 'present') : 0);
  }
  if (split && json.computing_ns === undefined) phase.computing = phase.self;
  phase.open = optional(json, 'open', where) ?? 0;
  phase.budget = optional(json, 'budget_ns', where) ?? 0;
  phase.overflow = json.overflow === true;
  phase.incomplete = json.incomplete === true;
  if (json.idle === true) phase.resting = true;
  phase.duration = readDuration(json, where);
  if (json.memory) {
    phase.peak = optional(json.memory, 'peak_bytes', where);
    phase.absolutePeak = optional(json.memory, 'absolute_peak_bytes', where);
    phase.peakDetail = text(json.memory, 'peak_detail', where, '');
    phase.freedElsewhere = json.memory.freed_elsewhere === true;
  }
  if (json.counters) {
    phase.counters = new Map(Object.keys(json.counters).map((name) => (
      [name, required(json.counters, name, where) + excess(json, `counters.${name}`, where)])));
  }
  if (json.functions || json.waits || json.heap) readSamples(json, '', phase, where);
  phase.children = list(json, 'children', where).map((child) => readPhase(child, phase, depth + 1, split));
  return splitSelf(phase);
}

/** An incident's call, as a phase that has it all as self time. @param {any} json @param {number} ns */
export const readCall = (json, ns) => (
  readPhase({ ...json, name: 'an incident', calls: 1, total_ns: ns, self_ns: ns }, newPhase(), 1, false));

/** @param {any} json @param {string} where */
function readTree(json, where) {
  const root = newPhase();
  const split = json.cpu_profiled_ns > 0 && json.cpu_profiled_ns >= json.elapsed_ns * wholeShare;
  root.children = list(json, 'phases', where).map((child) => readPhase(child, root, 1, split));
  root.total = sum(root.children, (child) => child.total);
  readSamples(json, 'outside_', root, where);
  return splitSelf(root);
}

/** @param {any} json @returns {Metric} */
function readMetric(json) {
  const name = text(json, 'name', 'a metric');
  const where = `metric "${name}"`;
  const type = text(json, 'type', where);
  const histogram = type === 'histogram';
  const series = list(json, 'series', where).map((one) => {
    /** @type {[string, string][]} */
    const labels = Object.keys(one.labels ?? {}).map((label) => [label, text(one.labels, label, where)]);
    return {
      key: labels.reduce((key, label) => `${key}/${keyPart(label[1])}`, keyPart(name)),
      labels,
      value: real(one, histogram ? 'count' : 'value', where),
      sum: histogram ? real(one, 'sum', where) : 0,
      buckets: list(one, 'buckets', where).map((b) => ({ le: real(b, 'le', where), count: real(b, 'count', where) })),
    };
  });
  return { name, type, help: text(json, 'help', where, ''), unit: text(json, 'unit', where, ''), series };
}

/** @param {any} json @returns {Thread} */
function readThread(json) {
  const where = 'a thread';
  const stack = list(json, 'stack', where).map((open) => ({
    name: text(open, 'name', where), open: required(open, 'open_ns', where), stalled: open.stalled === true,
    detail: text(open, 'detail', where, ''),
  }));
  const wait = json.wait ? {
    ...readSampled(json.wait, 'waits', 'the wait of a thread', 0),
    holder: optional(json.wait, 'holder', where) ?? 0, deadlocked: json.wait.deadlocked === true,
  } : undefined;
  return { id: required(json, 'id', where), name: text(json, 'name', where, ''), stack, wait };
}

/** @param {any} json @returns {AbruptEnd} */
function readAbruptEnd(json) {
  const [where, process] = ['an abrupt end', json.process ?? {}];
  return {
    name: text(process, 'label', where, '') || text(process, 'name', where, ''),
    pid: optional(process, 'pid', where) ?? 0, signal: optional(process, 'signal', where),
    lastUnixMs: required(json, 'last_recorded_unix_ms', where), threads: list(json, 'threads', where).map(readThread),
  };
}

/** @param {any} json */
function readSlowest(json) {
  const name = text(json, 'name', 'a capture');
  const where = `a run of "${name}"`;
  const [runs, recent] = ['runs', 'recent'].map((field) => {
    const keys = new Set();
    return list(json, field, where).map((run) => {
      const [duration, endedUnixMs, thread] = ['duration_ns', 'ended_unix_ms', 'thread']
        .map((number) => required(run, number, where));
      let key = `${keyPart(name)}/${endedUnixMs}-${thread}-${duration}`;
      while (keys.has(key)) key += '+';
      keys.add(key);
      const path = Array.isArray(run.path) ? run.path.map(String) : [name];
      return {
        key, detail: text(run, 'detail', where, ''), duration, endedUnixMs, thread, path, root: readTree(run, where),
        start: optional(run, 'start_ns', where), omitted: optional(run, 'omitted_calls', where) ?? 0,
      };
    });
  });
  return { name, runs, recent };
}

/** @param {any} json @returns {ProcessList | undefined} */
function readProcesses(json) {
  const where = 'the processes';
  return !json ? undefined : {
    count: required(json, 'count', where), total: required(json, 'total_ns', where),
    longest: list(json, 'longest', where).map((one) => ({
      name: text(one, 'name', where), pid: optional(one, 'pid', where) ?? 0, cpu: optional(one, 'cpu_ns', where),
      elapsed: required(one, 'elapsed_ns', where), total: required(one, 'total_ns', where),
      hottest: list(one, 'hottest', where)
        .map((hot) => ({ name: text(hot, 'name', where), self: required(hot, 'self_ns', where) })),
    })),
  };
}

/**
 * @param {string} source JSON.
 * @returns {Dump}
 * @throws {DumpError | SyntaxError}
 */
export function readDump(source) {
  const json = JSON.parse(source);
  const where = 'the dump';
  if (json?.format !== 'observatory') {
    throw new DumpError('It is JSON, but not an Observatory dump: it lacks "format": "observatory".');
  }
  const version = required(json, 'version', where);
  if (version > 1) {
    throw new DumpError(`It is a version ${version} dump, from a newer Observatory. This page reads version 1.`);
  }
  if (!json.phases) damaged('phases', where, 'present');
  const process = json.process ?? {};
  const [signal, status] = ['signal', 'exit_status'].map((field) => optional(process, field, 'the process'));
  const abruptEnds = list(json, 'abrupt_ends', where).map(readAbruptEnd);
  return {
    ...Object.fromEntries(processMeasures.map(({ field, key }) => [field, summed(json, key, where)])),
    name: text(process, 'name', 'the process', ''),
    pid: optional(process, 'pid', 'the process') ?? 0,
    host: text(process, 'host', 'the process', ''),
    label: text(process, 'label', 'the process', ''),
    failure: signal ? `killed by signal ${signal}` : status ? `exit status ${status}` : '',
    startedUnixMs: optional(process, 'started_unix_ms', 'the process') ?? 0,
    takenUnixMs: optional(json, 'taken_unix_ms', where) ?? 0,
    clock: text(json, 'clock', where, ''),
    elapsed: required(json, 'elapsed_ns', where),
    wall: optional(json, 'wall_ns', where) || json.elapsed_ns,
    heapMissed: optional(json, 'heap_missed_ns', where) ?? 0,
    resets: optional(json, 'resets', where) ?? 0,
    instances: optional(json, 'instances', where) ?? 0,
    phaseCost: optional(json, 'phase_cost_ns', where) ?? 0,
    root: readTree(json, where),
    metrics: list(json, 'metrics', where).map(readMetric),
    threads: list(json, 'threads', where).map(readThread),
    abruptEnds, abruptCount: abruptEnds.length + (optional(json, 'omitted_abrupt_ends', where) ?? 0),
    slowest: list(json, 'slowest', where).map(readSlowest),
    problems: list(json, 'problems', where).map((problem) => ({
      kind: text(problem, 'kind', 'a problem'),
      count: required(problem, 'count', 'a problem'),
      message: text(problem, 'message', 'a problem'),
    })),
    sources: list(json, 'sources', where).map((source) => ({
      name: text(source, 'name', 'a source'),
      state: text(source, 'state', 'a source'),
      error: text(source, 'error', 'a source', ''),
      live: source.live === true,
      unwatched: optional(source, 'unwatched_ns', 'a source') ?? 0,
      processes: readProcesses(source.processes),
    })),
    processes: readProcesses(json.processes),
    trace: json.trace ?? undefined,
    holds: text(json, 'holds', where, ''),
    text: source,
  };
}
