// A real host and a real browser for each test, and ways to read what the page shows.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { after, describe } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';

export const fromWeb = createRequire(new URL('../../web/', import.meta.url));

/** Two seconds of a compiler. Totals in ms: compile 1000 (parse 600 (lex 200), emit 300 (lex 100)), link 500. */
export const story = `enter compile; advance 100
  enter parse; advance 150; tokens 1000; allocate 4096; enter lex; advance 100; leave; free 4096; leave
  enter parse; advance 250; tokens 3000; allocate 2048; enter lex; advance 100; leave; free 2048; leave
  enter emit; advance 200; enter lex; advance 100; leave; leave; leave
  enter link; advance 500; leave; enter _secret; advance 500; leave`;

/** How long anything may take. It is only ever used up by a failure, so it allows for a slow and loaded machine. */
const patienceMs = Number(process.env.WEB_TEST_PATIENCE_MS ?? 120e3);

/** Runs `check` until it stops throwing. */
export async function eventually(check) {
  for (let pauseMs = 20, deadline = Date.now() + patienceMs; ; pauseMs = Math.min(pauseMs * 1.5, 200)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await delay(pauseMs);
    }
  }
}

export const shows = (read, expected) => eventually(async () => assert.deepEqual(await read(), expected));

const endings = new WeakMap();
/** By test: the pages that refresh as soon as a host has run commands. */
const hurried = new WeakMap();

/** A page refreshes when it comes back into sight. One that is closed or loading needs no telling. */
const hurry = (page) => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange'))).catch(() => {});

/** Runs `action` when the test ends, the latest first, so that a page closes before its host. */
export function atEnd(t, action) {
  if (!endings.has(t)) {
    endings.set(t, []);
    t.after(async () => {
      const failures = [];
      for (const ending of endings.get(t)) await Promise.resolve().then(ending).catch((error) => failures.push(error));
      if (failures.length) throw failures[0];
    });
  }
  endings.get(t).unshift(action);
}

/** Starts host.cc's program, which ends with the test `t`. Under the manual clock it starts 2 s old. */
export async function startHost(t, options = {}) {
  const { port = 0, historyBytes = 16 << 20, clock = 'manual', env = {}, program = 'web_host' } = options;
  const variable = program.toUpperCase();
  assert.ok(process.env[variable], `Set ${variable} to the path of the program ${program}, as CTest does.`);
  const child = spawn(process.env[variable], [port, historyBytes, clock], {
    stdio: ['pipe', 'pipe', 'inherit'], env: { ...process.env, OBSERVATORY_TOKEN: '', ...env },
  });
  const exited = once(child, 'exit');
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const url = (await lines.next()).value;
  assert.ok(url, 'The host did not start.');
  const headers = env.OBSERVATORY_TOKEN ? { authorization: `Bearer ${env.OBSERVATORY_TOKEN}` } : {};
  const get = async (path) => (await fetch(new URL(path, url), { headers })).json();
  const send = async (line) => {
    child.stdin.write(`${line}\n`);
    assert.equal((await lines.next()).value, 'ok');
  };
  const hurryPages = () => Promise.all((hurried.get(t) ?? []).map(hurry));
  const sampledAt = async (ms) => assert.equal((await get(`stats/internal/timeline?since=${ms}`)).last_ms, ms);
  const host = {
    url, get,
    /** Stops the process where it is, until the test ends or the result is called. */
    freeze() {
      const thaw = () => child.kill('SIGCONT');
      child.kill('SIGSTOP');
      atEnd(t, thaw);
      return thaw;
    },
    /** Commands with ";" or a new line between them. "~" stands for a space within a word. */
    async run(script) {
      const commands = script.split(/[;\n]/).map((command) => command.trim().replaceAll(' ', '\t')).filter(Boolean);
      await send(commands.join(';').replaceAll('~', ' '));
      await hurryPages();
    },
    /** Runs commands that end by advancing the clock, and has the history sample that moment, until `check` passes. */
    async step(script, check = sampledAt) {
      await host.run(`${script}; sample`);
      const ms = Math.floor((await get('stats.json?since_start=1&filter=none')).elapsed_ns / 1e6);
      // The server skips a sample while its thread is still finishing the last.
      let tries = 0;
      await eventually(async () => {
        if (++tries % 10 === 0) await send('sample');
        await check(ms);
      });
      await hurryPages();
    },
    async stop() {
      child.stdin.end();
      await exited;
    },
  };
  atEnd(t, () => host.stop());
  if (historyBytes && clock === 'manual') await eventually(() => sampledAt(2000));
  return host;
}

/** The path of a browser: what the variable names, or the first of the commands that is on PATH. */
function findBrowser(variable, commands) {
  const script = commands.map((command) => `command -v ${command}`).join(' || ');
  const path = process.env[variable] ?? spawnSync('sh', ['-c', script], { encoding: 'utf8' }).stdout.trim();
  assert.ok(path, `Install ${commands[0]}, or set ${variable} to its path.`);
  return path;
}

/** The headless shell opens a page at half the cost of the whole browser. */
export function launchBrowser(graphics = ['--disable-gpu', '--in-process-gpu', '--disable-software-rasterizer']) {
  const executablePath = findBrowser('CHROMIUM', ['chromium-headless-shell', 'chromium', 'chromium-browser']);
  return fromWeb('playwright-core').chromium.launch({ executablePath, args: ['--disable-quic', ...graphics] });
}

/** That channel drives a stock Firefox, not Playwright's own build. */
export function launchFirefox() {
  const executablePath = findBrowser('FIREFOX', ['firefox-esr', 'firefox']);
  const version = execFileSync(executablePath, ['--version'], { encoding: 'utf8' }).trim();
  assert.ok(Number(version.match(/\d+/)) > 140,
    `Playwright cannot drive ${version}. Install the current Firefox ESR, or set FIREFOX to its path.`);
  return fromWeb('playwright-core').firefox.launch({ channel: 'moz-firefox', executablePath });
}

/**
 * Opens a page, and fails the test `t` if its console gets a warning or an error that `expected` does not match.
 * Unless it is `unhurried`, it does not wait out its second after a host's commands. Other options are those of
 * Playwright's newContext().
 */
export async function visit(t, browser, url, { expected = /$^/, before, unhurried, ...options } = {}) {
  const context = await browser.newContext({ viewport: { width: 1400, height: 900 }, timezoneId: 'UTC', ...options });
  context.setDefaultTimeout(patienceMs);
  const page = await context.newPage();
  if (!unhurried) hurried.set(t, [...hurried.get(t) ?? [], page]);
  const complaints = [];
  page.on('console', (line) => ['error', 'warning'].includes(line.type()) && complaints.push(line.text()));
  // The console shows the worker's failed requests too, but Playwright does not pass those lines on.
  context.on('response', (reply) => reply.status() >= 400 && complaints.push(`${reply.status()} ${reply.url()}`));
  page.on('pageerror', (error) => complaints.push(error.stack));
  atEnd(t, async () => {
    await context.close();
    assert.deepEqual(complaints.filter((text) => !expected.test(text)), []);
  });
  await before?.(page);
  await page.goto(url);
  return Object.assign(page, readers(page));
}

/** It lasts as long as the test `t`. */
export async function scratchFolder(t) {
  const folder = await mkdtemp(join(tmpdir(), 'observatory-'));
  atEnd(t, () => rm(folder, { recursive: true }));
  return folder;
}

/** Uses "Save as HTML", and gives the URL of the file, which lasts as long as the test `t`. */
export async function savePage(t, page) {
  const download = await page.download('Save as HTML');
  const file = join(await scratchFolder(t), download.suggestedFilename());
  await download.saveAs(file);
  return pathToFileURL(file).href;
}

/** The tests of all files that a process has imported share one browser. */
let shared;
let suitesLeft = 0;

/** So that one test works while another waits, they run two at a time. */
export function suite(name, define) {
  suitesLeft++;
  describe(name, { concurrency: 2 }, () => {
    after(async () => --suitesLeft || (await shared)?.close());
    define(async (t, url, options) => visit(t, await (shared ??= launchBrowser()), url, options));
  });
}

/** Fails if axe-core finds a serious fault, or the page scrolls sideways. */
export async function checkAccess(page) {
  if (!await page.evaluate(() => window.axe && true)) {
    await page.evaluate(await readFile(fromWeb.resolve('axe-core/axe.min.js'), 'utf8'));
  }
  const faults = await page.evaluate(async () => (await window.axe.run({ resultTypes: ['violations'] })).violations
    .filter(({ impact }) => ['serious', 'critical'].includes(impact))
    .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`));
  assert.deepEqual(faults, []);
  await shows(() => page.$$eval('html, #view', (all) => all.map((box) => box.scrollWidth - box.clientWidth)), [0, 0]);
}

function readers(page) {
  return {
    /** Each row as its name, with a "." for each level below the top, then these columns. */
    rows: (...labels) => page.evaluate((wanted) => {
      const headings = [...document.querySelectorAll('[role=columnheader]')].map((cell) => cell.textContent);
      return [...document.querySelectorAll('#grid .body [role=row]')].map((row) => [
        '.'.repeat(row.ariaLevel - 1) + row.querySelector('.label').textContent,
        ...wanted.map((label) => row.children[headings.indexOf(label)]?.textContent),
      ].join(' | '));
    }, labels),
    row: (name) => page.locator('#grid .body [role=row]').filter({ has: page.getByText(name, { exact: true }) }),
    /** The names that are on the screen, and under nothing. */
    namesInSight: () => page.$$eval('#grid .body [role=row]', (rows) => rows.filter((row) => {
      const { left, top, bottom } = row.querySelector('.label').getBoundingClientRect();
      return [top + 1, bottom - 1].every((y) => row.contains(document.elementFromPoint(left + 1, y)));
    }).map((row) => row.querySelector('.label').textContent)),
    selected: () => page.$$eval('#grid [aria-selected=true]',
      ([row]) => row && `${row.ariaLevel} ${row.querySelector('.label').textContent}`),
    async pickThread(name) {
      const option = page.locator('#window option', { hasText: new RegExp(`^${name}( \\(|$)`) });
      await page.getByLabel('Thread', { exact: true }).selectOption(await option.getAttribute('value'));
    },
    /** By its label or text. Finding it by role would work out the style and name of every element. */
    button: (name) => page.locator(`button:is([aria-label="${name}"], :text-is("${name}")):visible`),
    facts: () => page.$$eval('#details dl > div',
      (facts) => Object.fromEntries(facts.map((fact) => [...fact.children].map((part) => part.textContent)))),
    /** The lines of a section of the details. */
    section: (title) => page.locator('#details section', { has: page.getByRole('heading', { name: title }) })
      .locator('.link, tr').evaluateAll((lines) => lines.map((line) => (
        [...line.children].map((part) => part.textContent).filter(Boolean).join(' | ')))),
    says: (selector, pattern) => eventually(async () => assert.match(await page.textContent(selector), pattern)),
    /** Gives a file to an entry of the Dump menu. Without content, `name` is a path. */
    async choose(entry, name, content) {
      await page.click('#menu summary');
      const [chooser] = await Promise.all([page.waitForEvent('filechooser'), page.button(entry).click()]);
      await chooser.setFiles(content ? { name, mimeType: 'application/json', buffer: Buffer.from(content) } : name);
    },
    async download(entry) {
      await page.click('#menu summary');
      return (await Promise.all([page.waitForEvent('download'), page.button(entry).click()]))[0];
    },
  };
}
