// Loads a trace in two viewers. Each gives { thread: [line] }, with a line "outer/inner START+DURATION" for each call,
// in microseconds. The nesting is the viewer's own.
import { readFile } from 'node:fs/promises';
import { Handlers, TraceModel } from '@paulirish/trace_engine';
import { polyfillDOMRect } from '@paulirish/trace_engine/analyze-trace.mjs';

polyfillDOMRect();

/** To 10 ns, since a slice may end a nanosecond early for each level of nesting. */
const rounded = (us) => Math.round(us * 100) / 100 + 0;

const line = (path, start, duration) => `${path.join('/')} ${rounded(start)}+${rounded(duration)}`;

/** What the engine of Chrome's Performance panel makes of the text. */
export async function parseInChrome(text) {
  const { traceEvents, metadata } = JSON.parse(text);
  const model = TraceModel.Model.createWithAllHandlers();
  await model.parse(traceEvents, { metadata });
  return model.parsedTrace().data;
}

export async function callsInChrome(text, originUs) {
  const lines = ({ entry, children }, above) => {
    if (entry.ph !== 'X') return [];
    const path = [...above, entry.name];
    return [line(path, entry.ts - originUs, entry.dur), ...children.flatMap((child) => lines(child, path))];
  };
  return Object.fromEntries(Handlers.Threads.threadsInTrace(await parseInChrome(text))
    .map(({ name, tree }) => [name, [...tree.roots].flatMap((root) => lines(root, []))]));
}

export async function openSpeedscope(browser) {
  const page = await browser.newPage({ offline: true });
  page.setDefaultTimeout(120_000);
  await page.goto(new URL('../pprof/node_modules/speedscope/dist/release/index.html', import.meta.url).href);
  return page;
}

/** Imports the text, and reads what speedscope then exports in its own format. Each thread starts at zero there. */
export async function callsInSpeedscope(page, text) {
  await page.reload();
  await page.setInputFiles('input[type=file]', { name: 'x.trace', mimeType: '', buffer: Buffer.from(text) });
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Export').click()]);
  const { shared, profiles } = JSON.parse(await readFile(await download.path(), 'utf8'));
  return Object.fromEntries(profiles.map(({ name, unit, events }) => {
    if (unit !== 'microseconds') throw new Error(`speedscope took the times for ${unit}.`);
    const calls = [];
    const stack = [];
    for (const { type, frame, at } of events) {
      if (type === 'O') {
        stack.push({ path: [...stack.at(-1)?.path ?? [], shared.frames[frame].name], start: at });
        calls.push(stack.at(-1));
      } else {
        stack.pop().end = at;
      }
    }
    const thread = name.replace(/^viewers_host \(pid \d+\), (.*) \(tid \d+\)$/, '$1');
    return [thread, calls.map(({ path, start, end }) => line(path, start, end - start))];
  }));
}
