// Lays an outline out as sorted rows, and keeps their order while the pointer is on them.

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

export class Layout {
  /** @type {(Place & {node: Keyed})[]} */
  places = [];
  /** @type {Outline<any> | undefined} */
  #outline;
  #sort = '';
  #order = '';
  #folds = '';

  /**
   * With the pointer on row `hold`, rows keep their order and none above it comes or goes but by the user's doing.
   * @template {Keyed} T
   * @param {Outline<T>} outline
   * @param {View} view
   * @param {number} hold
   */
  update(outline, view, hold) {
    const sort = comparison(outline, view.sort) ? view.sort : outline.sort;
    const compare = comparison(outline, sort) ?? (() => 0);
    const { search, focus, thread, hidden, recent, from, to, mark } = view;
    const order = JSON.stringify([outline.scope, sort, search, focus, thread, hidden, recent, from, to, mark]);
    const folds = JSON.stringify([view.all, ...view.folds]);
    const held = new Map(hold >= 0 && order === this.#order ? this.places.map(({ key }, i) => [key, i]) : []);
    const frozenRows = held.size && folds === this.#folds ? hold : -1;
    // Every path has a row for each of its callers: too many to open at once.
    const all = outline.expandable && view.all === 'open' ? '' : view.all;
    /** @type {typeof this.places} */
    const places = [];
    /** @param {T} node */
    const present = (node) => !node.idle || held.has(node.key);
    /** @param {T[]} nodes @param {number} level @param {number} parent */
    const add = (nodes, level, parent) => {
      const siblings = nodes.filter(present)
        .sort((a, b) => (held.get(a.key) ?? held.size) - (held.get(b.key) ?? held.size) || compare(a, b));
      siblings.forEach((node, i) => {
        const { key } = node;
        const index = places.length;
        if (index <= frozenRows && !held.has(key)) return;
        const expanded = !(outline.expandable?.(node) ?? outline.children(node).some(present)) ? undefined
          : view.folds.get(`${outline.scope}:${key}`) ?? (all ? all === 'open' : outline.startsOpen(node));
        places.push({ node, key, index, parent, level, position: i + 1, siblings: siblings.length, expanded });
        if (expanded) add(outline.children(node), level + 1, index);
      });
    };
    add(outline.roots, 1, -1);
    [this.places, this.#outline, this.#sort, this.#order, this.#folds] = [places, outline, sort, order, folds];
  }

  /**
   * Only the rows from `first` to `last` are formatted.
   * @param {Viewport} viewport
   * @param {string} select
   * @returns {Table | undefined}
   */
  table({ first, last }, select) {
    const outline = this.#outline;
    if (!outline || !this.places.length) return undefined;
    const start = Math.max(0, Math.min(first, this.places.length - (last - first)));
    const rows = this.places.slice(start, start + last - first + 1).map(({ node, ...place }) => (
      { ...place, ...outline.label(node), cells: outline.columns.map((column) => column.cell(node)) }));
    const headings = [
      { id: 'name', label: outline.noun, width: 0, kind: 'name', sortable: true },
      ...outline.columns.map(({ id, label, hint, width, kind, value }) => (
        { id, label, hint, width, kind, sortable: !!value })),
    ];
    const place = this.places.find(({ key }) => key === select);
    const selected = place && { ...place, node: undefined };
    const { title, scope } = outline;
    return { title, scope, sort: this.#sort, headings, count: this.places.length, rows, selected };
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
