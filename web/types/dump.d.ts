// A dump as the model holds it. Times are in nanoseconds unless a name says otherwise.

/** A field of the table in model/measures.js. */
type Measure = 'calls' | 'total' | 'self' | 'wait' | 'overBudget' | 'overhead' | 'allocated' | 'freed'
  | 'computing' | 'blocked' | 'preempted' | 'unmeasured'
  | 'totalComputing' | 'totalBlocked' | 'totalPreempted' | 'totalUnmeasured' | 'busyTotal' | 'busySelf';
type ProcessMeasure = 'outside' | 'overhead' | 'cpu' | 'cpuProfiled' | 'functionsProfiled' | 'waitsProfiled'
  | 'heapProfiled' | 'unmarkedCpu';
type Weight = 'cpu' | 'blocked' | 'allocated' | 'live' | 'growth';
type TreeKind = 'functions' | 'waits' | 'heap';

/** A sampled function under one caller. Its weights include the children's. */
interface Sampled extends Record<Weight, number> {
  /** Its line, file and name. */
  id: string;
  name: string;
  file: string;
  line: number;
  children: Sampled[];
}

/** One path of the phase tree, or several merged into a row. */
interface Phase extends Record<Measure, number> {
  name: string;
  /** The names from the root, escaped and joined by "/", with a hash for the start of a long one. */
  key: string;
  parent?: Phase;
  children: Phase[];
  open: number;
  budget: number;
  overflow: boolean;
  /** It lost time to the top-level (overflow). */
  incomplete: boolean;
  /** It waits for work, which a dump calls idle. `busySelf` and `busyTotal` leave such self time out. */
  resting?: boolean;
  /** Nothing happened here or below in the window. */
  idle: boolean;
  duration?: Duration;
  peak?: number;
  absolutePeak?: number;
  peakDetail?: string;
  /** A peak is absent because other threads free this memory. */
  freedElsewhere?: boolean;
  counters?: Map<string, number>;
  /** Those of its self time; a root's are those outside every phase. Never empty. */
  functions?: Sampled[];
  /** In the same form. Above the functions is each wait, with its kind as `name` and `on` as `file`, or the whole heap. */
  waits?: Sampled[];
  heap?: Sampled[];
  /** In a row that self time opens into: the phase, and in all but the first such row the function. */
  owner?: Phase;
  sampled?: Sampled;
  /** In a row of Bottom-up under a function: the function or phase that it stands for. */
  caller?: Phase;
  /** The same row of the baseline. */
  before?: Phase;
  /** Only the baseline has this path. */
  gone?: boolean;
  /** A hidden phase on the way to a visible one, and the name that it does not show. */
  masked?: boolean;
  hiddenName?: string;
  /** In a merged row: the paths it sums, and where each one's chain of callers has got to. */
  sources?: Source[];
}

interface Source {
  phase: Phase;
  reached: Phase;
}

interface Bucket {
  le: number;
  count: number;
}

interface Duration {
  count: number;
  sum: number;
  max?: number;
  p50: number;
  p90: number;
  p99: number;
  buckets: Bucket[];
}

interface Metric {
  name: string;
  type: string;
  help: string;
  unit: string;
  series: Series[];
}

interface Series {
  key: string;
  labels: [string, string][];
  /** A histogram's is its number of observations. */
  value: number;
  sum: number;
  buckets: Bucket[];
}

interface OpenPhase {
  name: string;
  open: number;
  stalled: boolean;
  detail: string;
}

interface Thread {
  id: number;
  name: string;
  stack: OpenPhase[];
  /** What it is blocked on now, and the thread that holds that lock, or zero. */
  wait?: Sampled & { holder: number; deadlocked: boolean };
}

/** The last moment of a process, from its black box. */
interface AbruptEnd {
  name: string;
  pid: number;
  signal?: number;
  lastUnixMs: number;
  threads: Thread[];
}

interface Run {
  key: string;
  detail: string;
  duration: number;
  endedUnixMs: number;
  /** On the trace's timeline. Absent under a clock that has no trace. */
  start?: number;
  /** How many of its calls, the shortest, the trace does not have. */
  omitted: number;
  thread: number;
  path: string[];
  root: Phase;
}

interface Problem {
  kind: string;
  count: number;
  message: string;
}

interface SourceState {
  name: string;
  state: string;
  error: string;
  /** It is a running program, not a file or a query. */
  live: boolean;
  /** For how long it ran while it could not be asked. No window has what it did then. */
  unwatched: number;
  processes?: ProcessList;
}

interface Dump {
  name: string;
  pid: number;
  host: string;
  label: string;
  /** How the command of `observatory run` ended, if it failed. */
  failure: string;
  startedUnixMs: number;
  takenUnixMs: number;
  clock: string;
  /** A merge adds up its processes' times, while `wall` is from the first start to the last end. */
  elapsed: number;
  wall: number;
  resets: number;
  /** Of a fleet, which has only the sums of phases over a span. */
  instances: number;
  phaseCost: number;
  /** The recording threads' time outside every phase, the cost of recording, and the process's CPU time. */
  outside?: number;
  overhead?: number;
  cpu?: number;
  /** The part of `cpu` in threads that mark no phase. */
  unmarkedCpu?: number;
  /** For how much of `elapsed` each switch of set_profiling() was on. */
  cpuProfiled?: number;
  functionsProfiled?: number;
  waitsProfiled?: number;
  heapProfiled?: number;
  /** For how much of the process's life the heap was not sampled. */
  heapMissed: number;
  root: Phase;
  metrics: Metric[];
  threads: Thread[];
  abruptEnds: AbruptEnd[];
  /** With those that are not listed. */
  abruptCount: number;
  slowest: { name: string; runs: Run[]; recent: Run[] }[];
  problems: Problem[];
  /** What `observatory view` has summed. */
  sources: SourceState[];
  /** In a page that the command wrote. */
  processes?: ProcessList;
  /** Its JSON, which only readTrace() looks into. */
  trace?: object;
  /** In a dump that the page wrote: its window and threads, in words. */
  holds: string;
  /** The JSON it was read from. Empty for a difference. */
  text: string;
}

/** One step of the server's history. Times are milliseconds since the process started. */
interface Step {
  from_ms: number;
  to_ms: number;
  total_ns: number;
  self_ns: [string, number][];
  /** Only if time was split in this step. */
  total_computing_ns?: number;
  computing_ns?: [string, number][];
}

/** The body of /stats/internal/timeline. */
interface Past {
  scope: 'all' | 'none';
  max_bytes: number;
  origin_unix_ms: number;
  first_ms: number;
  last_ms: number;
  /** The most samples that one step holds: above 1, the cap has made history coarser. */
  coarsest: number;
  shortened: boolean;
  steps: Step[];
}

/** Milliseconds since the process started, and a value then. */
type Sample = [number, number];

/** Names a value whose course the server's history keeps, with what it is now. */
interface Tracked {
  parts: string[];
  /** Of a histogram, from zero. */
  bucket?: number;
  value: number;
}

/** The calls of some paths that finished in one step of the history, as bounds and counts. */
interface DurationStep {
  from_ms: number;
  to_ms: number;
  buckets: [number, number][];
}

/** One of the processes that a dump sums. */
interface Process {
  /** Its label, if it has one. */
  name: string;
  pid: number;
  elapsed: number;
  total: number;
  cpu?: number;
  /** Its names with the most self time. */
  hottest: { name: string; self: number }[];
}

/** The processes with the most time in phases, and the number and time of all. */
interface ProcessList {
  count: number;
  total: number;
  longest: Process[];
}

/** What a frame is made from. */
interface Scene {
  /** The latest dump. */
  dump: Dump;
  /** What the chosen window covers, and the dumps at its ends. */
  shown: Dump;
  later: Dump;
  earlier?: Dump;
  /** The dump before the latest, for the rates now. */
  previous?: Pick<Dump, 'elapsed' | 'metrics'>;
  baseline?: Dump;
  past?: Past;
  live: boolean;
  /** The id of the one thread on show. */
  thread?: string;
  /** Say what `shown` covers: its time, and that with its threads. */
  caption: string;
  holds: string;
  /** Changes when `shown` is of another window or thread, which is later than the view asks for it. */
  subject?: string;
  /** A title and a text, if this is not what the view asked for. */
  notice?: [string, string];
  samples(tracked: Tracked, long: boolean): Sample[];
  /** Of the paths with these ids. Absent until they are fetched, and where there is no history. */
  durations?(ids: string[]): DurationStep[] | undefined;
  /** A trace that has at least a name's calls of the last seconds. */
  recent?(name: string, seconds: number): Pick<Traced, 'tab' | 'why'> | undefined;
}

/** A stretch of the trace's timeline, in nanoseconds since the process started. */
interface Span {
  start: number;
  end: number;
}

/** One call of the trace. */
interface CallPlace {
  start: number;
  /** Indices in Trace.paths, Trace.lanes and Lane.rows. */
  path: number;
  lane: number;
  depth: number;
}

interface Slice extends Span, CallPlace {
  open?: boolean;
  detail?: string;
  /** Where its work came from. The trace may have no call there. */
  from?: { thread: number; at: number; source?: Span & CallPlace };
}

interface Lane {
  thread: number;
  pid: number;
  name: string;
  /** The calls, on any lane, whose work came from this one, by the start of their source. */
  followers: Slice[];
  /** By depth. */
  rows: CallRow[];
}

/** A lane's calls at one depth, in order of time. As objects, a million would take the page seconds to receive. */
interface CallRow {
  lane: number;
  depth: number;
  starts: Float64Array;
  ends: Float64Array;
  paths: Uint32Array;
  /** By index, the calls that have more than those. */
  annotated: Map<number, Slice>;
}

/** It has every call of `least` or more. */
interface Coverage extends Span {
  least: number;
}

interface Incident extends Span {
  path: number;
  thread: number;
  pid: number;
  budget: number;
  detail: string;
  since: number;
  /** How many overlapping calls passed their budget. The other fields are of the worst. */
  overruns: number;
  /** Its split, functions and waits. */
  phase: Phase;
}

/** It starts with its first call. */
interface Trace extends Span {
  paths: { name: string; parent?: number }[];
  lanes: Lane[];
  /** Stretches with no gap between them. `least` is infinite where any call may be missing. */
  coverage: Coverage[];
  incidents: Incident[];
  /** Calls over budget that are in no incident. */
  droppedOverruns: number;
  offReason: string;
}

/** An opened dump, or a baseline. */
interface Kept {
  name: string;
  scene: Scene;
  traced?: Traced;
}

/** A dump with its trace read, or why there is none. */
interface Traced {
  dump: Dump;
  tab?: import('../src/model/trace/tab.js').TraceTab;
  why?: string;
}

type Tree = ReturnType<typeof import('../src/model/tree.js').phaseTree>;
