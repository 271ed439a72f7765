// The tree grid. Only the rows in sight exist, and the focus stays on the grid itself.
import { foldId } from '../model/view.js';
import { cellContent, indentation, levelWidth, nameContent } from './cells.js';
import { button, byId, h, patch, watchWidth } from './dom.js';
import { letterWidth } from './names.js';

const gridRowHeight = 26;
/** Rows drawn beyond each edge: many while scrolling, few for a refresh. */
const spareRows = { scrolling: 24, still: 3 };
/** What the name column leaves for the first number, and what a row has beside its name. */
const numberWidth = 90;
const nameMargin = 56;
/** Of the phases' columns up to Mean. */
const firstNumbersWidth = 490;

export class Grid {
  element = byId('grid');
  /** @type {Table | undefined} */
  #table;
  #pointerY = NaN;
  #pointerAt = '';
  #scrolledMs = -Infinity;
  #width = watchWidth('grid', () => this.#page.draw());
  #nameWidth = 0;
  /** @type {{key: string, times: number} | undefined} The last key in line, until its turn comes. */
  #waiting;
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
    element.onpointermove = ({ clientX, clientY }) => {
      // A browser also sends this when the rows change under a pointer that rests.
      if (this.#pointerAt !== `${clientX} ${clientY}`) this.#pointerY = clientY;
      this.#pointerAt = `${clientX} ${clientY}`;
    };
    element.onpointerleave = () => {
      this.#pointerAt = '';
      this.release();
    };
    element.onkeydown = byId('empty').onkeydown = (event) => {
      const known = /^(Arrow|Page|Home|End|Enter|Backspace|[ *]$)/.test(event.key);
      if (!known || event.target !== event.currentTarget || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.#enqueue(event);
    };
  }

  /** A key that repeats faster than frames are drawn is taken once for all its repeats. @param {KeyboardEvent} event */
  #enqueue({ key, repeat }) {
    if (repeat && this.#waiting?.key === key) return void this.#waiting.times++;
    const press = this.#waiting = { key, times: 1 };
    this.#page.inTurn(() => {
      if (this.#waiting === press) this.#waiting = undefined;
      return this.#press(key, press.times);
    });
  }

  /** @returns {Viewport} */
  get viewport() {
    const { scrollTop, clientHeight } = this.element;
    const spare = performance.now() - this.#scrolledMs < 1000 ? spareRows.scrolling : spareRows.still;
    const top = Math.floor(scrollTop / gridRowHeight);
    const y = this.#pointerY - this.element.getBoundingClientRect().top - gridRowHeight;
    const hold = y >= 0 && y + scrollTop < (this.#table?.count ?? 0) * gridRowHeight;
    // The headings take the room of one row.
    const bottom = top + Math.ceil((clientHeight || innerHeight) / gridRowHeight) - 1;
    return { first: Math.max(0, top - spare), last: bottom + spare, hold };
  }

  /** Lets the rows change places until the pointer moves on them again. */
  release() {
    this.#pointerY = NaN;
  }

  /** Scrolls no further than it must to show the selected row. */
  showSelected() {
    const { element } = this;
    const top = (this.#table?.selected?.index ?? NaN) * gridRowHeight;
    if (top < element.scrollTop) element.scrollTop = top;
    else if (top + 2 * gridRowHeight > element.scrollTop + element.clientHeight) {
      element.scrollTop = top + 2 * gridRowHeight - element.clientHeight;
    }
  }

  /** @param {Place} place */
  #toggle({ key, expanded }) {
    const folds = new Map(this.#page.view.folds).set(foldId(this.#table?.scope ?? '', key), !expanded);
    if (expanded !== undefined) this.#page.change({ folds });
  }

  /** @param {string} key @param {number} times */
  async #press(key, times) {
    const page = this.#page;
    const row = this.#table?.selected;
    const at = row?.index ?? -1;
    const screen = Math.floor(this.element.clientHeight / gridRowHeight) - 2;
    /** @type {Record<string, number | undefined>} */
    const moves = {
      ArrowDown: at + times, ArrowUp: at - times, PageDown: at + screen * times, PageUp: at - screen * times,
      Home: 0, End: Infinity,
      ArrowRight: row?.expanded ? at + 1 : undefined,
      ArrowLeft: row && !row.expanded && row.parent >= 0 ? row.parent : undefined,
    };
    const to = moves[key];
    if (to !== undefined && this.#table) await page.selectRow(to);
    else if (key === '*') page.foldAll('open');
    else if (key === 'Enter') page.enter();
    else if (key === 'Backspace') page.change(page.frame?.crumbs?.at(-2)?.change);
    else if (row && (key !== 'ArrowLeft' || row.expanded)) this.#toggle(row);
  }

  /** @param {Table['headings'][0]} heading @param {Table} table */
  #heading({ id, label, hint, kind, sortable }, { sort, unsorted }) {
    const order = sort === id ? 'ascending' : sort === `-${id}` ? 'descending' : undefined;
    const next = order === 'descending' || (!order && id === 'name') ? id : `-${id}`;
    return h('', { role: 'columnheader', class: kind, title: hint, 'aria-sort': order },
      sortable ? button(label, () => this.#page.change({ sort: next })) : label,
      id === 'name' && [unsorted && h('span.tag.warning', {}, 'order held under the pointer'), this.#handle()]);
  }

  /** Widens the name column, by pointer or by key. */
  #handle() {
    /** @param {number} width */
    const resize = (width) => this.#page.change({ width: Math.max(numberWidth, Math.round(width)) }, 'resizing');
    return h('i.handle', {
      role: 'separator', tabindex: 0, title: 'Drag to widen the names', 'aria-valuenow': this.#nameWidth,
      'aria-valuemax': Math.round(this.#width()),
      onpointerdown: (/** @type {any} */ { target, pointerId }) => target.setPointerCapture(pointerId),
      onpointermove: (/** @type {any} */ { target, pointerId, clientX }) => (
        target.hasPointerCapture(pointerId) && resize(clientX - this.element.getBoundingClientRect().left)),
      onkeydown: (/** @type {KeyboardEvent} */ event) => {
        if (!/^Arrow[LR]/.test(event.key)) return;
        event.preventDefault();
        resize(this.#nameWidth + (event.key === 'ArrowLeft' ? -40 : 40));
      },
    });
  }

  /** Names get the room they need, up to a part of the grid, and numbers scroll. @param {Table} table */
  #widthOfNames({ longest, levels }) {
    const width = this.#width();
    const needed = Math.max(230, nameMargin + longest * letterWidth + levels * levelWidth);
    const most = Math.min(width * 0.55, Math.max(230, width - firstNumbersWidth));
    const chosen = this.#page.view.width || Math.min(needed, width < 600 ? width : most);
    return Math.round(Math.min(chosen, width - numberWidth));
  }

  /** @param {Row} row @param {Table} table */
  #row(row, { headings, selected, levels }) {
    const page = this.#page;
    const { left, props } = indentation(row.level, levels, this.#nameWidth);
    const fold = (/** @type {Event} */ event) => {
      if (row.expanded === undefined) return;
      event.stopPropagation();
      this.#toggle(row);
    };
    return h('', {
      role: 'row', id: `row-${row.index}`, class: row.group ? 'group' : row.inside && 'inside',
      style: { top: `${row.index * gridRowHeight}px` },
      'aria-rowindex': row.index + 2, 'aria-level': row.level, 'aria-posinset': row.position,
      'aria-setsize': row.siblings, 'aria-expanded': row.expanded, 'aria-selected': row.key === selected?.key,
      onclick: () => page.change({ select: row.key }),
      ondblclick: () => page.inTurn(() => page.enter()),
    }, h('.name', { role: 'rowheader', ...props },
      h('i.twisty', { onclick: fold, ondblclick: (/** @type {Event} */ event) => event.stopPropagation() }),
      nameContent(row, this.#nameWidth - left - nameMargin)),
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
    const fixed = columns.reduce((total, { width }) => total + width, 6);
    // Spare room goes to a column of text, or else to the names.
    const spare = this.#page.view.width || columns.some(({ kind }) => kind === 'text') ? 0 : this.#width() - fixed;
    this.#nameWidth = Math.max(this.#widthOfNames(table), Math.floor(spare));
    element.style.setProperty('--columns', `${this.#nameWidth}px ${widths.join(' ')}`);
    element.style.setProperty('--width', `${this.#nameWidth + fixed}px`);
    element.ariaLabel = table.title;
    element.ariaRowCount = String(table.count + 1);
    const active = table.rows.find((row) => row.key === table.selected?.key);
    if (active) element.setAttribute('aria-activedescendant', `row-${active.index}`);
    else element.removeAttribute('aria-activedescendant');
    patch(element, [
      h('.head', { role: 'rowgroup' },
        h('', { role: 'row', 'aria-rowindex': 1 },
          table.headings.map((heading) => this.#heading(heading, table)))),
      h('.body', { role: 'rowgroup', style: { height: `${table.count * gridRowHeight}px` } },
        table.rows.map((row) => this.#row(row, table))),
    ]);
  }
}
