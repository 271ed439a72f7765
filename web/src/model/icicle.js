// The icicle graph: each phase as wide as its total, under its caller.
import { phaseName } from './colours.js';
import { percent } from './format.js';
import { childRows, functionLabel } from './function_rows.js';
import { placeOf } from './functions.js';
import { timesOf } from './phase_columns.js';
import { childKey, sum } from './phase.js';
import { isByCpu, isSplit, timeFields } from './profiling.js';
import { foldId, matcher } from './view.js';

const minWidth = 0.002;
const maxBlocks = 400;

/**
 * Siblings stay in first-recorded order, so that blocks do not trade places as times change. Self time opens into its
 * functions where the tree has it open, or has the selection in it.
 * @param {Tree} tree
 * @param {Dump} dump
 * @param {View} view
 * @param {Phase} [opened] The phase that has the selection in its self time.
 */
export function icicle({ roots, top, focusOnPath }, dump, view, opened) {
  const time = timesOf(dump);
  const matches = matcher(view);
  const byPath = view.mode === 'top-down';
  const by = timeFields(dump, view);
  const cpu = isByCpu(dump, view) ? ' CPU' : '';
  /** @type {Block[]} */
  const blocks = [];
  // Level by level, so that the limit on blocks cuts the deepest.
  const queue = [{ phases: roots, left: 0, depth: 0, scale: 1 }];
  for (const { phases, left: start, depth, scale } of queue) {
    let left = start;
    for (const phase of phases) {
      const { key, name, owner, sampled } = phase;
      const [total, self] = [phase[by.total], phase[by.self]];
      const width = (total * scale) / top[by.total];
      if (width >= minWidth && blocks.length < maxBlocks) {
        const select = byPath ? key : childKey('', (owner ?? phase).name);
        const mark = sampled ? '≈' : cpu && !isSplit(phase, 'total') ? '≥' : '';
        const place = sampled?.file ? `${placeOf(sampled)}\n` : '';
        blocks.push({
          ...(owner ? functionLabel(phase) : phaseName(name)), depth, left, width, select,
          focus: focusOnPath(owner ?? phase), text: mark + time(total),
          tip: `${place}${mark}${time(total)} total${cpu || (total < phase.total ? ' less idle' : '')} `
            + `(${percent(width)}), ${mark}${time(self)} self`,
          selected: select === view.select && (byPath || !owner),
          dim: !!matches && !matches(name),
        });
        const closed = owner && !sampled && owner !== opened
          && !(byPath ? view.folds.get(foldId('top-down', key)) : select === view.select);
        const children = closed ? [] : childRows(phase);
        // Samples fit into self time, but may not into its computing.
        const fit = owner && !sampled ? Math.min(1, total / sum(children, (child) => child.total)) : scale;
        queue.push({ phases: children, left, depth: depth + 1, scale: fit });
      }
      left += width;
    }
  }
  return blocks;
}
