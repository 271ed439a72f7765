import assert from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import { it } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import { dumpText, phase } from './made_dumps.mjs';
import { startProxy } from './proxy.mjs';
import { checkAccess, eventually, fromWeb, shows, startHost, story, suite } from './rig.mjs';

suite('manners', (visit) => {
  it('loads under 100 KB, gzipped, with its worker and the copy that it keeps for saving', async (t) => {
    const host = await startHost(t);
    await host.run(story);
    const proxy = await startProxy(t, host);
    const page = await visit(t, proxy.url);
    await page.row('link').waitFor();
    await page.download('Save as HTML');
    const files = proxy.sent.filter(({ path }) => path === '/stats' || path.includes('/assets/'));
    for (const { path, headers } of files) {
      assert.equal(headers['content-encoding'], 'gzip', path);
      assert.match(headers['content-security-policy'], /script-src 'self'; worker-src 'self';/);
      assert.equal(headers['cache-control'] === 'no-store', path === '/stats', path);
    }
    const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
    t.diagnostic(`${bytes} bytes in ${files.length} replies`);
    assert.ok(files.some(({ path }) => path.endsWith('/main.js')) && bytes <= 100e3, `${bytes} bytes`);
  });

  it('serves each module as it is written, but for its imports and comments', async (t) => {
    const { url } = await startHost(t);
    const folder = new URL('../../web/src/', import.meta.url);
    const tokensOf = (script) => fromWeb('espree').tokenize(script, { ecmaVersion: 'latest', sourceType: 'module' })
      .map(({ value }) => `${value}\0`).join('');
    let rest = tokensOf(await (await fetch(`${url}/internal/assets/main.js`)).text());
    for (const file of (await readdir(folder, { recursive: true })).filter((name) => name.endsWith('.js'))) {
      const source = tokensOf((await readFile(new URL(file, folder), 'utf8')).replace(/^import [^;]*;\n/gm, ''));
      assert.ok(rest.includes(source), file);
      rest = rest.replace(source, '');
    }
    assert.equal(rest, '');
  });

  it('keeps selection, expansion, scroll and focus over a refresh, and the view over a reload', async (t) => {
    const host = await startHost(t);
    await host.run('many 300; enter group~1; advance 5; leave');
    const page = await visit(t, host.url);
    await page.row('group 1').waitFor();
    await page.button('Expand all').click();
    await page.button('Phase').click();
    await shows(async () => (await page.rows()).slice(0, 2), ['group 0', '.step 1']);
    await page.$eval('#grid', (grid) => grid.scrollTo(0, 26 * 95));
    await page.row('group 1').locator('.twisty').click();
    await page.row('group 2').click();
    const state = () => page.evaluate(() => [document.getElementById('grid').scrollTop, document.activeElement.id,
      document.querySelector('#grid [aria-selected=true] .label')?.textContent,
      document.querySelector('#grid [aria-expanded=false] .label')?.textContent]);
    await shows(state, [26 * 95, 'grid', 'group 2', 'group 1']);
    await host.run('enter group~2; advance 7; leave');
    await shows(async () => (await page.facts()).Total, '7.00 ms');
    assert.deepEqual(await state(), [26 * 95, 'grid', 'group 2', 'group 1']);
    assert.ok(await page.locator('#grid [role=row]').count() < 80);

    await page.waitForURL(/select=group\+2/);
    await page.reload();
    await shows(async () => (await state()).slice(2), ['group 2', 'group 1']);
  });

  it('does not reorder rows under the pointer', async (t) => {
    const host = await startHost(t);
    await host.run('enter a; advance 20; leave; enter b; advance 10; leave');
    const page = await visit(t, host.url);
    await page.row('b').hover();
    await host.run('enter b; advance 30; leave; enter c; advance 90; leave');
    await shows(() => page.rows('Total'), ['a | 20.0 ms', 'b | 40.0 ms', 'c | 90.0 ms']);
    await page.hover('h1');
    await shows(() => page.rows(), ['c', 'b', 'a']);
  });

  it('works by keyboard alone', async (t) => {
    const host = await startHost(t);
    await host.run(story);
    const page = await visit(t, host.url);
    await page.row('link').waitFor();
    const press = async (keys) => {
      for (const key of keys.split(' ')) await page.keyboard.press(key);
    };
    const selected = () => page.evaluate(() => {
      const id = document.activeElement.getAttribute('aria-activedescendant');
      return document.getElementById(id)?.querySelector('.label').textContent;
    });
    await eventually(async () => {
      await press('Tab');
      assert.equal(await page.evaluate(() => document.activeElement.role), 'treegrid');
    });
    await press('End ArrowUp ArrowRight ArrowRight');
    await shows(() => page.rows(), ['compile', '.parse', '..lex', '.emit', '..lex', 'link']);
    await shows(selected, 'lex');
    await press('ArrowLeft Enter');
    await shows(() => page.rows(), ['emit', '.lex']);
    await press('Backspace Backspace Home Space');
    await shows(() => page.rows(), ['compile', 'link']);
    await press('/ l i n ArrowDown Home');
    await shows(selected, 'link');
    await press('p');
    await page.says('#status', /Paused/);
    await press('?');
    await page.getByRole('dialog').waitFor();
  });

  it('keeps the keyboard’s focus when the details close and when the tree is empty', async (t) => {
    const host = await startHost(t);
    await host.run(story);
    const page = await visit(t, `${host.url}#select=link&focus=link`);
    const focused = () => page.evaluate(() => document.activeElement.id);
    await page.button('Close the details').press('Enter');
    await shows(focused, 'grid');
    await page.keyboard.press('m');
    await page.says('#empty', /Nothing ran here/);
    await shows(focused, 'empty');
    await page.keyboard.press('Backspace');
    await host.run('enter emit; advance 5; leave');
    await shows(focused, 'grid');
    await page.keyboard.press('ArrowDown');
    await shows(page.selected, '1 emit');
  });

  it('takes all repeats of a held arrow key in a few frames, as one step for Back', async (t) => {
    const host = await startHost(t);
    await host.run('many 300');
    const page = await visit(t, `${host.url}#all=open&sort=name`);
    await page.row('group 0').waitFor();
    await page.press('#grid', 'Home');
    await shows(page.selected, '1 group 0');
    await page.$eval('#grid', (grid) => {
      window.moves = 0;
      const { postMessage } = Worker.prototype;
      Worker.prototype.postMessage = function (message) {
        window.moves += message.method === 'keyAt';
        postMessage.call(this, message);
      };
      for (let i = 0; i < 250; i++) {
        grid.dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowDown', repeat: i > 0 }));
      }
    });
    await shows(page.selected, '2 step 50');
    assert.equal(await page.evaluate(() => window.moves), 1);
    await page.goBack();
    await shows(page.selected, '1 group 0');
  });

  it('undoes each step with Back', async (t) => {
    const host = await startHost(t);
    await host.run(story);
    const page = await visit(t, host.url);
    const state = async () => [await page.rows('Δ total'), await page.selected(), await page.inputValue('#search')];
    const steps = [
      [() => page.row('emit').locator('.twisty').click(), () => shows(async () => (await page.rows()).length, 6)],
      [() => page.row('link').click(), () => shows(page.selected, '1 link')],
      [() => page.button('Self').click(), () => shows(async () => (await page.rows())[0], 'link')],
      [() => page.getByLabel('Hidden names').check(), () => page.row('_secret').waitFor()],
      [() => page.locator('#search').pressSequentially('link'), () => shows(() => page.rows(), ['link'])],
      [() => page.click('#menu summary').then(() => page.button('Use this as the baseline').click()),
        () => shows(() => page.rows('Δ total'), ['link | 0'])],
      [() => page.choose('Open a dump…', 'other.json', dumpText([phase('other', 5)])),
        () => page.row('other').waitFor()],
    ];
    await page.row('link').waitFor();
    const before = [];
    for (const [act, done] of steps) {
      before.unshift(await state());
      await act();
      await done();
    }
    for (const expected of before) {
      await page.goBack();
      await shows(state, expected);
    }
  });

  it('tells of an empty program, a lost one and a restart', async (t) => {
    const host = await startHost(t);
    const proxy = await startProxy(t, host);
    const page = await visit(t, proxy.url, { expected: /net::ERR_/ });
    await page.says('#empty', /No phases yet.*OBS_PHASE\("parse"\);/s);
    await host.run('enter old; advance 5; leave');
    await shows(() => page.rows('Total'), ['old | 5.00 ms']);
    await host.stop();
    await page.says('#notices', /Disconnected. The program does not answer/);
    assert.deepEqual(await page.rows('Total'), ['old | 5.00 ms']);

    const next = await startHost(t);
    await next.run('enter new; advance 2; leave');
    host.url = next.url;
    await page.says('#notices', /^Restarted./);
    await shows(() => page.rows('Total'), ['new | 2.00 ms']);
    await page.says('#status', /Live/);
  });

  it('works behind a prefix with a token, one request at a time, and none from a hidden tab', async (t) => {
    const host = await startHost(t, { env: { OBSERVATORY_TOKEN: 'sesame' } });
    await host.run(story);
    const proxy = await startProxy(t, host);
    const page = await visit(t, proxy.url,
      { unhurried: true, httpCredentials: { username: '', password: 'sesame' } });
    await shows(async () => (await page.rows('Total'))[0], 'compile | 1.00 s');
    proxy.delayMs = 300;
    for (const name of ['10 s', 'Mark', 'Metrics', 'Since start', 'Phases']) await page.button(name).click();
    await host.run('enter compile; advance 1000; leave');
    await page.says('#summary', /^5 s since the start/);
    assert.deepEqual([proxy.mostOpen, proxy.strays], [1, []]);

    proxy.delayMs = 0;
    // Headless Chromium has no background tabs.
    const hide = (hidden) => page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, hidden);
    await hide(true);
    await eventually(async () => {
      const before = proxy.requests;
      await delay(2500);
      assert.equal(proxy.requests, before);
    });
    const before = proxy.requests;
    await hide(false);
    await eventually(() => assert.ok(proxy.requests > before));
  });

  for (const [colorScheme, width] of [['light', 1400], ['dark', 1400], ['light', 375]]) {
    it(`has no serious fault for axe and no sideways scroll: ${colorScheme}, ${width} wide`, async (t) => {
      const host = await startHost(t);
      await host.step('advance 1000');
      await host.step(`capture file a.h; ${story}; leave; request GET 200 1; gauge tokens 1; budget link 1
        enter link; advance 100`);
      const page = await visit(t, host.url, { colorScheme, viewport: { width, height: 800 } });
      for (const [key, row] of [['1', 'parse'], ['2', 'tokens'], ['3', 'main'], ['4', 'a.h']]) {
        await page.says('#status', /Live/);
        await page.keyboard.press(key);
        await page.row(row).locator('.name .label').click();
        await page.says('#details h2', new RegExp(row));
        if (key === '4') await page.waitForSelector('#waterfall canvas');
        await checkAccess(page);
      }
      await page.button('Open in Trace').click();
      await page.waitForSelector('#trace canvas');
      await checkAccess(page);
      const scheme = () => page.$eval('html', (root) => getComputedStyle(root).colorScheme === 'dark');
      assert.equal(await scheme(), colorScheme === 'dark');
      await page.button('Switch theme').click();
      assert.equal(await scheme(), colorScheme !== 'dark');
    });
  }
});
