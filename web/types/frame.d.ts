// What passes between the page and the engine: a View goes in, a Frame comes out.

/** All that a step of the browser's history holds. */
interface View {
  tab: string;
  mode: string;
  /** "wall" or "cpu". */
  time: string;
  window: string;
  /** The mark, or the ends of a dragged interval, as the process's start time plus the milliseconds since. */
  mark: number;
  from: number;
  to: number;
  thread: string;
  /** An index in Frame.sources, or empty for all. */
  source: string;
  /** In the trace: the span in sight, as "START-END", and the one that lanes are ordered for, with "-THREAD". */
  zoom: string;
  around: string;
  search: string;
  focus: string;
  select: string;
  /** A column's id, with "-" before it for a falling order. */
  sort: string;
  /** "open" or "closed" after expanding or collapsing everything. */
  all: string;
  hidden: boolean;
  recent: boolean;
  /** Bottom-up and Flat list functions instead of phases. */
  functions: boolean;
  paused: boolean;
  /** Rows that the user opened or closed, by foldId(). */
  folds: Map<string, boolean>;
  /** The paths that start open, after a hash of what they were chosen for. */
  hot: string;
  /** Of the name column, or zero to fit the names. */
  width: number;
  /** The heights of those two, or zero for the usual ones. */
  chart: number;
  icicle: number;
  /** Keys of the panes that are folded, and of the columns that are not shown. */
  folded: string;
  without: string;
  /** The engine's ids of the opened dump and of the baseline, or zero. Not in the URL. */
  file: number;
  baseline: number;
}

interface Viewport {
  first: number;
  last: number;
  /** The pointer is on a row. */
  hold: boolean;
}

/** A class of style/palette.css. */
type Colour = string;

interface Named {
  name: string;
  /** For where the name does not fit. */
  short?: string;
  colour?: Colour;
}

interface Action {
  label: string;
  change: Partial<View>;
}

interface Crumb extends Named {
  note?: string;
  change: Partial<View>;
}

interface Tag {
  text: string;
  tone: string;
  title?: string;
}

interface Cell {
  text: string;
  title?: string;
  tone?: string;
  /** Fractions of the cell's width: the whole bar, and its solid part. */
  bar?: [number, number];
  /** Drawn over the bar, from its start. */
  parts?: { name: string; share: number }[];
  spark?: Plot;
  /** Each says how many phases are left out before it. */
  stack?: (Named & { time: string; stalled: boolean; skipped: number })[];
}

/** Points with both coordinates from 0 to 1, and words for places on the axis. */
interface Plot {
  lines: (Named & { points: [number, number][] })[];
  tips: [number, string][];
  range: string;
  start: string;
  /** A level that is drawn across it. */
  limit?: Limit;
  /** A click opens the highest of these that is near. */
  peaks?: { x: number; value: number; change: Partial<View> }[];
}

interface Limit {
  height: number;
  text: string;
}

interface Heading {
  id: string;
  label: string;
  hint?: string;
  width: number;
  /** "time" and "bytes" line their digits up before the unit; "text" is set left and takes spare room. */
  kind?: string;
}

interface Column<T> extends Heading {
  /** What to sort by. Without it the column does not sort. */
  value?(node: T): number | undefined;
  cell(node: T): Cell;
}

interface Label extends Named {
  running?: number;
  match?: boolean;
  group?: boolean;
  /** It is inside a phase's self time. */
  inside?: boolean;
  tags?: Tag[];
}

interface Keyed {
  key: string;
  name: string;
  idle?: boolean;
  /** It comes first in any order. */
  urgent?: boolean;
  /** A row that has one is left alone by "Expand all". */
  owner?: Phase;
}

/** Describes a tree of rows, of which only the open parts are ever visited. */
interface Outline<T extends Keyed> {
  title: string;
  noun: string;
  scope: string;
  sort: string;
  columns: Column<T>[];
  roots: T[];
  children(node: T): T[];
  expandable?(node: T): boolean;
  /** Present during a search. */
  matches?(node: T): boolean;
  startsOpen(node: T): boolean;
  label(node: T): Label;
}

interface Place {
  key: string;
  index: number;
  parent: number;
  level: number;
  position: number;
  siblings: number;
  /** Absent for a leaf. */
  expanded?: boolean;
}

interface Row extends Place, Label {
  cells: Cell[];
}

/** Of a search: which one is selected, or -1, and the keys of its neighbours. */
interface Matches {
  count: number;
  at: number;
  next: string;
  previous: string;
}

interface Table {
  title: string;
  scope: string;
  sort: string;
  headings: (Heading & { sortable: boolean })[];
  /** Every column but the names, shown or not. */
  choices: { id: string; label: string }[];
  count: number;
  /** The deepest level, and the most letters in a short name. */
  levels: number;
  longest: number;
  /** The view's folds that have an effect, and those that would bring the selected row into the table. */
  folds: string[];
  closedAbove: string[];
  matches?: Matches;
  /** Rows are held under the pointer, in an order that is no longer the column's. */
  unsorted?: boolean;
  /** Those in and near the viewport. */
  rows: Row[];
  selected?: Place;
}

interface Link extends Named {
  text: string;
  title?: string;
  tone?: string;
  share: number;
  /** A function's file and line. */
  place?: { text: string; title: string };
  select?: string;
  change?: Partial<View>;
}

interface Section {
  title: string;
  /** The frame's lanes are drawn here. */
  waterfall?: boolean;
  /** Beside the title. "refresh" fetches its trace again. */
  action?: Action | 'refresh';
  facts?: ([string, string] | [string, string, Partial<View> | undefined])[];
  links?: Link[];
  bars?: { height: number; tip: string; late?: boolean; change?: Partial<View> }[];
  /** The top of the bars' scale, and a level across them. */
  scale?: string;
  limit?: Limit;
  ends?: [string, string];
  plot?: Plot;
  table?: { headings: Heading[]; rows: (Label & { level: number; cells: Cell[] })[] };
  footnote?: string;
  /** Shown when the section has nothing else. */
  empty?: string;
}

interface Details extends Named {
  subtitle: string;
  crumbs?: Crumb[];
  notes: string[];
  sections: Section[];
  action?: Action;
  /** A selected phase's keys in the top-down tree, and in the trees by name. */
  keys?: { path: string; name: string; isFunction?: boolean };
}

interface Block extends Named {
  focus: string;
  select: string;
  depth: number;
  left: number;
  width: number;
  text: string;
  tip: string;
  selected: boolean;
  dim: boolean;
  inside?: boolean;
}

interface Empty {
  title: string;
  text: string;
  code?: string;
}

/** What to draw of a trace, whose calls the page fetches once for each `id`. */
interface Lanes extends Span {
  id: number;
  /** Indices in Trace.lanes, from the top. */
  order: number[];
  /** By path. */
  names: Named[];
  /** The span that is marked across all lanes, and the selected call. */
  marked?: Span;
  selected?: Slice;
  matches?: Matches;
  incidents: Action[];
  droppedOverruns?: number;
  /** What the view should be, now that the call it asked for is found. */
  found?: Partial<View>;
  /** The time of day at which the trace ends. */
  taken?: string;
  notes: string[];
}

/** What the canvas of lanes shows. */
interface Picture {
  trace: Trace;
  lanes: Lanes;
  span: Span;
  search?: (text: string) => boolean;
  rows: { lane: Lane; calls?: CallRow }[];
  rowOf(call: { lane: number; depth: number }): number;
  outlined: (Slice | undefined)[];
  originMs: number;
}

/** One tab's content. */
interface Content<T extends Keyed> extends Pick<Frame, 'icicle' | 'crumbs' | 'changes' | 'hot' | 'lanes' | 'profiling'> {
  /** Stands above the table. */
  note?: string;
  outline?: Outline<T>;
  /** The selected run of a capture. */
  run?: Run;
  empty: Empty;
  /** Of the selection, whose row is given if the table has it. */
  details(row?: T, traced?: Traced): Details | undefined;
  /** Asks the scene for the samples of every row's charts. */
  chartAll?(): void;
}

interface Chart {
  /** The ends of the axis and of each step, in the units of View.from. */
  start: number;
  end: number;
  edges: number[];
  /** Add it to one of those for the time of day. */
  skew: number;
  top: number;
  /** Whether the bands are of computing alone, and the computing threads of each step in which they were counted. */
  cpu: boolean;
  busy: (number | undefined)[];
  /** Threads in each step. The last band, without a colour, is the rest. */
  bands: (Named & { values: number[] })[];
  /** The stretches of which the bands know nothing. */
  gaps: [number, number][];
  window?: [number, number];
  /** Goes before each figure: marks estimates. */
  mark: string;
}

interface Notice {
  id: string;
  tone: string;
  title: string;
  text: string;
  action?: Action;
}

interface Frame {
  status: 'connecting' | 'live' | 'pausing' | 'paused' | 'disconnected' | 'file';
  receivedUnixMs?: number;
  /** A refresh would bring what this view lacks. */
  stale?: boolean;
  notices: Notice[];
  holds?: string;
  process?: Pick<Dump, 'name' | 'pid' | 'host' | 'label' | 'failure' | 'startedUnixMs'>;
  sources?: SourceState[];
  problems: Problem[];
  threads: { id: number; name: string }[];
  stalled?: number;
  /** The tabs that only some dumps have. */
  moreTabs?: string[];
  note?: string;
  summary?: { caption: string; load?: string; hottest?: Named & { share: string } };
  crumbs?: Crumb[];
  changes?: Link[];
  /** Whether time is split into its parts, and what there is to say about that. */
  profiling?: { measured: boolean; note: string; functions: boolean };
  /** The Profile button, where there is one. It is no part of the View, so that no link can press it. */
  profile?: 'on' | 'off';
  /** What View.hot should be. */
  hot?: string;
  footnotes: { text: string; title: string }[];
  chart?: Chart;
  table?: Table;
  lanes?: Lanes;
  empty?: Empty;
  details?: Details;
  icicle?: Block[];
}

/** A scene with its dumps as JSON. `dump` is empty if it is `later`. */
interface SavedScene extends Partial<Pick<Scene, 'caption' | 'holds' | 'thread' | 'past'>> {
  dump: string;
  later: string;
  earlier?: string;
}

/** What "Save as HTML" puts in the file. */
interface Saved {
  name: string;
  scene: SavedScene;
  baseline?: { name: string; scene: SavedScene };
  /** By trendId(). */
  trends: Record<string, Sample[]>;
  /** Of the selected phase, by its paths' ids. */
  durations?: Record<string, DurationStep[] | undefined>;
  /** What each of the other tabs had. */
  tabs: Record<string, Partial<View>>;
  hash?: string;
}

type Page = import('../src/page.js').Page;
type Engine = import('../src/engine/engine.js').Engine;

/** Calls a method of the engine, wherever it runs. */
type Call = <K extends keyof Engine>(method: K, ...args: Parameters<Engine[K]>) =>
  Promise<Awaited<ReturnType<Engine[K]>>>;

interface VNode {
  tag: string;
  props: Record<string, any>;
  children: Child[];
}

type Child = VNode | string | false | undefined;
