// Draws self time over time, and turns a drag or the arrow keys into an interval.
import { clock, number, short, time } from '../model/format.js';
import { svg } from './cells.js';
import { button, byId, fill, h, share, swatch, watchWidth } from './dom.js';
import { legend, nameNode } from './names.js';
import { renderPane } from './pane.js';

export class Timeline {
  /** @type {Chart | undefined} */
  #chart;
  /** Where the pointer is, and where a drag began, from 0 to 1. */
  #at = NaN;
  #anchor = NaN;
  #width = watchWidth('plot', () => this.#draw());
  #page;

  /** @param {Page} page */
  constructor(page) {
    this.#page = page;
    const plot = byId('plot');
    /** @param {PointerEvent} event */
    const move = ({ clientX }) => {
      const { left, width } = plot.getBoundingClientRect();
      this.#at = Math.max(0, Math.min(1, (clientX - left) / width));
      this.#draw();
    };
    plot.onpointermove = move;
    plot.onpointerdown = (event) => {
      if (event.button || page.frame?.status === 'file') return;
      plot.setPointerCapture(event.pointerId);
      move(event);
      this.#anchor = this.#at;
    };
    plot.onpointerup = () => {
      if (this.#anchor >= 0) this.#choose(this.#step(this.#anchor), this.#step(this.#at));
      this.#anchor = NaN;
    };
    plot.onpointerleave = plot.onpointercancel = () => {
      this.#at = this.#anchor = NaN;
      this.#draw();
    };
    plot.onkeydown = ({ key, shiftKey }) => {
      const by = key === 'ArrowLeft' ? -1 : key === 'ArrowRight' ? 1 : 0;
      const { window, from, to } = page.view;
      const edges = this.#chart?.edges ?? [];
      if (!by || page.frame?.status === 'file') return;
      const [first, last] = [edges.findLastIndex((ms) => ms <= from), edges.findLastIndex((ms) => ms < to)];
      if (window !== 'range') this.#choose(edges.length, edges.length);
      else this.#choose(shiftKey && by > 0 ? first : first + by, shiftKey && by < 0 ? last : last + by);
    };
  }

  /** The step at a place on the axis. @param {number} at */
  #step(at) {
    const { start = 0, end = 0, edges = [] } = this.#chart ?? {};
    return Math.min(edges.length - 2, edges.findLastIndex((ms) => ms <= start + at * (end - start)));
  }

  /** @param {number[]} steps The two ends. */
  #choose(...steps) {
    const edges = this.#chart?.edges ?? [];
    const [first, last] = steps.map((step) => Math.max(0, Math.min(step, edges.length - 2))).sort((a, b) => a - b);
    if (edges.length > 1) this.#page.change({ window: 'range', from: edges[first], to: edges[last + 1], thread: '' });
  }

  /** The chart stands still during a drag. @param {Chart | undefined} chart */
  render(chart) {
    if (!(this.#anchor >= 0)) this.#chart = chart;
    byId('timeline').hidden = !this.#chart;
    renderPane('chart', byId('plot'), this.#page);
    this.#draw();
  }

  #draw() {
    if (!this.#chart) return;
    const { start, end, edges, bands, gaps, top, skew, window, mark, cpu, busy } = this.#chart;
    const x = (/** @type {number} */ ms) => Math.max(0, Math.min(1, (ms - start) / (end - start)));
    const heights = edges.slice(1).map(() => 0);
    const xs = edges.map((ms) => (x(ms) * 1e3).toFixed(1));
    // Each band is filled down to the axis, and those below it are painted over it.
    const paths = bands.map(({ colour, values }) => {
      const stairs = values.map((value, i) => {
        heights[i] += value / top;
        return `V${Math.round(1e3 - heights[i] * 1e3)}H${xs[i + 1]}`;
      });
      const d = `M${xs[0]},1000${stairs.join('')}V1000`;
      return h('path', { class: colour && `tint ${colour}`, d });
    }).reverse();
    const chosen = this.#anchor >= 0 ? [this.#anchor, this.#at].sort((a, b) => a - b) : window?.map(x);
    const step = this.#step(this.#at);
    const width = this.#width();
    const { thread, focus } = this.#page.view;
    const every = 1000 * ([5, 10, 30, 60, 120].find((s) => (end - start) / s < width * 10) ?? 300);
    const ticks = [];
    for (let ms = end - ((end + skew) % every); ms > start && ticks.length < 30; ms -= every) ticks.push(ms);

    // By the names alone: were it to wrap when the details open, the rows would move under the pointer.
    byId('legend').classList.toggle('rows', bands.map(({ name, short = name }) => short).join('').length > 90);
    const title = `${mark}Self ${cpu ? 'CPU ' : ''}time${thread && ', all threads'}${focus && ', all phases'}`;
    fill('legend', h('h2', {}, title), legend(bands), this.#page.view.window === 'range'
      && button('Open in Trace', () => this.#page.change({ tab: 'trace', zoom: '', around: '' }), { class: 'small' }));
    fill('plot', svg(paths),
      h('', {}, gaps.map(([from, to]) => (
        h('.gap.label', { style: { left: share(x(from)), width: share(x(to) - x(from)) } }, 'not measured')))),
      h('span.scale', {}, top > 1 ? `${number(top)} threads` : `${Number((top * 100).toPrecision(2))}% of a thread`),
      chosen && h('.chosen', { style: { left: share(chosen[0]), width: share(chosen[1] - chosen[0]) } }),
      step >= 0 && h('.cursor', { style: { left: share(this.#at) }, class: this.#at > 0.6 && 'flip' }, h('.tip', {},
        h('b', {}, [clock(edges[step + 1] + skew), !cpu && `${mark}${short(heights[step] * top)} in phases`,
          busy[step] !== undefined ? `${short(busy[step])} busy` : cpu && 'not measured'].filter(Boolean).join(' · ')),
        bands.filter(({ values }) => values[step]).reverse().map((band) => h('', {},
          swatch(band.colour) ?? h('i.swatch'), nameNode(band), `${mark}${time(band.values[step] * 1e9)}/s`)))));
    fill('axis', ticks.filter((ms) => Math.abs(x(ms) - 0.5) < 0.5 - 30 / width)
      .map((ms) => h('span', { style: { left: share(x(ms)) } }, clock(ms + skew))), ' ');
  }
}
