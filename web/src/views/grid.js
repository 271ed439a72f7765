// The tree grid. Only the rows in sight exist, and the focus stays on the grid itself.
import { cellContent, nameContent } from './cells.js';
import { button, byId, h, patch } from './dom.js';

const rowHeight = 26;
/** Rows drawn beyond each edge: many while scrolling, few for a refresh. */
const spareRows = { scrolling: 24, still: 5 };

export class Grid {
  element = byId('grid');
  /** @type {Table | undefined} */
  #table;
  #pointerY = NaN;
  #scrolledMs = -Infinity;
  #page;

  /** @param {Page} page */
  constructor(page) {
    const { element } = this;
    this.#page = page;
    element.onscroll = () => {
      this.#scrolledMs = performance.now();
      page.draw();
    };
    new ResizeObserver(() => page.draw()).observe(element);
    element.onpointermove = (event) => { this.#pointerY = event.clientY; };
    element.onpointerleave = () => { this.#pointerY = NaN; };
    element.onkeydown = (event) => {
      const known = /^(Arrow|Page|Home|End|Enter|Backspace|[ *]$)/.test(event.key);
      if (!known || event.target !== element || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      page.inTurn(() => this.#press(event.key));
    };
  }

  /** @returns {Viewport} */
  get viewport() {
    const { scrollTop, clientHeight } = this.element;
    const spare = performance.now() - this.#scrolledMs < 1000 ? spareRows.scrolling : spareRows.still;
    const first = Math.max(0, Math.floor(scrollTop / rowHeight) - spare);
    const y = this.#pointerY - this.element.getBoundingClientRect().top - rowHeight;
    const hold = y >= 0 ? Math.floor((y + scrollTop) / rowHeight) : -1;
    return { first, last: first + Math.ceil((clientHeight || innerHeight) / rowHeight) + 2 * spare, hold };
  }

  /** Scrolls no further than it must to show the selected row. */
  showSelected() {
    const { element } = this;
    const top = (this.#table?.selected?.index ?? NaN) * rowHeight;
    if (top < element.scrollTop) element.scrollTop = top;
    else if (top + 2 * rowHeight > element.scrollTop + element.clientHeight) {
      element.scrollTop = top + 2 * rowHeight - element.clientHeight;
    }
  }

  /** @param {string[]} keys @param {boolean} open */
  folded(keys, open, scope = this.#table?.scope) {
    const folds = new Map(this.#page.view.folds);
    for (const key of keys) folds.set(`${scope}:${key}`, open);
    return folds;
  }

  /** @param {Place} place */
  #toggle({ key, expanded }) {
    if (expanded !== undefined) this.#page.change({ folds: this.folded([key], !expanded) });
  }

  /** @param {string} key */
  async #press(key) {
    const page = this.#page;
    const row = this.#table?.selected;
    const at = row?.index ?? -1;
    const screen = Math.floor(this.element.clientHeight / rowHeight) - 2;
    /** @type {Record<string, number | undefined>} */
    const moves = {
      ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + screen, PageUp: at - screen, Home: 0, End: Infinity,
      ArrowRight: row?.expanded ? at + 1 : undefined,
      ArrowLeft: row && !row.expanded && row.parent >= 0 ? row.parent : undefined,
    };
    const to = moves[key];
    if (to !== undefined) await page.selectRow(to);
    else if (key === '*') page.foldAll('open');
    else if (key === 'Enter') page.enter();
    else if (key === 'Backspace') page.change({ focus: page.view.focus.split('/').slice(0, -1).join('/') });
    else if (row && (key !== 'ArrowLeft' || row.expanded)) this.#toggle(row);
  }

  /** @param {Table['headings'][0]} heading @param {string} sort */
  #heading({ id, label, hint, kind, sortable }, sort) {
    const order = sort === id ? 'ascending' : sort === `-${id}` ? 'descending' : undefined;
    const next = order === 'descending' || (!order && id === 'name') ? id : `-${id}`;
    return h('', { role: 'columnheader', class: kind, title: hint, 'aria-sort': order },
      sortable ? button(label, () => this.#page.change({ sort: next })) : label);
  }

  /** @param {Row} row @param {Table} table */
  #row(row, { headings, selected }) {
    const page = this.#page;
    const fold = (/** @type {Event} */ event) => {
      if (row.expanded === undefined) return;
      event.stopPropagation();
      this.#toggle(row);
    };
    return h('', {
      role: 'row', id: `row-${row.index}`, class: row.group && 'group',
      style: { top: `${row.index * rowHeight}px` },
      'aria-rowindex': row.index + 2, 'aria-level': row.level, 'aria-posinset': row.position,
      'aria-setsize': row.siblings, 'aria-expanded': row.expanded, 'aria-selected': row.key === selected?.key,
      onclick: () => page.change({ select: row.key }),
      ondblclick: () => page.inTurn(() => page.enter()),
    }, h('.name', { role: 'rowheader', style: { '--level': row.level } },
      h('i.twisty', { onclick: fold, ondblclick: (/** @type {Event} */ event) => event.stopPropagation() }),
      nameContent(row)),
    row.cells.map((cell, i) => h('', {
      role: 'gridcell', class: `${headings[i + 1].kind ?? ''} ${cell.tone ?? ''}`, title: cell.title,
    }, cellContent(cell, headings[i + 1], row.colour))));
  }

  /**
   * Keeps each row in its element when those drawn start elsewhere, so that a click under way stays on its row.
   * @param {number} by @param {number} count
   */
  #slide(by, count) {
    const body = this.element.lastElementChild;
    if (Math.abs(by) >= count) return;
    for (; by > 0; by--) body?.firstChild?.remove();
    for (; by < 0; by++) body?.prepend(document.createElement('div'));
  }

  /** @param {Table | undefined} table */
  render(table) {
    const { element } = this;
    if (table && this.#table) this.#slide(table.rows[0].index - this.#table.rows[0].index, table.rows.length);
    this.#table = table;
    element.hidden = !table;
    if (!table) return patch(element, []);
    const [, ...columns] = table.headings;
    const widths = columns
      .map(({ width, kind }) => (kind === 'text' ? `minmax(${width}px, ${width / 100}fr)` : `${width}px`));
    element.style.setProperty('--columns', `minmax(var(--name), 1fr) ${widths.join(' ')}`);
    element.style.setProperty('--fixed', `${columns.reduce((total, { width }) => total + width, 0)}px`);
    element.ariaLabel = table.title;
    element.ariaRowCount = String(table.count + 1);
    const active = table.rows.find((row) => row.key === table.selected?.key);
    if (active) element.setAttribute('aria-activedescendant', `row-${active.index}`);
    else element.removeAttribute('aria-activedescendant');
    patch(element, [
      h('.head', { role: 'rowgroup' },
        h('', { role: 'row', 'aria-rowindex': 1 },
          table.headings.map((heading) => this.#heading(heading, table.sort)))),
      h('.body', { role: 'rowgroup', style: { height: `${table.count * rowHeight}px` } },
        table.rows.map((row) => this.#row(row, table))),
    ]);
  }
}
