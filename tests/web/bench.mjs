// What a refresh costs the page's main thread with 10,000 paths and 10,000 series, and whether its memory is flat;
// and what a frame of the trace costs it with 100,000 calls.
//
//   WEB_HOST=build/tests/web/web_host node tests/web/bench.mjs [SECONDS_FOR_MEMORY]
import { test } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import { busyTrace, storeDump } from './made_dumps.mjs';
import { atEnd, launchBrowser, startHost, visit } from './rig.mjs';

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

test('a trace of 100,000 calls', async (t) => {
  const host = await startHost(t);
  const browser = await launchBrowser();
  atEnd(t, () => browser.close());
  const page = await visit(t, browser, `${host.url}#tab=trace`, { unhurried: true });
  const metrics = await metricsOf(await page.context().newCDPSession(page));
  await page.choose('Open a dump…', 'busy.json', storeDump(busyTrace(100_000)));
  await page.waitForSelector('canvas');
  await delay(2000);
  /** Presses each key and waits for its frame to be painted. */
  const frames = async (keys) => {
    const times = [];
    for (const key of keys) {
      const before = (await metrics()).TaskDuration;
      await page.evaluate((pressed) => new Promise((resolve) => {
        document.getElementById('lanes').dispatchEvent(new KeyboardEvent('keydown', { key: pressed }));
        requestAnimationFrame(() => setTimeout(resolve));
      }), key);
      times.push(((await metrics()).TaskDuration - before) * 1000);
    }
    return times.sort((a, b) => a - b);
  };
  console.log('trace               main thread CPU per frame, ms: median, worst');
  const gestures = {
    'all calls in sight': 'ad'.repeat(30), 'zooming in to 10 ms and out': ('w'.repeat(17) + 's'.repeat(17)).repeat(2),
  };
  for (const [name, keys] of Object.entries(gestures)) {
    const times = await frames(keys);
    console.log(name.padEnd(48), [times[times.length >> 1], times.at(-1)].map((n) => n.toFixed(1)).join('\t'));
  }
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
