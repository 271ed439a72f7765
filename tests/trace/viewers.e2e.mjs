// A real host's known calls, as Chrome's trace engine and speedscope read them.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { after, test } from 'node:test';
import { Types } from '@paulirish/trace_engine';
import { atEnd, eventually, launchBrowser } from '../web/rig.mjs';
import { callsInChrome, callsInSpeedscope, openSpeedscope, parseInChrome } from './readers.mjs';

// speedscope draws with WebGL, which needs the software renderer where there is no GPU.
const browser = await launchBrowser(['--enable-unsafe-swiftshader']);
after(() => browser.close());
const speedscope = await openSpeedscope(browser);

const worker = 'worker "é"';

/** What host.cc's story records, in microseconds. It lasts 3000, and one call is too short to be kept. */
const story = {
  main: [
    'compile 0+1000',
    'compile/parse 0+300',
    'compile/parse/lex 0+60.1',
    'compile/parse/lex 100+200',
    'compile/emit 300+400.3',
    'download 1000+200',
    'download/read 1100+100',
    'download 2100+100',
    'download/read 2100+100',
    'serve 2200+800',
    'serve/request 2200+300',
  ],
  [worker]: ['optimize 800+200', 'optimize/inline 850+150'],
  io: ['download 1700+300', 'download/read 1700+300'],
};

/** By default it starts at a time that a double of microseconds does not hold exactly. */
async function startHost(t, { originNs = 1000e9 + 1, env = {} } = {}) {
  assert.ok(process.env.TRACE_HOST, 'Set TRACE_HOST to the path of viewers_host, as CTest does.');
  const child = spawn(process.env.TRACE_HOST, [originNs], {
    stdio: ['pipe', 'pipe', 'inherit'], env: { ...process.env, ...env },
  });
  const exited = once(child, 'exit');
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const url = (await lines.next()).value;
  const host = {
    originUs: originNs / 1000,
    async ask(command) {
      child.stdin.write(`${command}\n`);
      return (await lines.next()).value;
    },
    call: (name) => host.ask(`call ${Buffer.from(name).toString('hex')}`),
    async get(path) {
      const response = await fetch(url + path);
      assert.equal(response.status, 200);
      return response.text();
    },
    async stop() {
      child.stdin.end();
      assert.deepEqual(await exited, [0, null]);
    },
  };
  atEnd(t, () => host.stop());
  return host;
}

async function startStory(t, options) {
  const host = await startHost(t, options);
  await host.ask('story');
  return host;
}

/** speedscope makes the detail a part of the name, and exports times from the thread's first call. */
function asSpeedscopeHas(lines) {
  const start = /(\d+)(?=\+[\d.]+$)/;
  const [first] = lines[0].match(start);
  return lines.map((line) => line.replace(/^compile/, '$& {"detail":"a.cc"}').replace(start, (us) => us - first));
}

async function expectInBoth(host, text, expected) {
  assert.deepEqual(await callsInChrome(text, host.originUs), expected);
  assert.deepEqual(await callsInSpeedscope(speedscope, text),
    Object.fromEntries(Object.entries(expected).map(([thread, lines]) => [thread, asSpeedscopeHas(lines)])));
}

/** What `call` gives for each of the names in turn. */
const calls = (names, startUs = 0) => names.flatMap((name, i) => (
  [`${name} ${startUs + 100 * i}+100`, `${name}/inner ${startUs + 100 * i}+50`]));

test('the route has the nesting, names and times of every thread', async (t) => {
  const host = await startStory(t);
  await expectInBoth(host, await host.get('/stats.trace'), story);
});

test('Format::trace has them', async (t) => {
  const host = await startStory(t);
  await expectInBoth(host, await host.ask('report'), story);
});

test('the report at exit has them', async (t) => {
  const folder = await mkdtemp(join(tmpdir(), 'trace-'));
  atEnd(t, () => rm(folder, { recursive: true }));
  const host = await startStory(t, { env: { OBSERVATORY_REPORT: join(folder, 'x.trace') } });
  await host.stop();
  await expectInBoth(host, await readFile(join(folder, 'x.trace'), 'utf8'), story);
});

test('calls still nest in a process that is ten days old', async (t) => {
  const host = await startStory(t, { originNs: 10 * 86400e9 + 777 });
  await expectInBoth(host, await host.get('/stats.trace'), story);
});

test('Chrome has the detail, the open call, the process and the links between threads', async (t) => {
  const host = await startStory(t);
  const { Flows, Meta, Renderer } = await parseInChrome(await host.get('/stats.trace'));
  const [[pid, { threads }]] = Renderer.processes;
  assert.equal(Meta.processNames.get(pid).args.name, 'viewers_host');
  const entries = [...threads.values()].flatMap((thread) => thread.entries);
  assert.deepEqual(entries.filter(({ args }) => args).map(({ name, args }) => [name, args]),
    [['compile', { detail: 'a.cc' }]]);
  assert.deepEqual(entries.filter(({ cat, ph }) => ph === 'X' && cat === 'phase,open').map(({ name }) => name),
    ['serve']);
  const moment = ({ tid, ts }) => `${threads.get(tid).name}@${Math.round(ts - host.originUs)}`;
  assert.deepEqual(Flows.flows.map((flow) => flow.map(moment).join(' to ')).sort(),
    ['io@2000 to main@2100', `main@0 to ${worker}@800`, 'main@1200 to io@1700']);
});

test('last keeps whole the calls that overlap it', async (t) => {
  const host = await startStory(t);
  await expectInBoth(host, await host.get('/stats.trace?last=0.0011'), { main: story.main.slice(7), io: story.io });
});

test('filter keeps a phase with its ancestors and descendants', async (t) => {
  const host = await startStory(t);
  await expectInBoth(host, await host.get('/stats.trace?filter=parse'), { main: story.main.slice(0, 4) });
  await expectInBoth(host, await host.get('/stats.trace?filter=in*e'),
    { main: story.main.slice(0, 1), [worker]: story[worker] });
});

test('thread keeps one lane', async (t) => {
  const host = await startStory(t);
  const { id } = JSON.parse(await host.get('/stats.json')).threads.find(({ name }) => name === 'main');
  await expectInBoth(host, await host.get(`/stats.trace?thread=${id}`), { main: story.main });
});

test('seconds has the calls made meanwhile, inside the one that is open', async (t) => {
  const host = await startStory(t);
  // Nothing says when the window opens or closes, so the host calls on until the reply is here.
  const { text, start, end } = await eventually(async () => {
    let text;
    const reply = host.get('/stats.trace?seconds=0.1').finally(() => { text = ''; });
    while (text === undefined) await host.call('tick');
    text = await reply;
    const { start_ns: startNs, end_ns: endNs } = JSON.parse(text).metadata;
    const [start, end] = [startNs, endNs].map((ns) => Math.round(ns / 1000 - host.originUs));
    assert.ok(end > start && start % 100 === 0 && end % 100 === 0, `No whole calls from ${start} to ${end}.`);
    return { text, start, end };
  });
  assert.ok(start >= 3000);
  await expectInBoth(host, text,
    { main: [`serve 2200+${end - 2200}`, ...calls(Array((end - start) / 100).fill('serve/tick'), start)] });
});

test('a trace without calls loads', async (t) => {
  const host = await startStory(t);
  assert.deepEqual(await callsInChrome(await host.get('/stats.trace?filter=absent'), 0), {});
});

test('awkward names stay as they are', async (t) => {
  const host = await startHost(t);
  const names = ['Profile', 'a "b" \\n', 'two\nlines\t\x01', '</script><b>', 'emit<T>(a, b)', '解析 🙂\u2028', '_hidden',
    '__proto__', 'constructor', 'Paint twice'];
  for (const name of [...names, [0x61, 0xff]]) await host.call(name);
  await expectInBoth(host, await host.get('/stats.trace'), { main: calls([...names, 'a\ufffd']) });
});

test('a phase may have the name of any event of Chrome\'s own', async (t) => {
  const names = new Set(Object.values(Types.Events.Name));
  const engine = new URL('node_modules/@paulirish/trace_engine/models/trace/', import.meta.url);
  for (const file of await readdir(engine, { recursive: true })) {
    if (!file.endsWith('.js')) continue;
    const source = await readFile(new URL(file, engine), 'utf8');
    for (const [, name] of source.matchAll(/name [=!]== '([^']+)'/g)) names.add(name);
  }
  assert.ok(names.has('Paint') && names.has('thread_name'));
  const host = await startHost(t);
  for (const name of names) await host.call(name);
  const text = await host.get('/stats.trace');
  const slices = JSON.parse(text).traceEvents.filter(({ ph, name }) => ph === 'X' && name !== 'inner');
  assert.deepEqual(slices.map(({ name }) => name.replace(/ $/, '')), [...names]);
  await expectInBoth(host, text, { main: calls(slices.map(({ name }) => name)) });
});
