// Short forms of long names: without template arguments and parameters, but for the words that tell names apart.
import { allFunctions } from './functions.js';
import { flatten, groupBy } from './phase.js';

const tokens = /operator\s*(?:\(\)|[<>=-]+)|->|[<>()]/g;
/** What the library puts after a name that it has shortened. */
const hashSuffix = / #[\da-f]{10}$/;
/** Fewer letters are too narrow to end in an ellipsis. */
const minHead = 5;

/** @type {Map<string, string>[]} Of the phases on show, and of their functions. */
let shortNames = [new Map(), new Map()];

/** Plain text at the even places, and what is in brackets at the odd ones. @param {string} name */
function split(name) {
  // Where the library has cut out the middle of a name, the brackets around the cut do not pair.
  const cut = hashSuffix.test(name) && /^([^<]+)(<.*[^<]\.\.\..*>)([^>]*)$/s.exec(name);
  if (cut) return cut.slice(1);
  const parts = [];
  let [start, depth] = [0, 0];
  for (const { 0: token, index } of name.matchAll(tokens)) {
    const opens = token === '<' || token === '(';
    // "(anonymous namespace)" and "a < b" are not arguments.
    if (token.length > 1 || (!depth && !(opens && /[^\s:]/.test(name[index - 1] ?? '')))) continue;
    depth += opens ? 1 : -1;
    if (depth === Number(opens)) parts.push(name.slice(start, start = opens ? index : index + 1));
  }
  return [...parts, name.slice(start)];
}

/** @param {string} text */
const wordsOf = (text) => [...new Set(text.match(/[\p{L}\d_]+/gu))];

/** @param {string} name @param {string[]} kept Words that stay in their brackets. */
function abridged(name, kept) {
  const text = split(name).map((part, i) => {
    if (i % 2 === 0) {
      const plain = part.replaceAll('(anonymous namespace)::', '');
      return plain.replace(hashSuffix, (hash) => (kept.includes(hash.slice(2)) ? hash : ''));
    }
    const inside = `…${wordsOf(part).filter((word) => kept.includes(word)).join('…')}`;
    return part[0] === '<' ? `<${inside}>` : inside === '…' && name.includes('::') ? '' : `(${inside})`;
  }).join('');
  return text.length < name.length ? text : name;
}

/** Names that would read the same get their rarest words back. @param {string[]} names */
export function shorten(names) {
  const result = new Map(names.map((name) => [name, abridged(name, [])]));
  /** @param {string[]} some */
  const alike = (some) => [...groupBy(some, (name) => result.get(name) ?? '').values()].filter((all) => all[1]);
  for (const group of alike(names)) {
    const holders = groupBy(group.flatMap(wordsOf), String);
    /** @param {string} word */
    const count = (word) => holders.get(word)?.length ?? 0;
    for (const most of [1, 2, Infinity]) {
      for (const name of alike(group).flat()) {
        // A hash tells every name apart, and says nothing.
        const telling = wordsOf(most < Infinity ? name.replace(hashSuffix, '') : name)
          .filter((word) => count(word) < group.length).sort((a, b) => count(a) - count(b));
        result.set(name, abridged(name, telling.slice(0, most)));
      }
    }
    for (const name of alike(group).flat()) result.set(name, name);
  }
  return result;
}

/** Also without return types. Overloads may read the same, since each has its file and line. @param {string[]} names */
export function shortenFunctions(names) {
  return new Map(names.map((name) => {
    // Where the library has cut out the middle of a name, the brackets after the cut do not pair.
    const start = name.replace(/\.\.\..* #[\da-f]+$/, '…');
    return [name, abridged(start, []).replace(/^[^(]* (?=[\w:]+<…)/, '')];
  }));
}

/** Works out the short forms anew if these trees have a name that is new. @param {Phase[]} roots */
export function learnNames(roots) {
  const phases = flatten(roots);
  shortNames = [phases, allFunctions(phases.flatMap((phase) => phase.functions ?? []))].map((all, i) => (
    all.every(({ name }) => shortNames[i].has(name)) ? shortNames[i]
      : (i ? shortenFunctions : shorten)([...new Set(all.map((p) => p.name))])));
}

/** @param {string} name */
export const shortName = (name) => shortNames[0].get(name) ?? shortNames[1].get(name) ?? name;

/**
 * Where a name is cut if even its short form does not fit: before its class, its file or its last letters.
 * @param {string} text
 */
export function cutOf(text) {
  const tail = text.includes('::') ? /([^:]+::)?[^:]+$/ : /^\S+[/\\]/.test(text) ? /[^/\\]+$/ : /(?<=.{12}).{12}$/u;
  const cut = tail.exec(text)?.index ?? text.length;
  return cut < minHead && cut < text.length ? 0 : cut;
}

/** In at most `most` letters, for where no style can cut it. @param {string} text @param {number} most */
export function cutTo(text, most) {
  if (text.length <= most) return text;
  const tail = text.slice(Math.max(cutOf(text), text.length - most + 1));
  return `${text.slice(0, most - 1 - tail.length)}…${tail}`.replace(/\p{Cs}/gu, '');
}
