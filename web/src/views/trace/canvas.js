// Paints the lanes in sight. The work goes with the number of pixels, not of calls.
import { clock, time } from '../../model/format.js';
import { cutTo } from '../../model/names.js';
import { callAt, firstFrom } from '../../model/trace/calls.js';
import { byId } from '../dom.js';
import { letterWidth } from '../names.js';

export const [axisHeight, rowHeight] = [36, 20];
/** The least width of a call, in pixels. Others that end within it are not drawn. */
const grain = 2;
/** Up to this width a call has its solid colour and no gap after it. */
const narrow = 8;
/** The least width that gets a label: of a call, and of a stretch of narrow ones. */
const [labelled, labelledStretch] = [40, 150];

/** @type {Map<string, string>} By theme, class and property. */
const colours = new Map();

/** @param {string} property @param {Colour} [tint] */
function colour(property, tint = '') {
  const key = document.documentElement.className + tint + property;
  if (!colours.has(key)) {
    const probe = document.body.appendChild(Object.assign(document.createElement('i'), { className: `tint ${tint}` }));
    colours.set(key, getComputedStyle(probe).getPropertyValue(`--${property}`));
    probe.remove();
  }
  return colours.get(key) ?? '';
}

/** @param {Slice} call @param {Named} named */
export const caption = ({ start, end, open }, { short }) => `${short} ${time(end - start)}${open ? ' so far' : ''}`;

/** The detail gives way first, and then the duration. @param {Slice} call @param {Named} named @param {number} room */
function label(call, named, room) {
  const [text, most] = [caption(call, named), Math.floor(room / letterWidth)];
  if (text.length > most) return cutTo(named.short ?? named.name, most);
  const left = most - text.length - ' · '.length;
  return call.detail && left >= Math.min(call.detail.length, 8) ? `${text} · ${cutTo(call.detail, left)}` : text;
}

/** Round times of day, as close as they fit. @param {Span} span @param {number} width @param {number} originMs */
function ticksOf({ start, end }, width, originMs) {
  const perPixel = (end - start) / width;
  /** @param {number} ns */
  const digitsOf = (ns) => Math.max(0, 9 - Math.floor(Math.log10(ns) + 1e-9));
  const steps = [...Array.from({ length: 27 }, (_, i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3)),
    ...[1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600].map((seconds) => seconds * 1e9)];
  const step = steps.find((ns) => ns > perPixel * letterWidth * (13 + digitsOf(ns))) ?? (end - start) / 3;
  const past = (originMs % 216e5) * 1e6;
  const first = Math.ceil((start + past) / step);
  return Array.from({ length: (end - start) / step + 1 }, (_, i) => {
    const ns = (first + i) * step;
    const fraction = String(Math.round(ns % 1e9)).padStart(9, '0').slice(0, digitsOf(step));
    return { ns: ns - past, text: clock(originMs + (ns - past) / 1e6) + (fraction && `.${fraction}`) };
  });
}

/** The pixel of a "#rrggbb". @param {string} hex */
function pixelOf(hex) {
  const bytes = Uint8Array.from([1, 3, 5, 7], (i) => parseInt(`${hex}ff`.slice(i, i + 2), 16));
  return new Uint32Array(bytes.buffer)[0];
}

/**
 * Narrow calls are set in one line of pixels for each row, which is then stretched. Rectangles are too slow.
 * @type {HTMLCanvasElement | undefined}
 */
let strips;

/** @param {Picture} picture */
export function paint({ trace, lanes, span, search, rows, rowOf, outlined, originMs }) {
  const { clientWidth: width, clientHeight, scrollTop, firstElementChild: content } = byId('lanes');
  const height = Math.min(clientHeight, content?.clientHeight ?? 0);
  const canvas = /** @type {HTMLCanvasElement} */ (content?.firstChild);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  canvas.style.height = `${height}px`;
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (!across || !down) return;
  if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  const font = `12px ${getComputedStyle(canvas).fontFamily}`;
  const perPixel = (span.end - span.start) / width;
  /** @param {number} ns */
  const xOf = (ns) => Math.round(Math.max(-2, Math.min((ns - span.start) / perPixel, width + 2)));
  /** @param {number} row */
  const yOf = (row) => axisHeight + row * rowHeight - scrollTop;
  /** @param {string} style @param {[number, number, number, number]} box */
  const fill = (style, ...box) => {
    pen.fillStyle = style;
    pen.fillRect(...box);
  };
  /** @param {string} text @param {number} x @param {number} y @param {number} room */
  const write = (text, x, y, room = width, ink = 'ink') => {
    pen.fillStyle = colour(ink);
    pen.fillText(cutTo(text, Math.floor(room / letterWidth)), x, y + 14, room);
  };
  /** @param {Lane} lane @param {number} y */
  const heading = ({ name }, y) => {
    fill(colour('page'), 0, y, width, rowHeight - 1);
    fill(colour('rule'), 0, y, width, 1);
    pen.font = `600 ${font}`;
    write(name, 6, y + 1, width - 12);
    pen.font = font;
  };

  pen.font = font;
  const ticks = ticksOf(span, width, originMs);
  for (const { ns } of ticks) fill(colour('hover'), xOf(ns), 0, 1, height);
  if (lanes.marked) {
    const [left, right] = [xOf(lanes.marked.start), xOf(lanes.marked.end)];
    for (const x of [left - 1, right]) fill(colour('accent'), x, 0, 1, height);
  }

  /** @type {Slice[]} */
  const linked = [];
  /** @type {{path: number, left: number, right: number, y: number}[]} Narrow calls of one path with no gap between. */
  const stretches = [];
  const top = Math.floor(scrollTop / rowHeight);
  const image = new ImageData(width, Math.ceil(height / rowHeight) + 1);
  const pixels = new Uint32Array(image.data.buffer);
  const dimPixel = pixelOf(colour('hover'));
  /** @type {Map<number, {pixel: number, found: boolean}>} By path. */
  const looks = new Map();
  for (let row = top; rows[row] && yOf(row) < height; row++) {
    const [{ lane, calls }, y] = [rows[row], yOf(row)];
    if (!calls) {
      if (row > top) heading(lane, y);
      continue;
    }
    let stretch = { path: -1, left: 0, right: 0, y };
    const { starts, ends, paths, annotated } = calls;
    const owned = search?.(lane.name);
    for (let i = firstFrom(calls, span.start), free = 0; starts[i] <= span.end && free < width;) {
      const path = paths[i];
      const named = lanes.names[path];
      let look = looks.get(path);
      if (!look) {
        look = { pixel: pixelOf(colour('solid', named.colour)), found: !search || search(named.name) };
        looks.set(path, look);
      }
      const detail = !look.found && annotated.get(i)?.detail;
      const found = owned || look.found || (detail && search?.(detail));
      const left = Math.max(xOf(starts[i]), free);
      const size = Math.max(xOf(ends[i]) - left, grain);
      free = left + size;
      if (size <= narrow) {
        const line = (row - top) * width;
        for (let x = left; x < free && x < width; x++) pixels[line + x] = found ? look.pixel : dimPixel;
        if (stretch.path !== path || stretch.right < left) stretch = { path, left, right: left, y };
        const isLong = (stretch.right - stretch.left < labelledStretch) && free - stretch.left >= labelledStretch;
        if (isLong && found) stretches.push(stretch);
        stretch.right = free;
        const ns = span.start + free * perPixel;
        i = ends[i + 1] < ns ? firstFrom(calls, ns, i + 1) : i + 1;
        continue;
      }
      const call = /** @type {Slice} */ (callAt(calls, i));
      fill(found ? colour('wash', named.colour) : colour('hover'), left, y, size - 1, rowHeight - 1);
      if (call.from) linked.push(call);
      if (size > labelled) write(label(call, named, size - 10), left + 5, y, size - 10, found ? 'ink' : 'faint');
      i++;
    }
  }
  strips ??= document.createElement('canvas');
  [strips.width, strips.height] = [image.width, image.height];
  strips.getContext('2d')?.putImageData(image, 0, 0);
  pen.imageSmoothingEnabled = false;
  for (let line = 0; line < image.height; line++) {
    if (rows[top + line]?.calls) pen.drawImage(strips, 0, line, width, 1, 0, yOf(top + line), width, rowHeight - 1);
  }
  for (const { path, left, right, y } of stretches) {
    const { name, short = name, colour: tint } = lanes.names[path];
    const text = `${cutTo(short, Math.floor((right - left) / letterWidth) - 15)}, many calls`;
    fill(colour('wash', tint), left + 2, y + 2, pen.measureText(text).width + 6, rowHeight - 5);
    write(text, left + 5, y);
  }

  pen.lineWidth = 1.5;
  pen.strokeStyle = colour('ink');
  for (const call of outlined) {
    if (!call) continue;
    pen.strokeRect(xOf(call.start), yOf(rowOf(call)), xOf(call.end) - xOf(call.start), rowHeight - 1);
    linked.push(call);
  }
  pen.strokeStyle = colour('accent');
  for (const { from, start, lane, depth } of linked) {
    if (!from?.source) continue;
    const [x, toX] = [xOf(from.at), xOf(start)];
    const [y, toY] = [from.source, { lane, depth }].map((call) => yOf(rowOf(call) + 0.5));
    if (!y) continue;
    pen.stroke(new Path2D(`M${x - 2},${y}h4h-2C${x + 24},${y} ${toX - 24},${toY} ${toX},${toY}l-5,-4m5,4l-5,4`));
  }

  // The name of the top lane stays in sight, until the next one pushes it out.
  if (rows[top]) heading(rows[top].lane, rows[top + 1]?.calls ? axisHeight : yOf(top));
  fill(colour('panel'), 0, 0, width, axisHeight);
  for (const { ns, text } of ticks) {
    fill(colour('rule'), xOf(ns), 3, 1, 15);
    if (xOf(ns) + text.length * letterWidth < width) write(text, xOf(ns) + 4, -1, width, 'faint');
  }
  const best = Math.min(...trace.coverage.map(({ least }) => least));
  for (const { start, end, least } of trace.coverage) {
    const [left, size] = [Math.max(0, xOf(start)), xOf(end) - Math.max(0, xOf(start))];
    if (size < 1) continue;
    const whole = least === best && best < Infinity;
    fill(colour(whole ? 'chosen' : 'other'), left, 18, size - 1, 17);
    const text = least < Infinity ? `${whole ? '' : 'only '}calls ≥ ${time(least)}` : 'incomplete';
    if (size > labelled) write(text, left + 5, 17, size - 10);
  }
}
