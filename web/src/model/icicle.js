// The icicle graph: each phase as wide as its total, under its caller.
import { phaseName } from './colours.js';
import { percent } from './format.js';
import { timesOf } from './phase_columns.js';
import { childKey } from './phase.js';
import { matcher } from './view.js';

const minWidth = 0.002;
const maxBlocks = 400;

/**
 * Siblings stay in first-recorded order, so that blocks do not trade places as times change.
 * @param {Tree} tree
 * @param {Dump} dump
 * @param {View} view
 */
export function icicle({ roots, top, focusOnPath }, dump, view) {
  const time = timesOf(dump);
  const matches = matcher(view);
  const byPath = view.mode === 'top-down';
  /** @type {Block[]} */
  const blocks = [];
  // Level by level, so that the limit on blocks cuts the deepest.
  const queue = [{ phases: roots, left: 0, depth: 0 }];
  for (const { phases, left: start, depth } of queue) {
    let left = start;
    for (const phase of phases) {
      const { key, name } = phase;
      const width = phase.total / top.total;
      if (width >= minWidth && blocks.length < maxBlocks) {
        const select = byPath ? key : childKey('', name);
        blocks.push({
          ...phaseName(name), depth, left, width, select, focus: focusOnPath(phase), text: time(phase.total),
          tip: `${time(phase.total)} total (${percent(width)}), ${time(phase.self)} self`,
          selected: select === view.select,
          dim: !!matches && !matches(name),
        });
        queue.push({ phases: phase.children, left, depth: depth + 1 });
      }
      left += width;
    }
  }
  return blocks;
}
