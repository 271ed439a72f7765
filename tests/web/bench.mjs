// What a refresh costs the page's main thread with 10,000 paths and 10,000 series, and whether its memory is flat;
// and what a frame of the trace costs it with 100,000 calls, and with all that a host keeps.
//
//   WEB_HOST=build/tests/web/web_host node tests/web/bench.mjs [SECONDS_FOR_MEMORY]
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import { busyTrace, storeDump } from './made_dumps.mjs';
import { atEnd, launchBrowser, scratchFolder, startHost, visit } from './rig.mjs';

const memorySeconds = Number(process.argv[2] ?? 120);
const refreshes = 15;
const views = {
  'tree, all open': '#all=open&select=group+5',
  'tree, last 10 s': '#all=open&window=10',
  'bottom-up': '#mode=bottom-up',
  'metrics, all open': '#tab=metrics&all=open',
};

/** Counts the frames that the engine sends. */
function countFrames() {
  window.framesSeen = 0;
  window.Worker = class extends Worker {
    constructor(...args) {
      super(...args);
      this.addEventListener('message', ({ data }) => { if (data.result?.table) window.framesSeen++; });
    }
  };
}

/** The heaps of the page and of its worker after a collection, in MiB. */
async function heaps(session, worker) {
  await session.send('HeapProfiler.collectGarbage');
  await worker('HeapProfiler.collectGarbage');
  const sizes = [await session.send('Runtime.getHeapUsage'), await worker('Runtime.getHeapUsage')];
  return sizes.map(({ usedSize }) => (usedSize / 2 ** 20).toFixed(1));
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
  const first = await timed(async () => {
    await open(page);
    await page.waitForFunction(() => document.querySelector('canvas'), null, { polling: 200 });
  });
  console.log(`${name}: main thread CPU, ms: median, 95th percentile, worst`);
  console.log('first picture'.padEnd(48), first.toFixed(1));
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

test('a trace of 100,000 calls in 24 rows', async (t) => {
  const file = join(await scratchFolder(t), 'busy.json');
  await writeFile(file, storeDump(busyTrace(100_000)));
  await measureTrace(t, '100,000 calls', `${(await startHost(t)).url}#tab=trace`,
    (page) => page.choose('Open a dump…', file));
});

test('a host whose trace is full', async (t) => {
  const host = await startHost(t);
  await host.run('stall 1000000');
  const calls = (await host.get('stats.json?trace=1')).trace.lanes.reduce((sum, lane) => sum + lane.calls.length, 0);
  await measureTrace(t, `${calls.toLocaleString('en')} calls`, host.url, (page) => page.button('Trace').click());
});

test('10,000 paths and 10,000 series', async (t) => {
  const host = await startHost(t, { clock: 'real' });
  let running = true;
  const load = (async () => {
    for (; running; await delay(500)) await host.run('many 10000');
  })();
  const browser = await launchBrowser();
  atEnd(t, async () => {
    running = false;
    await Promise.all([load, browser.close()]);
  });
  const page = await visit(t, browser, host.url,
    { unhurried: true, before: (blank) => blank.addInitScript(countFrames) });
  const session = await page.context().newCDPSession(page);
  const metrics = await metricsOf(session);
  const nextFrame = async () => {
    const seen = await page.evaluate(() => window.framesSeen);
    await page.waitForFunction((count) => window.framesSeen > count, seen, { polling: 100 });
    await delay(200);
  };

  console.log('view                main thread CPU per refresh, ms: median, worst   seconds between refreshes');
  for (const [name, hash] of Object.entries(views)) {
    await page.goto(host.url + hash);
    for (let i = 0; i < 4; i++) await nextFrame();
    const [times, start] = [[], performance.now()];
    while (times.length < refreshes) {
      const before = (await metrics()).TaskDuration;
      await nextFrame();
      times.push(((await metrics()).TaskDuration - before) * 1000);
    }
    times.sort((a, b) => a - b);
    const period = (performance.now() - start) / refreshes / 1000;
    console.log(name.padEnd(48), [times[refreshes >> 1], times.at(-1), period].map((n) => n.toFixed(1)).join('\t'));
  }

  await page.goto(host.url + views['tree, last 10 s']);
  const worker = await workerSession(session);
  console.log('second\tpage MiB\tworker MiB\tDOM nodes');
  for (let part = 1; part <= 6; part++) {
    await delay((memorySeconds * 1000) / 6);
    await nextFrame();
    const sizes = await heaps(session, worker);
    console.log([(memorySeconds * part) / 6, ...sizes, (await metrics()).Nodes].join('\t'));
  }
  console.log(await page.textContent('#footer span:last-child'));
});
