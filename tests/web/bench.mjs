// What a refresh costs the page's main thread with 10,000 paths and 10,000 series, and whether its memory is flat.
//
//   WEB_HOST=build/tests/web/web_host node tests/web/bench.mjs [SECONDS_FOR_MEMORY]
import { test } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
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
  const page = await visit(t, browser, host.url, { before: (blank) => blank.addInitScript(countFrames) });
  const session = await page.context().newCDPSession(page);
  // The thread's own CPU time, since the host and the worker compete with it for the cores.
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const metrics = async () => Object.fromEntries(
    (await session.send('Performance.getMetrics')).metrics.map(({ name, value }) => [name, value]));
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
