// What a refresh costs the page's main thread with 10,000 paths and 10,000 series, and whether its memory is flat;
// and what a frame of the trace costs it with 100,000 calls, with a million, and with all that a host keeps.
//
//   WEB_HOST=build/tests/web/web_host node [--test-name-pattern=trace|refresh|heap] tests/web/bench.mjs [HEAP_SECONDS]
import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import { busyTrace, storeDump } from './made_dumps.mjs';
import { atEnd, launchBrowser, scratchFolder, startHost, visit } from './rig.mjs';

/** The longest that the worker keeps anything of a running program: the chart's steps, and a value's course. */
const historySeconds = 600;
const heapSeconds = Number(process.argv[2] ?? 720);
const heapSamples = 12;
/** Both heaps rise a little over this many, even with a tiny dump, and then stop. */
const warmUpRefreshes = 900;
/** From the first third of those to the last. */
const maxGrowthMiB = 0.25;
const refreshes = 15;
const views = {
  'tree, all open': '#all=open&select=group+5',
  'tree, last 10 s': '#all=open&window=10',
  'tree, last 10 s, details': '#all=open&window=10&select=group+5',
  'bottom-up': '#mode=bottom-up',
  flat: '#mode=flat',
  'metrics, all open': '#tab=metrics&all=open',
};

/** Counts the frames that the engine sends. window.hold() waits for the next refresh, and stops it until release(). */
function watchEngine() {
  let onheld;
  window.framesSeen = 0;
  window.hold = () => new Promise((resolve) => { onheld = resolve; });
  window.Worker = class extends Worker {
    constructor(...args) {
      super(...args);
      this.addEventListener('message', ({ data }) => { if (data.result?.table) window.framesSeen++; });
    }

    postMessage(call) {
      if (!onheld || call.method !== 'refresh' || !call.args[1]) return super.postMessage(call);
      window.release = () => super.postMessage(call);
      onheld();
      onheld = undefined;
    }
  };
}

/** In MiB after a collection, with the strings and buffers that lie outside the heap itself. */
async function heapOf(send) {
  await send('HeapProfiler.collectGarbage');
  const { usedSize, backingStorageSize } = await send('Runtime.getHeapUsage');
  return (usedSize + backingStorageSize) / 2 ** 20;
}

/** Playwright has no DevTools session for a worker, so its commands go through the page's. */
async function workerSession(session) {
  const { targetInfos } = await session.send('Target.getTargets');
  const { targetId } = targetInfos.find(({ type }) => type === 'worker');
  const { sessionId } = await session.send('Target.attachToTarget', { targetId, flatten: false });
  return (method) => new Promise((resolve) => {
    session.once('Target.receivedMessageFromTarget', ({ message }) => resolve(JSON.parse(message).result));
    session.send('Target.sendMessageToTarget', { sessionId, message: JSON.stringify({ id: 1, method }) });
  });
}

/** Gives a function that reads the page's counters. Times are the main thread's own CPU time, since others compete. */
async function metricsOf(session) {
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  return async () => Object.fromEntries(
    (await session.send('Performance.getMetrics')).metrics.map(({ name, value }) => [name, value]));
}

/** Prints the main thread's time for a trace's first picture, and then for each frame of some gestures. */
async function measureTrace(t, name, url, open) {
  const browser = await launchBrowser();
  atEnd(t, () => browser.close());
  const page = await visit(t, browser, url, { unhurried: true });
  const metrics = await metricsOf(await page.context().newCDPSession(page));
  const timed = async (action) => {
    const before = (await metrics()).TaskDuration;
    await action();
    return ((await metrics()).TaskDuration - before) * 1000;
  };
  await page.says('#status', /Live/);
  const start = performance.now();
  const first = await timed(async () => {
    await open(page);
    await page.waitForFunction(() => document.querySelector('canvas'), null, { polling: 200 });
  });
  const seconds = (performance.now() - start) / 1000;
  console.log(`${name}: main thread CPU, ms: median, 95th percentile, worst`);
  console.log('first picture'.padEnd(48), first.toFixed(1), `(after ${seconds.toFixed(1)} s)`);
  await page.button('All').click();

  /** Sends an event, and waits for its frame to be painted. */
  const frame = (event) => page.evaluate(({ key, clientX }) => new Promise((resolve) => {
    document.querySelector('canvas').dispatchEvent(key ? new KeyboardEvent('keydown', { key, bubbles: true })
      : new PointerEvent('pointermove', { clientX, clientY: 160 }));
    requestAnimationFrame(() => setTimeout(resolve));
  }), event);
  const keys = (text) => [...text].map((key) => ({ key }));
  const gestures = {
    'zooming in 1,000 times and out': keys(('w'.repeat(17) + 's'.repeat(17)).repeat(2)),
    'panning with two thirds in sight': keys(`w${'ad'.repeat(30)}s`),
    'hovering with all in sight': Array.from({ length: 60 }, (_, i) => ({ clientX: 100 + 20 * i })),
  };
  for (const [gesture, events] of Object.entries(gestures)) {
    const times = [];
    for (const event of events) times.push(await timed(() => frame(event)));
    times.sort((a, b) => a - b);
    const figures = [0.5, 0.95, 1].map((part) => times[Math.ceil(times.length * part) - 1].toFixed(1));
    console.log(gesture.padEnd(48), figures.join('\t'));
  }
}

for (const count of [100_000, 1_000_000]) {
  const name = `${count.toLocaleString('en')} calls`;
  test(`a trace of ${name} in 24 rows`, async (t) => {
    const file = join(await scratchFolder(t), 'busy.json');
    await writeFile(file, storeDump(busyTrace(count)));
    await measureTrace(t, name, `${(await startHost(t)).url}#tab=trace`, (page) => page.choose('Open a dump…', file));
  });
}

test('a host whose trace is full', async (t) => {
  const host = await startHost(t);
  await host.run('stall 1000000');
  const calls = (await host.get('stats.json?trace=1')).trace.lanes.reduce((sum, lane) => sum + lane.calls.length, 0);
  await measureTrace(t, `${calls.toLocaleString('en')} calls`, host.url, (page) => page.button('Trace').click());
});

/** Opens a page whose refreshes can be awaited and timed. */
async function watchedPage(t, url) {
  const browser = await launchBrowser();
  atEnd(t, () => browser.close());
  const page = await visit(t, browser, url, { unhurried: true, before: (blank) => blank.addInitScript(watchEngine) });
  const session = await page.context().newCDPSession(page);
  const metrics = await metricsOf(session);
  /** Waits for the next frame to be painted, and gives the main thread's milliseconds until then. */
  const nextFrame = async () => {
    const before = (await metrics()).TaskDuration;
    const seen = await page.evaluate(() => window.framesSeen);
    await page.waitForFunction((count) => window.framesSeen > count, seen, { polling: 100 });
    await delay(200);
    return ((await metrics()).TaskDuration - before) * 1000;
  };
  return { page, session, metrics, nextFrame };
}

const refreshHeading = 'view                main thread CPU per refresh, ms: median, worst   seconds between refreshes';

async function measureRefreshes(name, nextFrame) {
  for (let i = 0; i < 4; i++) await nextFrame();
  const [times, start] = [[], performance.now()];
  while (times.length < refreshes) times.push(await nextFrame());
  times.sort((a, b) => a - b);
  const period = (performance.now() - start) / refreshes / 1000;
  console.log(name.padEnd(48), [times[refreshes >> 1], times.at(-1), period].map((n) => n.toFixed(1)).join('\t'));
}

test('a refresh with 10,000 paths and 10,000 series', async (t) => {
  const host = await startHost(t, { clock: 'real' });
  let running = true;
  const load = (async () => {
    for (; running; await delay(500)) await host.run('many 10000');
  })();
  atEnd(t, () => {
    running = false;
    return load;
  });
  const { page, nextFrame } = await watchedPage(t, host.url);
  console.log(refreshHeading);
  for (const [name, hash] of Object.entries(views)) {
    await page.goto(host.url + hash);
    await measureRefreshes(name, nextFrame);
  }
});

// Under a real clock a dump grows for hours, as rare durations reach more buckets. This host's soon stops growing.
test('the heaps with 10,000 paths and 10,000 series', async (t) => {
  const host = await startHost(t);
  let second = 0;
  const step = () => {
    second++;
    return host.step('cycle 10000; advance 910');
  };
  await step();
  const { page, session, metrics, nextFrame } = await watchedPage(t, host.url + views['tree, last 10 s, details']);
  await nextFrame();
  await page.evaluate(() => window.hold());
  const worker = await workerSession(session);
  /** Between two refreshes, so that every sample finds the worker in the same state. */
  const sample = async () => {
    const heaps = [await heapOf((method) => session.send(method)), await heapOf(worker)];
    const { Nodes } = await metrics();
    const dumpMiB = (await (await fetch(`${host.url}.json`)).arrayBuffer()).byteLength / 2 ** 20;
    console.log([second, ...[dumpMiB, ...heaps].map((size) => size.toFixed(2)), Nodes].join('\t'));
    return heaps;
  };
  /** The page waits for the host, so a slow machine only makes the run longer. Gives the refresh's milliseconds. */
  const runFrame = async (seconds) => {
    for (let i = 0; i < seconds; i++) await step();
    const before = (await metrics()).TaskDuration;
    await page.evaluate(() => {
      window.release();
      return window.hold();
    });
    return ((await metrics()).TaskDuration - before) * 1000;
  };

  console.log("host's second, MiB of its dump, of the page and of the worker, DOM nodes");
  console.log('While the dump and the history fill, at ten seconds to a refresh:');
  for (const until of [10, 20, 30, historySeconds / 2, historySeconds + 30]) {
    while (second < until) await runFrame(10);
    await sample();
  }
  console.log('While the page warms up, at one:');
  for (let i = 1; i <= warmUpRefreshes; i++) {
    await runFrame(1);
    if (i % 300 === 0) await sample();
  }
  console.log('Steady:');
  const samples = [];
  while (samples.length < heapSamples) {
    for (let i = 0; i < heapSeconds / heapSamples; i++) await runFrame(1);
    samples.push(await sample());
  }
  console.log(await page.textContent('#footer span:last-child'));
  console.log(refreshHeading);
  await measureRefreshes('tree, last 10 s, details, full history', () => runFrame(1));
  const third = heapSamples / 3;
  const growths = ['page', 'worker'].map((name, i) => {
    const [first, last] = [samples.slice(0, third), samples.slice(-third)]
      .map((some) => some.reduce((sum, heaps) => sum + heaps[i], 0) / third);
    console.log(`${name}: mean of the first third ${first.toFixed(2)} MiB, of the last ${last.toFixed(2)} MiB`);
    return last - first;
  });
  assert.ok(Math.max(...growths) < maxGrowthMiB, 'A heap grew.');
});
