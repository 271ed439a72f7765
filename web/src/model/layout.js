// Lays an outline out as sorted rows, and keeps their order while the pointer is on them.
import { shortName } from './names.js';
import { namesOf } from './phase.js';
import { foldId } from './view.js';

const collator = new Intl.Collator('en', { numeric: true });

/**
 * Absent values come last either way.
 * @template {Keyed} T
 * @param {Outline<T>} outline
 * @param {string} sort
 * @returns {((a: T, b: T) => number) | undefined}
 */
function comparison(outline, sort) {
  const [id, sign] = sort.startsWith('-') ? [sort.slice(1), -1] : [sort, 1];
  if (id === 'name') return (a, b) => sign * collator.compare(a.name, b.name);
  const value = outline.columns.find((column) => column.id === id)?.value;
  if (!value) return undefined;
  /** @param {T} node */
  const rank = (node) => {
    const number = value(node) ?? NaN;
    return Number.isNaN(number) ? Infinity : sign * number;
  };
  return (a, b) => rank(a) - rank(b) || 0;
}

/**
 * The rows that are or could be opened, each before its children, with the row above it.
 * @template {Keyed} T
 * @param {Outline<T>} outline
 * @param {(a: T, b: T) => number} compare
 */
function allRows(outline, compare) {
  /** @typedef {{node: T, above?: Found}} Found */
  /** @type {Found[]} */
  const rows = [];
  /** @param {T[]} nodes @param {Found} [above] */
  const add = (nodes, above) => {
    for (const node of nodes.filter(({ idle }) => !idle).sort(compare)) {
      rows.push({ node, above });
      if (!outline.expandable) add(outline.children(node), rows.at(-1));
    }
  };
  add(outline.roots);
  return rows;
}

export class Layout {
  /** @type {(Place & {node: Keyed})[]} */
  places = [];
  /** @type {Outline<any> | undefined} */
  #outline;
  #sort = '';
  #order = '';
  /** @type {Pick<Table, 'folds' | 'closedAbove' | 'matches' | 'unsorted'>} */
  #found = { folds: [], closedAbove: [] };

  /**
   * @template {Keyed} T
   * @param {Outline<T>} outline
   * @param {View} view
   * @param {boolean} hold Whether rows keep their order. New ones then come after their siblings.
   * @param {string} [subject] The scene's. Rows of another are sorted anew.
   */
  update(outline, view, hold, subject) {
    const sort = comparison(outline, view.sort) ? view.sort : outline.sort;
    const byColumn = comparison(outline, sort);
    /** @param {T} a @param {T} b */
    const compare = (a, b) => Number(!!b.urgent) - Number(!!a.urgent) || (byColumn?.(a, b) ?? 0);
    const { search, focus, hidden, recent, functions, time, file, baseline, source } = view;
    const order = JSON.stringify(
      [outline.scope, sort, subject, search, focus, hidden, recent, functions, time, file, baseline, source]);
    const held = new Map(hold && order === this.#order ? this.places.map(({ key }, i) => [key, i]) : []);
    // Every path has a row for each of its callers: too many to open at once.
    const all = outline.expandable && view.all === 'open' ? '' : view.all;
    /** @type {typeof this.places} */
    const places = [];
    /** @type {string[]} */
    const folds = [];
    let unsorted = false;
    /** @param {T} node */
    const isOpen = (node) => {
      const usual = all && !node.owner ? all === 'open' : outline.startsOpen(node);
      const id = view.folds.size ? foldId(outline.scope, node.key) : '';
      if (view.folds.get(id) === !usual) folds.push(id);
      return view.folds.get(id) ?? usual;
    };
    /** @param {T[]} nodes @param {number} level @param {number} parent */
    const add = (nodes, level, parent) => {
      const siblings = nodes.filter(({ idle }) => !idle)
        .sort((a, b) => (held.get(a.key) ?? held.size) - (held.get(b.key) ?? held.size) || compare(a, b));
      siblings.forEach((node, i) => {
        unsorted ||= held.size > 0 && i > 0 && compare(siblings[i - 1], node) > 0;
        const [{ key }, index] = [node, places.length];
        const expandable = outline.expandable?.(node) ?? outline.children(node).some(({ idle }) => !idle);
        const expanded = expandable ? isOpen(node) : undefined;
        places.push({ node, key, index, parent, level, position: i + 1, siblings: siblings.length, expanded });
        if (expanded) add(outline.children(node), level + 1, index);
      });
    };
    add(outline.roots, 1, -1);
    [this.places, this.#outline, this.#sort, this.#order] = [places, outline, sort, order];

    const unseen = view.select && !this.placeOf(view.select);
    const rows = unseen || outline.matches ? allRows(outline, compare) : [];
    const closedAbove = [];
    for (let row = rows.find(({ node }) => node.key === view.select)?.above; row; row = row.above) {
      if (!isOpen(row.node)) closedAbove.push(foldId(outline.scope, row.node.key));
    }
    const keys = rows.filter(({ node }) => outline.matches?.(node)).map(({ node }) => node.key);
    const at = keys.indexOf(view.select);
    const [next = '', previous = ''] = [keys[at + 1] ?? keys[0], keys.at(Math.max(0, at) - 1)];
    const matches = outline.matches && { count: keys.length, at, next, previous };
    this.#found = { folds, closedAbove, matches, unsorted };
  }

  /** @param {string} key */
  placeOf(key) {
    return this.places.find((place) => place.key === key);
  }

  /**
   * Only the rows from `first` to `last` are formatted.
   * @param {Viewport} viewport
   * @param {string} select
   * @param {string} without As in the view.
   * @returns {Table | undefined}
   */
  table({ first, last }, select, without = '') {
    const outline = this.#outline;
    if (!outline || !this.places.length) return undefined;
    const columns = outline.columns.filter(({ id }) => !namesOf(without).includes(id));
    const start = Math.max(0, Math.min(first, this.places.length - (last - first)));
    const rows = this.places.slice(start, start + last - first + 1).map(({ node, ...place }) => ({
      ...place, ...outline.label(node), match: outline.matches?.(node),
      cells: columns.map((column) => column.cell(node)),
    }));
    const headings = [
      { id: 'name', label: outline.noun, width: 0, kind: 'name', sortable: true },
      ...columns.map(({ id, label, hint, width, kind, value }) => (
        { id, label, hint, width, kind, sortable: !!value })),
    ];
    const place = this.placeOf(select);
    const selected = place && { ...place, node: undefined };
    const { title, scope } = outline;
    const levels = this.places.reduce((most, { level }) => Math.max(most, level), 1);
    const longest = this.places.reduce((most, { node }) => Math.max(most, shortName(node.name).length), 0);
    const count = this.places.length;
    const choices = outline.columns.map(({ id, label }) => ({ id, label }));
    const sort = this.#sort;
    return { ...this.#found, title, scope, sort, headings, choices, count, levels, longest, rows, selected };
  }
}

/**
 * A column of one number.
 * @template T
 * @param {Heading} heading
 * @param {(node: T) => number | undefined} value
 * @param {(value: number | undefined, node: T) => string} format
 * @returns {Column<T>}
 */
export function column(heading, value, format) {
  return { ...heading, value, cell: (node) => ({ text: format(value(node), node) }) };
}
