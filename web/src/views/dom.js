// Describes elements, and changes the page in place to match, so that focus, scroll and selected text survive.

const svgTags = ['svg', 'path'];
/** The key under which a node keeps its last description. Comparing with that is much cheaper than asking the DOM. */
const drawn = Symbol();
/** @type {VNode} */
const blank = { tag: '', props: {}, children: [] };
/** @type {Map<string, [string, string]>} Each tag's name and classes. */
const parsedTags = new Map();

/**
 * Strings are always text, never markup.
 * @param {string} tag With classes after dots.
 * @param {VNode['props']} [props] Attributes, `on…` handlers, `style` as an object, `value` and `checked`.
 * @param {...(Child | Child[])} children
 * @returns {VNode}
 */
export function h(tag, props = {}, ...children) {
  let parsed = parsedTags.get(tag);
  if (!parsed) {
    const [name, ...classes] = tag.split('.');
    parsedTags.set(tag, parsed = [name || 'div', classes.join(' ')]);
  }
  props.class = (parsed[1] && props.class ? `${parsed[1]} ${props.class}` : parsed[1] || props.class) || undefined;
  /** @type {Child[]} */
  const flat = [];
  for (const child of children) {
    if (!Array.isArray(child)) flat.push(child);
    else for (const one of child) flat.push(one);
  }
  return { tag: parsed[0], props, children: flat };
}

/** Every element's listener, so that a new handler costs no change to the DOM. @this {any} @param {Event} event */
function dispatch(event) {
  return this[drawn].props[`on${event.type}`](event);
}

/** @param {any} element @param {string} name @param {any} value @param {any} old */
function setProp(element, name, value, old) {
  if (name === 'style') {
    for (const key in value) if (value[key] !== old?.[key]) element.style.setProperty(key, value[key] ?? '');
    for (const key in old) if (!value || !(key in value)) element.style.removeProperty(key);
  } else if (name === 'value' || name === 'checked') {
    if (element[name] !== value) element[name] = value ?? null;
  } else if (name.startsWith('on')) {
    if (!value !== !old) element[name] = value ? dispatch : null;
  } else if (value === undefined) element.removeAttribute(name);
  else element.setAttribute(name, value);
}

/** @param {any} element @param {VNode} node */
function update(element, node) {
  const { tag, props, children } = node;
  const old = element[drawn] ?? blank;
  element[drawn] = node;
  // A figure is filled by whoever draws it.
  if (tag !== 'figure' && (children.length || old.children.length)) patch(element, children);
  for (const name in props) {
    const [value, was] = [props[name], old.props[name]];
    // The user changes these two.
    if (value !== was || name === 'value' || name === 'checked') setProp(element, name, value, was);
  }
  for (const name in old.props) if (!(name in props)) setProp(element, name, undefined, old.props[name]);
}

/** @param {string | undefined} tag Absent for text. */
function createNode(tag) {
  if (!tag) return new Text();
  return svgTags.includes(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag)
    : document.createElement(tag);
}

/** A child that is left out keeps its place as empty text. @param {Element} parent @param {Child[]} children */
export function patch(parent, children) {
  /** @type {any} */
  let node = parent.firstChild;
  for (const child of children) {
    const tag = typeof child === 'object' ? child.tag : undefined;
    if (node?.[drawn] === undefined || node[drawn].tag !== tag) {
      const made = createNode(tag);
      if (node) node.replaceWith(made);
      else parent.append(made);
      node = made;
    }
    if (typeof child === 'object') update(node, child);
    else if (node[drawn] !== (child || '')) node.nodeValue = node[drawn] = child || '';
    node = node.nextSibling;
  }
  while (node) {
    const next = node.nextSibling;
    node.remove();
    node = next;
  }
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Gives an element's width, without forcing a layout. @param {string} id @param {() => void} onchange */
export function watchWidth(id, onchange) {
  let width = innerWidth;
  new ResizeObserver(([{ contentRect }]) => {
    if (!contentRect.width || contentRect.width === width) return;
    width = contentRect.width;
    requestAnimationFrame(onchange);
  }).observe(byId(id));
  return () => width;
}

/** Fills a part of the page, or hides it if empty. @param {string} id @param {...(Child | Child[])} children */
export function fill(id, ...children) {
  patch(byId(id), children.flat());
  byId(id).toggleAttribute('hidden', !children.flat().some(Boolean));
}

/** @param {number} fraction */
export const share = (fraction) => `${(Math.min(1, fraction) * 100).toFixed(2)}%`;

/** @param {Colour} [colour] */
export const swatch = (colour) => colour && h('i.swatch.tint', { class: colour });

/** @param {string} label @param {() => void} onclick @param {VNode['props']} [props] */
export const button = (label, onclick, props) => h('button', { onclick, ...props }, label);
