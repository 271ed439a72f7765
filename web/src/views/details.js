// The panel beside the table, about the selected row.
import { cellContent, curve, indentation, nameContent } from './cells.js';
import { button, byId, fill, h, share, swatch } from './dom.js';
import { breadcrumbs, legend, nameNode } from './names.js';

/** A longer name may not fit in the title, so it is also given whole. */
const maxTitle = 24;
/** A spike may be thinner than a pixel, so a click takes the highest within this many. */
const peakReach = 8;

/** @param {Limit} [limit] */
const limitLine = (limit) => limit && h('span.limit',
  { class: limit.height > 1 && 'above', style: { bottom: share(limit.height) } }, limit.text);

/** @param {Link} link @param {Page} page */
export function linkNode(link, page) {
  const { colour, text, title, tone, select, change, place } = link;
  const onclick = change ? () => page.change(change) : select ? () => page.reveal(select) : undefined;
  return h(onclick ? 'button.link.tint' : '.link.tint', {
    class: place ? 'placed' : colour, style: { '--whole': share(link.share) }, onclick,
  }, swatch(colour), nameNode(link), place && h('small.label', { title: place.title }, place.text),
  h('span', { title, class: tone }, text));
}

/** @param {Section} section @param {Page} page */
function body({ title, facts, links, bars, scale, limit, ends, plot, table, waterfall, empty }, page) {
  if (waterfall) return h('figure', { id: 'waterfall' });
  /** @param {string[]} texts */
  const axis = (texts) => h('.ends', {}, texts.map((text) => h('span', {}, text)));
  if (facts) {
    return h('dl', {}, facts.map(([name, value, change]) => (
      h('', { class: name.length + value.length > 18 && 'long' }, h('dt', {}, name),
        h('dd', {}, change ? button(value, () => page.change(change), { title: 'Open this call' }) : value)))));
  }
  if (links?.length) return links.map((one) => linkNode(one, page));
  if (bars && ends) {
    const label = `${title}, from ${ends.join(' to ')}`;
    return [h(scale ? '.chart.strip' : '.chart.bars', { role: 'img', 'aria-label': label },
      h('', {}, bars.map(({ height, tip, late, change }) => (
        h('i', { title: tip, class: late && 'danger', onclick: change && (() => page.change(change)) },
          height > 0 && h('i', { style: { height: share(height) } })))), limitLine(limit)),
      scale && h('span.scale', {}, scale)), axis(ends)];
  }
  if (plot) {
    /** @param {PointerEvent & {currentTarget: HTMLElement}} event */
    const onpointermove = ({ currentTarget: chart, clientX }) => {
      const at = (clientX - chart.getBoundingClientRect().left) / chart.clientWidth;
      chart.title = plot.tips.find(([x]) => x >= at)?.[1] ?? '';
    };
    /** @param {MouseEvent & {currentTarget: HTMLElement}} event */
    const onclick = ({ currentTarget: chart, clientX }) => {
      const { left, width } = chart.getBoundingClientRect();
      const away = (/** @type {{x: number}} */ { x }) => Math.abs(left + x * width - clientX);
      const byDistance = [...plot.peaks ?? []].sort((a, b) => away(a) - away(b));
      const near = byDistance.filter((peak) => away(peak) <= away(byDistance[0]) + peakReach);
      page.change(near.sort((a, b) => b.value - a.value)[0].change);
    };
    const latest = plot.tips.at(-1)?.[1] ?? '';
    const several = plot.lines.length > 1;
    const props = {
      role: 'img', 'aria-label': `${title}: ${latest}`, onpointermove, onclick: plot.peaks?.[0] && onclick,
      class: plot.peaks?.[0] ? 'peaks' : several && 'tall',
    };
    return [
      h('.chart.curve', props, h('', {}, curve(plot), limitLine(plot.limit)), h('span.scale', {}, plot.range)),
      axis([plot.start, several ? 'now' : latest]), several && h('.legend', {}, legend(plot.lines)),
    ];
  }
  if (!table) return h('p.faint', {}, empty);
  const levels = Math.max(...table.rows.map(({ level }) => level));
  return h('.scroll', { tabindex: 0 }, h('table', {},
    h('tr', {}, h('th', {}, 'Phase'), table.headings.map(({ label }) => h('th', {}, label))),
    table.rows.map((row) => h('tr', {},
      h('th', { scope: 'row' }, h('.name', indentation(row.level, levels, 240).props, nameContent(row, 160))),
      row.cells.map((cell, i) => h('td', {},
        h('', { class: `time ${cell.tone ?? ''}` }, cellContent(cell, table.headings[i], row.colour))))))));
}

/** @param {Section} section @param {Page} page */
function sectionButton({ action }, page) {
  const props = { class: 'small' };
  if (action === 'refresh') return button('Refresh', () => page.call('forgetRecent').then(() => page.draw()), props);
  return action && button(action.label, () => page.change(action.change), props);
}

/** The clipboard's own interface is missing from a page served over plain HTTP. */
function copyName() {
  getSelection()?.selectAllChildren(byId('whole'));
  document.execCommand('copy');
}

/** The numbers come first. @param {Details | undefined} details @param {Page} page */
export function renderDetails(details, page) {
  byId('split').classList.toggle('wide', !!details?.sections.some(({ table }) => table));
  document.body.classList.toggle('open', !!details);
  if (!details) return fill('details');
  const { name, subtitle, crumbs, colour, action, notes, sections } = details;
  const parts = sections.map((section) => h('section', {}, sectionButton(section, page),
    section.title && h('h3', {}, section.title), body(section, page),
    section.footnote && h('p.faint', {}, section.footnote)));
  const numbers = sections[0]?.facts ? parts.shift() : undefined;
  fill('details', h('.tint', { class: colour },
    h('.title', {}, swatch(colour), h('h2', {}, nameNode(details)),
      action && button(action.label, () => page.change(action.change)),
      button('×', () => page.change({ select: '' }), { 'aria-label': 'Close the details', class: 'plain' })),
    crumbs ? h('.crumbs', {}, breadcrumbs(crumbs, page, 3)) : h('p.faint.label', { title: subtitle }, subtitle),
    numbers,
    h('', {}, notes.map((note) => h('p.note', {}, note))),
    name.length > maxTitle && h('section.whole', {}, button('Copy', copyName), h('p', { id: 'whole' }, name)),
    parts));
}
