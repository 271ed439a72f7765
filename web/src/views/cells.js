// What goes in a table's cells, and the line of a chart.
import { h, share, swatch } from './dom.js';

/** @param {VNode[]} paths In a square of 1,000. */
export function svg(paths) {
  return h('svg', { viewBox: '0 0 1000 1000', preserveAspectRatio: 'none', 'aria-hidden': true }, paths);
}

/** @param {number[][]} points From 0 to 1, upwards. */
function line(points) {
  return points.map(([x, y]) => `${(x * 1e3).toFixed(1)},${Math.round(1e3 - y * 1e3)}`).join(' ');
}

/** @param {Plot} plot */
export function curve({ points }) {
  const d = `M${line(points)}`;
  return svg([h('path.area', { d: `${d} V1000 H${points[0][0] * 1e3}` }), h('path.line', { d })]);
}

/** @param {Label} label */
export function nameContent({ name, colour, running, match, tags = [] }) {
  const text = `${running} running`;
  // A file's path is cut at its start, as its end says most.
  const tail = /^(\.*\/|\w:\\)\S+$/.test(name);
  return [
    swatch(colour),
    h(tail ? 'span.label.tail' : 'span.label', { title: name, class: match && 'match' }, name),
    !!running && h('i.running', { role: 'img', 'aria-label': text, title: text }),
    ...tags.map((tag) => h('span.tag', { class: tag.tone, title: tag.title }, tag.text)),
  ];
}

/** @param {Cell} cell @param {Heading} heading @param {Colour} [colour] The row's. */
export function cellContent({ text, bar, spark, stack }, { kind }, colour) {
  if (spark) return [h('.tint', {}, curve(spark))];
  if (stack?.length) {
    return [h('.stack', {}, stack.map(({ name, time, stalled, colour }) => h('span.chip.tint',
      { class: stalled ? 'danger' : colour }, name, h('b', {}, ` ${time}`), stalled && ' stalled')))];
  }
  const [digits, unit] = kind === 'time' || kind === 'bytes' ? text.split(' ') : [text];
  return [
    bar && h('i.bar.tint', { class: colour, style: { '--whole': share(bar[0]), '--part': share(bar[1]) } }),
    /^(–|0)$/.test(text) ? h('span.faint', {}, text) : digits,
    (kind === 'time' || kind === 'bytes') && h('span.unit', {}, unit && ` ${unit}`),
  ];
}
