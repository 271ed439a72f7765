// What passes between the page and the engine: a View goes in, a Frame comes out.

/** All that the URL holds. */
interface View {
  tab: string;
  mode: string;
  window: string;
  /** The mark, or the ends of a dragged interval, as the process's start time plus the milliseconds since. */
  mark: number;
  from: number;
  to: number;
  thread: string;
  search: string;
  focus: string;
  select: string;
  /** A column's id, with "-" before it for a falling order. */
  sort: string;
  /** "open" or "closed" after expanding or collapsing everything. */
  all: string;
  hidden: boolean;
  recent: boolean;
  paused: boolean;
  /** Rows that the user opened or closed, by "<table's scope>:<key>". */
  folds: Map<string, boolean>;
}

interface Viewport {
  first: number;
  last: number;
  /** The row under the pointer, or -1. */
  hold: number;
}

/** A class of style/palette.css. */
type Colour = string;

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
  spark?: Plot;
  stack?: { name: string; time: string; stalled: boolean; colour: Colour }[];
}

/** Points with both coordinates from 0 to 1, and their words. */
interface Plot {
  points: [number, number][];
  tips: string[];
  range: string;
  start: string;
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

interface Label {
  name: string;
  colour?: Colour;
  running?: number;
  match?: boolean;
  group?: boolean;
  tags?: Tag[];
}

interface Keyed {
  key: string;
  name: string;
  idle?: boolean;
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

interface Table {
  title: string;
  scope: string;
  sort: string;
  headings: (Heading & { sortable: boolean })[];
  count: number;
  /** Those in and near the viewport. */
  rows: Row[];
  selected?: Place;
}

interface Link {
  name: string;
  colour?: Colour;
  text: string;
  share: number;
  select?: string;
}

interface Section {
  title: string;
  facts?: [string, string][];
  links?: Link[];
  bars?: { height: number; tip: string; late?: boolean }[];
  ends?: [string, string];
  plot?: Plot;
  table?: { headings: Heading[]; rows: (Label & { level: number; cells: Cell[] })[] };
  /** Shown when the section has nothing else. */
  empty?: string;
}

interface Details {
  title: string;
  subtitle: string;
  colour?: Colour;
  notes: string[];
  sections: Section[];
  action?: { label: string; change: Partial<View> };
  /** A selected phase's keys in the top-down tree, and in the trees by name. */
  keys?: { path: string; name: string };
}

interface Block {
  key: string;
  select: string;
  name: string;
  colour: Colour;
  depth: number;
  left: number;
  width: number;
  text: string;
  tip: string;
  selected: boolean;
  dim: boolean;
}

interface Empty {
  title: string;
  text: string;
  code?: string;
}

/** One tab's content. */
interface Content<T extends Keyed> {
  outline: Outline<T>;
  empty: Empty;
  details?: Details;
  icicle?: Block[];
}

interface Chart {
  /** The ends of the axis and of each step, in the units of View.from. */
  start: number;
  end: number;
  edges: number[];
  /** Add it to one of those for the time of day. */
  skew: number;
  top: number;
  /** Busy threads in each step. The last band, without a colour, is the rest. */
  bands: { name: string; colour?: Colour; values: number[] }[];
  window?: [number, number];
  /** Goes before each figure: marks estimates. */
  mark: string;
}

interface Notice {
  id: string;
  tone: string;
  title: string;
  text: string;
}

interface Frame {
  status: 'connecting' | 'live' | 'disconnected' | 'file';
  /** A refresh would bring what this view lacks. */
  stale?: boolean;
  notices: Notice[];
  file?: string;
  baseline?: string;
  process?: { name: string; pid: number };
  problems: Problem[];
  threads: { id: number; name: string }[];
  stalled?: number;
  summary: string[];
  footnotes: { text: string; title: string }[];
  chart?: Chart;
  table?: Table;
  empty?: Empty;
  details?: Details;
  icicle?: Block[];
}

/** What "Save as HTML" puts in the file. */
interface Saved {
  name: string;
  caption: string;
  dump: string;
  later: string;
  earlier: string;
  baseline?: { name: string; later: string; earlier: string };
  past?: Past;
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
