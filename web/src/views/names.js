// Names where there is little room: in rows, blocks, legends and breadcrumbs.
import { cutOf } from '../model/names.js';
import { h, swatch } from './dom.js';

/** The width of a usual letter, in pixels. */
export const letterWidth = 6.8;
const maxCrumbs = 4;

/** Its short form if it is longer than `room`, which then gives way in the middle. @param {Named} named */
export function nameNode({ name, short = name }, room = 200, match = false) {
  const text = name.length * letterWidth <= room ? name : short;
  const cut = cutOf(text);
  const props = { title: name, class: match && 'match' };
  return cut === text.length ? h('span.label', props, text)
    : h('span.label.cut', props, h('span.stump', {}, text.slice(0, cut)), h('span.tail', {}, text.slice(cut)));
}

/** @param {Named[]} entries */
export function legend(entries) {
  return entries.map((one) => h('span.key', {}, swatch(one.colour) ?? h('i.swatch'), nameNode(one)));
}

/** On one line: of many, those in the middle are in a menu. @param {Crumb[]} crumbs @param {Page} page */
export function breadcrumbs(crumbs, page, shown = maxCrumbs) {
  const middle = crumbs.length > shown ? crumbs.slice(1, 2 - shown) : [];
  const buttons = crumbs.filter((crumb) => !middle.includes(crumb)).map((crumb) => (
    h('button.plain', { onclick: () => page.change(crumb.change) },
      nameNode(crumb), crumb.note && `\xa0(${crumb.note})`)));
  const menu = middle.length > 0 && h('select.plain', {
    'aria-label': 'The phases between', value: '',
    onchange: (/** @type {any} */ { target }) => page.change(middle[target.value]?.change),
  }, h('option', { value: '' }, `${middle.length} more`),
  middle.map(({ name, short = name }, i) => h('option', { value: String(i) }, short)));
  return [buttons[0], menu, ...buttons.slice(1)];
}
