// A trace's lanes: where each row is, and zooming, panning and selecting by pointer and by key.
import { callAt, callKey, completeness, firstFrom, parseSpan } from '../../model/trace/calls.js';
import { matcher } from '../../model/view.js';
import { button, byId, h, patch } from '../dom.js';
import { axisHeight, caption, paint, rowHeight } from './canvas.js';

/** A call is hit from this many pixels away, and a press that moves further is a drag. */
const reach = 3;
const minSpanNs = 100;

export class LanesView {
  #element = document.createElement('div');
  /** @type {(Trace & {id: number}) | undefined} */
  #trace;
  /** @type {Lanes | undefined} */
  #lanes;
  /** @type {{lane: Lane, calls?: CallRow}[]} From the top. A row without calls is a lane's name. */
  #rows = [];
  /** @type {Map<number, number>} Each lane's first row of calls. */
  #tops = new Map();
  /** @type {Map<number, number>} How many rows of calls each lane has. */
  #depths = new Map();
  /** @type {{x: number, y: number} | undefined} */
  #pointer;
  /** @type {{x: number, y: number, moved?: boolean} | undefined} */
  #drag;
  /** @type {Slice | undefined} The last one clicked. */
  #clicked;
  #request = 0;
  /** The span that the rows are laid out for. */
  #laidOut = '';
  #page;

  /** @param {Page} page */
  constructor(page) {
    this.#page = page;
    this.#element.className = 'trace';
    const redraw = () => this.#redraw();
    new ResizeObserver(redraw).observe(this.#element);
    new MutationObserver(redraw).observe(document.documentElement, { attributeFilter: ['class'] });
  }

  /** @param {Lanes} lanes */
  async load({ id }) {
    if (id !== this.#trace?.id) [this.#trace, this.#lanes] = [await this.#page.call('trace'), undefined];
  }

  /** @param {Lanes | undefined} lanes */
  render(lanes) {
    const [old, trace, waterfall] = [this.#lanes, this.#trace, byId('waterfall')];
    this.#lanes = lanes;
    byId('trace').hidden = !lanes || !!waterfall;
    if (!lanes || !trace) return this.#element.remove();
    const parent = waterfall ?? byId('trace');
    if (this.#element.parentNode !== parent) parent.append(this.#element);
    const reordered = String(lanes.order) !== String(old?.order);
    if (reordered || lanes.start !== old?.start || lanes.end !== old.end) this.#depths.clear();
    this.#draw();
    if (reordered) byId('lanes').scrollTop = 0;
    const { selected } = lanes;
    if (selected && (reordered || !old?.selected || callKey(trace, selected) !== callKey(trace, old.selected))) {
      this.#show(selected);
    }
  }

  /**
   * Only lanes with calls in sight get rows. One that stays keeps its depth, and during a drag all stay, so that lanes
   * do not jump about.
   * @param {Trace} trace
   * @param {number[]} order
   */
  #layOut({ lanes }, order) {
    const { start, end } = this.#span;
    const dragging = !!this.#drag?.moved;
    const key = String([start, end, dragging]);
    if (this.#depths.size && key === this.#laidOut) return;
    this.#laidOut = key;
    [this.#rows, this.#tops] = [[], new Map()];
    for (const index of order) {
      const lane = lanes[index];
      /** @param {CallRow} [row] */
      const isInSight = (row) => !!row && row.starts[firstFrom(row, start)] <= end;
      let depth = dragging || isInSight(lane.rows[0]) ? this.#depths.get(index) ?? 0 : 0;
      while (isInSight(lane.rows[depth])) depth++;
      this.#depths.set(index, depth);
      if (!depth) continue;
      this.#tops.set(index, this.#rows.push({ lane }));
      for (const calls of lane.rows.slice(0, depth)) this.#rows.push({ lane, calls });
    }
  }

  /** The lane that stays in its place when others come and go: the selection's, or else the pointer's. */
  get #anchor() {
    const { scrollTop = 0, clientHeight = 0 } = byId('lanes') ?? {};
    const yOf = (/** @type {number} */ lane) => (this.#tops.get(lane) ?? NaN) * rowHeight - scrollTop;
    const { selected } = this.#lanes ?? {};
    const y = selected ? this.#rowOf(selected) * rowHeight - scrollTop : NaN;
    const row = Math.floor((Math.max(0, (this.#pointer?.y ?? 0) - axisHeight) + scrollTop) / rowHeight);
    const lane = y >= 0 && y < clientHeight ? selected?.lane
      : (this.#rows[row]?.calls ?? this.#rows[row + 1]?.calls)?.lane;
    return lane === undefined ? undefined : { lane, y: yOf(lane) };
  }

  /** The span in sight. */
  get #span() {
    const { start = 0, end = 0 } = parseSpan(this.#page.view.zoom) ?? this.#lanes ?? {};
    return { start, end: Math.max(end, start + minSpanNs) };
  }

  /** Keeps within the trace and its margin. @param {number} start @param {number} length */
  #setSpan(start, length) {
    const limit = Math.max((this.#trace?.end ?? 0) * 1.05, this.#span.end);
    length = Math.round(Math.max(minSpanNs, Math.min(length, limit)));
    start = Math.round(Math.max(0, Math.min(start, limit - length)));
    this.#page.zoom(`${start}-${start + length}`);
    this.#redraw();
  }

  #reset() {
    this.#page.zoom('');
    this.#depths.clear();
    this.#draw();
    if (this.#lanes?.selected) this.#scrollTo(this.#lanes.selected);
  }

  /** @param {number} factor @param {number} [at] The place that stays, and the pan, in widths. */
  #zoom(factor, at = 0.5, pan = 0) {
    const { start, end } = this.#span;
    const length = Math.max(minSpanNs, (end - start) * factor);
    this.#setSpan(start + (end - start) * (at + pan) - length * at, length);
  }

  /** Keeps the selection in its place if it is in sight, or else `at`. @param {number} factor @param {number} [at] */
  #zoomOnSelection(factor, at) {
    const [{ start, end }, call] = [this.#span, this.#lanes?.selected];
    const inSight = call && call.end >= start && call.start <= end;
    const middle = inSight && (Math.max(start, call.start) + Math.min(end, call.end)) / 2;
    this.#zoom(factor, middle ? (middle - start) / (end - start) : at);
  }

  /** @param {Span} [span] */
  #fit(span) {
    if (span) this.#setSpan(span.start - (span.end - span.start) / 20, (span.end - span.start) * 1.1);
  }

  /** Scrolls and pans no further than it must. @param {Slice} call */
  #show(call) {
    const { start, end } = this.#span;
    if (call.end < start || call.start > end) {
      this.#setSpan(call.start - (end - start) / 3, end - start);
      this.#draw();
    }
    this.#scrollTo(call);
  }

  /** @param {Slice} call */
  #scrollTo(call) {
    const [box, top] = [byId('lanes'), this.#rowOf(call) * rowHeight];
    if (!top) return;
    box.scrollTop = Math.min(top - rowHeight, Math.max(box.scrollTop, top + rowHeight + axisHeight - box.clientHeight));
  }

  /** One that has no row counts as in its lane's last. @param {{lane: number, depth: number}} call */
  #rowOf({ lane, depth }) {
    return (this.#tops.get(lane) ?? NaN) + Math.min(depth, (this.#depths.get(lane) ?? 0) - 1);
  }

  /** @param {number} row @param {number} ns @param {number} within */
  #nearest(row, ns, within = Infinity) {
    const calls = this.#rows[row]?.calls;
    if (!calls) return undefined;
    /** @param {Slice} [call] */
    const distance = (call) => (call ? Math.max(call.start - ns, ns - call.end) : Infinity);
    const i = firstFrom(calls, ns);
    const [before, after] = [callAt(calls, i - 1), callAt(calls, i)];
    const call = distance(before) < distance(after) ? before : after;
    return distance(call) <= within ? call : undefined;
  }

  get #hovered() {
    const [box, { start, end }, { x = 0, y = 0 }] = [byId('lanes'), this.#span, this.#pointer ?? {}];
    if (y < axisHeight + rowHeight || this.#drag?.moved) return undefined;
    const perPixel = (end - start) / box.clientWidth;
    const row = Math.floor((y - axisHeight + box.scrollTop) / rowHeight);
    return this.#nearest(row, start + x * perPixel, reach * perPixel);
  }

  /** From a waterfall, that opens the trace tab. @param {Slice} [call] */
  #select(call) {
    const { view, frame } = this.#page;
    const select = call && this.#trace ? callKey(this.#trace, call) : '';
    if (view.tab === 'trace') this.#page.change({ select });
    else if (call) this.#page.change({ ...frame?.details?.action?.change, select, zoom: view.zoom });
  }

  /** @param {string} key */
  #step(key) {
    const { start, end } = this.#span;
    const from = this.#lanes?.selected;
    const by = key === 'ArrowLeft' || key === 'ArrowUp' ? -1 : 1;
    let row = from ? this.#rowOf(from) : NaN;
    let call;
    if (from && row && /Left|Right/.test(key)) {
      const calls = this.#trace?.lanes[from.lane].rows[from.depth];
      const at = calls?.starts.findIndex((ns, i) => ns === from.start && calls.ends[i] === from.end) ?? 0;
      call = calls && callAt(calls, at + by);
    } else {
      const ns = (Math.max(start, from?.start ?? 0) + Math.min(end, from?.end ?? end)) / 2;
      for (row = row ? row + by : 0; !call && this.#rows[row]; row += from ? by : 1) {
        call = this.#nearest(row, ns, Math.max(ns - start, end - ns));
      }
    }
    if (call) this.#select(call);
  }

  /** Takes a key, wherever the focus is. @param {KeyboardEvent} event */
  press = (event) => {
    if (!this.#element.isConnected || event.defaultPrevented) return;
    const { key } = event;
    const at = this.#pointer && this.#pointer.x / byId('lanes').clientWidth;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (/^[w+=]$/i.test(key)) this.#zoomOnSelection(2 / 3, at);
    else if (/^[s-]$/i.test(key)) this.#zoomOnSelection(3 / 2, at);
    else if (/^[ad]$/i.test(key)) this.#zoom(1, 0, /a/i.test(key) ? -0.2 : 0.2);
    else if (key === '0') this.#reset();
    else if (key === 'Enter') this.#page.inTurn(() => this.#fit(this.#lanes?.marked));
    else if (key.startsWith('Arrow') && this.#page.view.tab === 'trace') this.#page.inTurn(() => this.#step(key));
    else return;
    event.preventDefault();
  };

  /** @param {PointerEvent} event */
  #move = ({ offsetX: x, offsetY: y }) => {
    const [drag, box] = [this.#drag, byId('lanes')];
    this.#pointer = { x, y };
    if (drag && (drag.moved || Math.hypot(x - drag.x, y - drag.y) > reach)) {
      box.scrollTop += drag.y - y;
      this.#zoom(1, 0, (drag.x - x) / box.clientWidth);
      this.#drag = { x, y, moved: true };
    }
    this.#redraw();
  };

  #handlers = {
    onpointermove: this.#move,
    onpointerdown: (/** @type {any} */ event) => {
      if (event.button) return;
      event.target.setPointerCapture(event.pointerId);
      this.#drag = this.#pointer = { x: event.offsetX, y: event.offsetY };
    },
    onlostpointercapture: () => setTimeout(() => {
      this.#drag = undefined;
      this.#redraw();
    }),
    onpointerleave: () => setTimeout(() => {
      this.#pointer = undefined;
      this.#redraw();
    }),
    // The first click opens the details, which moves the calls, so the second may land anywhere.
    onclick: (/** @type {MouseEvent} */ { detail }) => (
      detail < 2 && !this.#drag?.moved && this.#select(this.#clicked = this.#hovered)),
    ondblclick: () => this.#page.inTurn(() => this.#clicked && this.#fit(this.#lanes?.marked)),
    onwheel: (/** @type {WheelEvent} */ event) => {
      const { deltaX, deltaY, offsetX } = event;
      const width = byId('lanes').clientWidth;
      if (event.ctrlKey || event.metaKey) this.#zoom(1.01 ** Math.max(-40, Math.min(deltaY, 40)), offsetX / width);
      else if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) this.#zoom(1, 0, (deltaX || deltaY) / width);
      else return;
      event.preventDefault();
    },
  };

  #redraw() {
    this.#request ||= requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    cancelAnimationFrame(this.#request);
    this.#request = 0;
    const [trace, lanes, span, { x = 0, y = 0 }] = [this.#trace, this.#lanes, this.#span, this.#pointer ?? {}];
    if (!trace || !lanes || !this.#element.isConnected) return;
    const anchor = this.#depths.size ? this.#anchor : undefined;
    this.#layOut(trace, lanes.order);
    const height = `${axisHeight + this.#rows.length * rowHeight + 4}px`;
    if (anchor && this.#tops.has(anchor.lane)) {
      const box = byId('lanes');
      /** @type {HTMLElement} */ (box.firstChild).style.height = height;
      const top = (this.#tops.get(anchor.lane) ?? 0) * rowHeight - anchor.y;
      if (top !== box.scrollTop) box.scrollTop = top;
    }
    const hovered = byId('lanes') ? this.#hovered : undefined;
    /** @param {Slice} call */
    const words = (call) => caption(call, lanes.names[call.path]);
    const { selected } = lanes;
    const at = hovered ? x / byId('lanes').clientWidth : 0;
    patch(this.#element, [
      h('', {
        id: 'lanes', role: 'application', tabindex: 0, onkeydown: this.press, onscroll: () => this.#redraw(),
        'aria-label': 'Calls on each thread. The arrow keys select one, and W, S, A and D zoom and pan.',
      }, h('', { style: { height } },
        h('canvas', this.#handlers,
          h('p', { role: 'status' }, selected && `${words(selected)}, on ${trace.lanes[selected.lane].name}`)))),
      hovered && h('.tip', { style: { top: `${y + 16}px`, left: `${x}px`, translate: `${-100 * at}%` } },
        h('b', {}, words(hovered)), h('p', {}, hovered.detail)),
      h('.title', {},
        h('p.faint', { id: 'coverage' },
          [this.#rows.length ? '' : 'No call is in sight.', completeness(trace.coverage, span), ...lanes.notes]
            .join(' ').trim()),
        h('.title', {},
          button('−', () => this.#zoomOnSelection(2),
            { 'aria-label': 'Zoom out', title: 'Or Ctrl and the wheel, or S' }),
          button('+', () => this.#zoomOnSelection(0.5),
            { 'aria-label': 'Zoom in', title: 'Or Ctrl and the wheel, or W' }),
          button('Reset', () => this.#reset()),
          this.#page.view.tab === 'trace' && button('All', () => this.#fit(trace)))),
    ]);
    const search = this.#page.view.tab === 'trace' ? matcher(this.#page.view) : undefined;
    paint({
      trace, lanes, span, search, rows: this.#rows, rowOf: (call) => this.#rowOf(call), outlined: [selected, hovered],
      originMs: this.#page.frame?.process?.startedUnixMs ?? 0,
    });
  }
}
