// The figures that add up. Reading, writing, windows and merged rows all follow these tables.

/**
 * A phase's, with the key's path in a dump. An inclusive figure takes in the children's.
 * @type {{field: Measure, key: string, required?: boolean, inclusive?: boolean}[]}
 */
export const measures = [
  { field: 'calls', key: 'calls', required: true },
  { field: 'total', key: 'total_ns', required: true, inclusive: true },
  { field: 'self', key: 'self_ns', required: true },
  { field: 'computing', key: 'computing_ns' },
  { field: 'blocked', key: 'blocked_ns' },
  { field: 'preempted', key: 'preempted_ns' },
  { field: 'wait', key: 'wait_ns', inclusive: true },
  { field: 'overBudget', key: 'over_budget_calls' },
  { field: 'overhead', key: 'overhead_ns' },
  { field: 'allocated', key: 'memory.allocated_bytes', inclusive: true },
  { field: 'freed', key: 'memory.freed_bytes', inclusive: true },
];

/** With those that splitSelf() works out. @type {{field: Measure, inclusive?: boolean}[]} */
export const rowMeasures = [
  ...measures,
  { field: 'unmeasured' },
  { field: 'busySelf' },
  { field: 'busyTotal', inclusive: true },
  { field: 'totalComputing', inclusive: true },
  { field: 'totalBlocked', inclusive: true },
  { field: 'totalPreempted', inclusive: true },
  { field: 'totalUnmeasured', inclusive: true },
];

/**
 * A dump's own, which older dumps lack. That of a switch, or the like, is absent until it has a value.
 * @type {{field: ProcessMeasure, key: string, ofSwitch?: boolean}[]}
 */
export const processMeasures = [
  { field: 'outside', key: 'outside_ns' },
  { field: 'overhead', key: 'overhead_ns' },
  { field: 'cpu', key: 'cpu_ns' },
  { field: 'unmarkedCpu', key: 'unmarked_cpu_ns', ofSwitch: true },
  { field: 'cpuProfiled', key: 'cpu_profiled_ns', ofSwitch: true },
  { field: 'functionsProfiled', key: 'functions_profiled_ns', ofSwitch: true },
  { field: 'waitsProfiled', key: 'waits_profiled_ns', ofSwitch: true },
  { field: 'heapProfiled', key: 'heap_profiled_ns', ofSwitch: true },
];

/** @type {TreeKind[]} */
export const treeKinds = ['functions', 'waits', 'heap'];

/** The weights of each kind of sampled tree, with their keys in a dump. @type {Record<TreeKind, [Weight, string][]>} */
export const weights = {
  functions: [['cpu', 'cpu_ns']],
  waits: [['blocked', 'blocked_ns']],
  heap: [['allocated', 'allocated_bytes'], ['live', 'live_bytes'], ['growth', 'growth_bytes']],
};

/**
 * The parts of a phase's time, in the order in which they are drawn. The last is what the others leave.
 * @type {{name: string, hint: string, self: Measure, total: Measure}[]}
 */
export const timeParts = [
  { name: 'computing', hint: 'spent running on a core', self: 'computing', total: 'totalComputing' },
  { name: 'blocked', hint: 'spent asleep, or waiting for a lock or for I/O', self: 'blocked', total: 'totalBlocked' },
  { name: 'preempted', hint: 'spent ready to run, but without a core', self: 'preempted', total: 'totalPreempted' },
  { name: 'not measured', hint: 'that may have been any of those', self: 'unmeasured', total: 'totalUnmeasured' },
];

/** What was measured for this much of the time counts as measured throughout. */
export const wholeShare = 0.95;
