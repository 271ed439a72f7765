// Trees of sampled functions, by the rules of the library's model/functions.h.
import { weights } from './measures.js';
import { groupBy, sum } from './phase.js';

/** @param {Sampled[]} [functions] */
export const sampledNs = (functions = []) => sum(functions, ({ cpu }) => cpu);

/** The time as the innermost function. @param {Sampled} one */
export const ownNs = ({ cpu, children }) => Math.max(0, cpu - sampledNs(children));

/** @param {Sampled[]} [functions] */
export const byIdentity = (functions = []) => new Map(functions.map((one) => [one.id, one]));

/** These and all below them. @param {Sampled[]} [functions] @param {Sampled[]} [out] */
export function allFunctions(functions = [], out = []) {
  for (const one of functions) {
    out.push(one);
    allFunctions(one.children, out);
  }
  return out;
}

/** @param {Sampled[][]} trees @param {TreeKind} [kind] @returns {Sampled[]} */
export function sumFunctions(trees, kind = 'functions') {
  if (trees.length === 1) return trees[0];
  return [...groupBy(trees.flat(), ({ id }) => id).values()].map((same) => {
    const one = { ...same[0], children: sumFunctions(same.map(({ children }) => children), kind) };
    for (const [field] of weights[kind]) one[field] = sum(same, (part) => part[field]);
    return one;
  });
}

/**
 * Leaves out those with no weight left. Live bytes stay the later ones.
 * @param {Sampled[]} later
 * @param {Sampled[]} [earlier]
 * @param {TreeKind} [kind]
 * @returns {Sampled[]}
 */
export function subtractFunctions(later, earlier, kind = 'functions') {
  if (!earlier?.length) return later;
  const known = byIdentity(earlier);
  return later.flatMap((now) => {
    const [one, before] = [{ ...now }, known.get(now.id)];
    for (const [field] of weights[kind]) {
      if (field !== 'live') one[field] -= Math.min(field === 'growth' ? Infinity : one[field], before?.[field] ?? 0);
    }
    return weights[kind].some(([field]) => one[field])
      ? { ...one, children: subtractFunctions(one.children, before?.children, kind) } : [];
  });
}

/** Each function once, with its own weights. @param {Sampled[]} functions @param {TreeKind} kind */
export function flatFunctions(functions, kind) {
  return sumFunctions([[], allFunctions(functions).map((whole) => {
    const own = { ...whole, children: [] };
    for (const [field] of weights[kind]) own[field] -= sum(whole.children, (child) => child[field]);
    return own;
  })], kind);
}

/** Its file and line. @param {Sampled} one */
export const placeOf = ({ file, line }) => (file && line ? `${file}:${line}` : file);

/** Without the folders. @param {Sampled} one */
export const shortPlaceOf = (one) => placeOf(one).slice(one.file.lastIndexOf('/') + 1);
