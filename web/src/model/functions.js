// Trees of sampled functions, by the rules of the library's model/functions.h.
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

/** @param {Sampled[][]} trees @returns {Sampled[]} */
export function sumFunctions(trees) {
  if (trees.length === 1) return trees[0];
  return [...groupBy(trees.flat(), ({ id }) => id).values()].map((same) => (
    { ...same[0], cpu: sampledNs(same), children: sumFunctions(same.map(({ children }) => children)) }));
}

/** Leaves out those with no time left. @param {Sampled[]} later @param {Sampled[]} [earlier] @returns {Sampled[]} */
export function subtractFunctions(later, earlier) {
  if (!earlier?.length) return later;
  const known = byIdentity(earlier);
  return later.flatMap((one) => {
    const before = known.get(one.id);
    const cpu = one.cpu - (before?.cpu ?? 0);
    return cpu > 0 ? { ...one, cpu, children: subtractFunctions(one.children, before?.children) } : [];
  });
}

/** Its file and line. @param {Sampled} one */
export const placeOf = ({ file, line }) => (file && line ? `${file}:${line}` : file);

/** Without the folders. @param {Sampled} one */
export const shortPlaceOf = (one) => placeOf(one).slice(one.file.lastIndexOf('/') + 1);
