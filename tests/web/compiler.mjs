// Makes the test host look like a real compiler: over 2,000 paths, 40 levels, C++ names of some 175 characters,
// indirect recursion, 120 threads and requests that wait. To look at it yourself:
//
//   WEB_HOST=build-tests/tests/web/web_host node tests/web/compiler.mjs
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { startHost } from './rig.mjs';

const passes = ['InstCombine', 'GVN', 'SimplifyCFG', 'SROA', 'LICM', 'EarlyCSE', 'JumpThreading', 'LoopUnroll', 'DSE',
  'Reassociate', 'MemCpyOpt', 'SCCP', 'ADCE', 'LoopRotate', 'IndVarSimplify', 'SLPVectorizer', 'Inliner',
  'TailCallElim', 'BDCE', 'Sink'];
const opcodes = ['Add', 'Sub', 'Mul', 'Load', 'Store', 'Call', 'Select', 'PHI', 'ICmp', 'GetElementPtr'];
const analyses = ['DominatorTree', 'LoopInfo', 'ScalarEvolution', 'AAManager', 'MemorySSA', 'AssumptionCache',
  'LazyValueInfo', 'BlockFrequency', 'TargetLibraryInfo'];
const constructs = ['Namespace', 'Class', 'Method', 'Compound', 'For', 'If', 'Lambda', 'Call', 'Cast', 'Template',
  'Concept', 'Initializer', 'Argument'];

const map = 'std::unordered_map<llvm::Value*, llvm::SmallVector<llvm::Instruction*, 8u>>';
export const passName = (pass) => (
  `llvm::detail::PassModel<llvm::Function, llvm::${pass}Pass, ${map}, llvm::PreservedAnalyses>::clone(const Ctx&)`);
const visitName = (opcode) => `llvm::InstVisitor<llvm::Combiner, ${map}>::visit${opcode}(llvm::Instruction&)`;
const analysisName = (name) => `llvm::AnalysisManager<llvm::Function>::getResult<llvm::${name}>(llvm::Function&)`;

/** Levels 2 to 40 of the hottest path, under `compile`. */
export const deepPath = ['Parse', 'Check', 'Transform'].flatMap((verb) => constructs.map((construct) => (
  `clang::(anonymous namespace)::TreeTransform<clang::TemplateInstantiator, ${map}>::${verb}${construct}`
  + '(clang::Decl*, bool)')));

const enter = (name) => `enter ${name.replaceAll(' ', '~')};`;
const call = (name, ms, inside = '') => `${enter(name)} advance ${ms}; ${inside} leave;`;
const each = (items, script) => items.map(script).join('');

/** 1 ms at each level, and `ms` at the last. */
export const descend = (ms) => deepPath.reduceRight((inside, name) => call(name, inside ? 1 : ms, inside), '');

/** 2,020 paths. Pass number i takes 2i + 10 ms of self time, and 100 ms in all below it. */
export const optimize = call('optimize', 0, each(passes, (pass, i) => call(passName(pass), 2 * i + 10,
  each(opcodes, (opcode) => call(visitName(opcode), 1, each(analyses, (name) => call(analysisName(name), 1)))))));

/** `expr` takes 1.12 s from `check`, through expr > term > expr, 0.5 s from `emit` and 0.3 s from `parse`. */
export const expressions = call('check', 10, call('expr', 20, call('term', 100, call('expr', 1000))))
  + call('emit', 10, call('expr', 500)) + call('parse', 10, call('expr', 300));

/** A task that waits in `await_backend`, and then decodes. */
export const request = (detail, waitMs, decodeMs) => `task serve; capture request ${detail}; enter await_backend;
  suspend; advance ${waitMs}; resume; leave; ${call('decode', decodeMs)} leave; end;`;

/** Each of 119 workers has done a job, but for number 100, which is 40 levels down in a phase with a budget. */
const workers = `budget ${deepPath.at(-1).replaceAll(' ', '~')} 5000;` + each([...Array(119).keys()], (i) => (
  `thread worker-${i}; ${i === 100 ? each(['compile', ...deepPath], enter) : call('job', 0)}`));

/** The phases alone, on one thread. */
export const compile = call('compile', 0, descend(4000) + optimize + expressions);

/** All of it, in steps that the history keeps. */
export async function runCompiler(host) {
  const observed = (seconds) => `latency GET /compile ${seconds}; latency GET /status 0.004; latency PUT /cache 0.02;`;
  await host.step(`${observed(0.05)} depth jobs 3; depth io 8; advance 1`);
  await host.step(`capture file src/llvm/lib/Transforms/InstCombine/InstCombineAddSub.cpp; ${compile} leave;
    ${request('/a', 10, 0.01)} ${request('/b', 10, 0.01)} ${request('/slow', 900, 0.06)} ${observed(0.9)}
    request GET 200 90; request GET 404 10; request PUT 200 20; depth jobs 40; gauge heap_bytes 3145728`);
  await host.step(`${workers} thread main; ${observed(0.05)} request GET 200 30; depth jobs 5; advance 6000`);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  test('a compiler, until Enter is pressed', async (t) => {
    const host = await startHost(t);
    await runCompiler(host);
    console.log(host.url);
    await new Promise((resolve) => { process.stdin.once('data', resolve).once('end', resolve); });
    process.stdin.pause();
  });
}
