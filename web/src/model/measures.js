// The figures that add up. Reading, writing, windows and merged rows all follow these tables.

/**
 * A phase's, with the key's path in a dump. An inclusive figure takes in the children's.
 * @type {{field: Measure, key: string, required?: boolean, inclusive?: boolean}[]}
 */
export const measures = [
  { field: 'calls', key: 'calls', required: true },
  { field: 'total', key: 'total_ns', required: true, inclusive: true },
  { field: 'self', key: 'self_ns', required: true },
  { field: 'blocked', key: 'blocked_ns' },
  { field: 'preempted', key: 'preempted_ns' },
  { field: 'wait', key: 'wait_ns', inclusive: true },
  { field: 'overBudget', key: 'over_budget_calls' },
  { field: 'overhead', key: 'overhead_ns' },
  { field: 'allocated', key: 'memory.allocated_bytes', inclusive: true },
];

/** With those that splitSelf() works out. @type {{field: Measure, inclusive?: boolean}[]} */
export const rowMeasures = [
  ...measures,
  { field: 'computing' },
  { field: 'totalComputing', inclusive: true },
  { field: 'totalBlocked', inclusive: true },
  { field: 'totalPreempted', inclusive: true },
];

/**
 * A dump's own, which older dumps lack. That of a switch is absent until the switch is turned on.
 * @type {{field: ProcessMeasure, key: string, ofSwitch?: boolean}[]}
 */
export const processMeasures = [
  { field: 'outside', key: 'outside_ns' },
  { field: 'overhead', key: 'overhead_ns' },
  { field: 'cpu', key: 'cpu_ns' },
  { field: 'cpuProfiled', key: 'cpu_profiled_ns', ofSwitch: true },
  { field: 'functionsProfiled', key: 'functions_profiled_ns', ofSwitch: true },
];
