// What goes in a table's cells, and the line of a chart.
import { h, share, swatch } from './dom.js';
import { nameNode } from './names.js';

export const levelWidth = 16;

/** @param {VNode[]} paths In a square of 1,000. */
export function svg(paths) {
  return h('svg', { viewBox: '0 0 1000 1000', preserveAspectRatio: 'none', 'aria-hidden': true }, paths);
}

/** @param {[number, number][]} points From 0 to 1, upwards. @param {boolean} filled */
function svgPath(points, filled) {
  return points.map(([x, y], i) => {
    if (!Number.isFinite(y)) return '';
    const [first, last] = [i - 1, i + 1].map((next) => !Number.isFinite(points[next]?.[1]));
    const [left, top] = [(x * 1e3).toFixed(1), Math.round(1e3 - y * 1e3)];
    return `${first ? `M${left},${filled ? 1000 : top}` : ''}L${left},${top}${last && filled ? 'V1000' : ''}`;
  }).join('');
}

/** @param {Plot} plot */
export function curve({ lines }) {
  return svg([
    ...(lines[1] ? [] : [h('path.area', { d: svgPath(lines[0].points, true) })]),
    ...lines.map(({ colour, points }) => h('path.line', { class: colour, d: svgPath(points, false) })),
  ]);
}

/**
 * The levels of a deep tree share part of the column, and each row then gives its level's number.
 * @param {number} level
 * @param {number} levels
 * @param {number} width The column's.
 */
export function indentation(level, levels, width) {
  const step = Math.min(levelWidth, (width * 0.3) / (levels - 1));
  const numbered = step < levelWidth / 2;
  const left = (level - 1) * step + (numbered ? 24 : 4);
  return { left, props: { style: { 'padding-left': `${left}px` }, 'data-level': numbered ? level : undefined } };
}

/** @param {Label} label @param {number} room */
export function nameContent(label, room) {
  const { colour, running, match, tags = [] } = label;
  const text = `${running} running`;
  return [
    swatch(colour),
    nameNode(label, room - tags.length * 60, match),
    !!running && h('i.running', { role: 'img', 'aria-label': text, title: text }),
    ...tags.map((tag) => h('span.tag', { class: tag.tone, title: tag.title }, tag.text)),
  ];
}

/** @param {Cell} cell @param {Heading} heading @param {Colour} [colour] The row's. */
export function cellContent({ text, bar, parts, spark, stack }, { kind }, colour) {
  if (spark) return [h('.tint', {}, curve(spark))];
  if (stack?.length) {
    return [h('.stack', {}, stack.flatMap((chip) => [
      chip.skipped > 0 && h('span', {}, ` ${chip.skipped} more `),
      h('span.chip.tint', { class: chip.stalled ? 'danger' : chip.colour },
        nameNode(chip), h('b', {}, ` ${chip.time}`), chip.stalled && ' stalled'),
    ]))];
  }
  const [digits, unit] = kind === 'time' || kind === 'bytes' ? text.split(' ') : [text];
  return [
    bar && h('i.bar.tint', { class: colour, style: { '--whole': share(bar[0]), '--part': share(bar[1]) } },
      parts?.map((part) => h('i', { class: part.name, style: { width: share(part.share) } }))),
    /^(–|0)$/.test(text) ? h('span.faint', {}, text) : digits,
    (kind === 'time' || kind === 'bytes') && h('span.unit', {}, unit && ` ${unit}`),
  ];
}
