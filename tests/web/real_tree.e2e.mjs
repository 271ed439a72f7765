// Reading a tree like a real compiler's.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { compile, deepPath, descend, expressions, optimize, passName, runCompiler } from './compiler.mjs';
import { eventually, shows, startHost, suite } from './rig.mjs';

const deepest = 'clang::TreeTransform<…>::TransformArgument';

suite('a real tree', (visit) => {
  async function compiled(t, script, hash = '', options = {}) {
    const host = await startHost(t);
    await host.run(script);
    return [await visit(t, host.url + hash, options), host];
  }
  const box = (page, selector) => page.locator(selector).first().boundingBox();
  const rowCount = async (page) => Number(await page.getAttribute('#grid', 'aria-rowcount')) - 1;

  it('shortens names to what tells them apart, and gives the whole name on hover and to copy', async (t) => {
    const host = await startHost(t);
    await host.step('advance 1');
    await host.step(optimize);
    const page = await visit(t, host.url, { permissions: ['clipboard-read'] });
    const [sink, bdce] = ['Sink', 'BDCE'].map((pass) => `llvm::detail::PassModel<…${pass}Pass>::clone`);
    await shows(async () => (await page.rows()).slice(0, 4),
      ['optimize', `.${sink}`, '..llvm::InstVisitor<…>::visitAdd',
        '...llvm::AnalysisManager<…>::getResult<…DominatorTree>']);
    assert.ok(passName('Sink').length >= 175);
    assert.equal(await page.row(sink).locator('.label').getAttribute('title'), passName('Sink'));

    // What is left of each name on the screen, letter by letter.
    const legible = (selector) => page.$$eval(selector, (labels) => {
      const lettersOf = (part) => [...part.textContent].filter((_, i) => {
        const letter = new Range();
        letter.setStart(part.firstChild, i);
        letter.setEnd(part.firstChild, i + 1);
        const [place, room] = [letter, part].map((one) => one.getBoundingClientRect());
        return place.left >= room.left - 1 && place.right <= room.right + 1;
      });
      return labels.map((label) => [...label.children].flatMap(lettersOf).join(''));
    });
    await page.row(sink).click();
    await page.says('#details h2', /SinkPass/);
    const legend = await legible('#legend .cut');
    assert.equal(legend.length, 8);
    assert.equal(new Set(legend).size, 8);
    for (const text of legend) assert.match(text, /<…[A-Z]\w+>$/);
    await eventually(async () => {
      const blocks = await legible('.block .cut');
      assert.ok(blocks.length >= 20 && blocks.every((text) => !text.startsWith('llvm')), String(blocks));
    });

    await page.button('Copy').click();
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), passName('Sink'));
    await page.row(sink).locator('.twisty').click();
    await shows(async () => (await page.rows('Total')).slice(1, 3), [`.${sink} | 148 ms`, `.${bdce} | 146 ms`]);
  });

  it('keeps nesting visible at level 40, starts details with the numbers, and widens the names', async (t) => {
    const [page] = await compiled(t, `enter compile; ${descend(4000)} leave`);
    await shows(() => rowCount(page), 40);
    await page.press('#grid', 'End');
    await shows(page.selected, `40 ${deepest}`);
    await shows(async () => (await page.facts()).Self, '4.00 s');
    await eventually(async () => {
      const lefts = await page.$$eval('#grid .body .swatch', (all) => all.map((one) => one.getBoundingClientRect().x));
      assert.ok(lefts.length > 10 && lefts.every((left, i) => !i || left >= lefts[i - 1] + 3), String(lefts));
    });
    assert.equal(await page.row(deepest).locator('.name').getAttribute('data-level'), '40');
    assert.ok((await box(page, '#details dl')).y - (await box(page, '#details')).y < 80);
    assert.equal((await box(page, '#details .crumbs')).height, 26);

    const handle = await box(page, '.handle');
    await page.mouse.move(handle.x + 7, handle.y + 10);
    await page.mouse.down();
    await page.mouse.move(800, handle.y + 10, { steps: 3 });
    await page.mouse.up();
    const nameWidth = async () => (await box(page, '#grid .body .name')).width;
    await shows(nameWidth, 800);
    await page.press('.handle', 'ArrowRight');
    await shows(nameWidth, 840);
    assert.equal(await page.$eval('#view', (view) => view.scrollWidth - view.clientWidth), 0);

    await page.button('Focus').click();
    await shows(() => page.rows('Total'), [`${deepest} | 4.00 s`]);
    assert.equal((await box(page, '#focus button')).y, (await box(page, '#focus button:last-child')).y);
    await page.locator('#focus select').selectOption({ label: 'compile' });
    await shows(async () => (await page.rows('Total'))[0], 'compile | 4.04 s');
  });

  it('shows the table on a phone’s first screen, brings details into view, and lists a stall first', async (t) => {
    const host = await startHost(t);
    await runCompiler(host);
    const page = await visit(t, host.url, { viewport: { width: 375, height: 667 } });
    await page.says('#footer', /^2,1\d\d paths/);
    await eventually(async () => assert.ok((await page.namesInSight()).length >= 10));
    const names = await page.namesInSight();
    const total = await page.getByRole('columnheader', { name: 'Total' }).boundingBox();
    assert.ok(total.x + total.width <= 375);
    await page.row(names[9]).click();
    await shows(async () => (await page.facts()).Self, '1.00 ms');
    const facts = await box(page, '#details dl');
    assert.ok(facts.y > 0 && facts.y + facts.height < 667);
    await eventually(async () => assert.ok((await page.namesInSight()).includes(names[9])));

    await page.button('Close the details').click();
    await page.keyboard.press('3');
    await shows(async () => (await page.rows('Inside now, outermost first')).slice(0, 2),
      [`worker-100 | compile 6.00 s 38 more ${deepest} 6.00 s stalled`, 'main | in no phase']);
    assert.equal(await rowCount(page), 120);
    await page.button('Thread').click();
    await shows(async () => (await page.rows()).slice(0, 3), ['worker-100', 'main', 'worker-0']);
  });

  it('counts the matches of a search and steps through them, also into closed rows', async (t) => {
    const [page] = await compiled(t, compile);
    await page.fill('#search', 'visitphi');
    await page.says('#matches', /^20 matches/);
    await page.row('optimize').locator('.twisty').click();
    await shows(() => page.rows(), ['compile', '.optimize']);
    await page.press('#search', 'Enter');
    await page.says('#matches', /^1 of 20 matches/);
    await shows(page.selected, '4 llvm::InstVisitor<…>::visitPHI');
    await page.says('#details .crumbs', /SinkPass/);
    await page.press('#search', 'Shift+Enter');
    await page.says('#matches', /^20 of 20/);
    await page.says('#details .crumbs', /InstCombinePass/);
    await eventually(async () => assert.equal((await page.namesInSight()).at(-1), 'llvm::InstVisitor<…>::visitPHI'));
    await page.button('Next match').click();
    await page.keyboard.press('n');
    await page.says('#matches', /^2 of 20/);
  });

  it('opens the hottest path anew for each window and interval', async (t) => {
    const host = await startHost(t);
    await host.step('advance 1000');
    await host.step('enter run; enter load; enter read; advance 50000; leave; leave; leave');
    await host.step(`enter run; enter load; advance 1000; leave
      enter save; enter write; advance 9000; leave; leave; leave`);
    const page = await visit(t, host.url);
    await shows(() => page.rows(), ['run', '.load', '..read', '.save']);
    await page.row('run').locator('.twisty').click();
    await page.button('10 s').click();
    await shows(() => page.rows(), ['run', '.save', '..write', '.load']);
    await page.press('#plot', 'ArrowLeft');
    await page.says('#summary', /^10 s from/);
    await page.press('#plot', 'ArrowLeft');
    await shows(() => page.rows(), ['run', '.load', '..read']);
  });

  it('gives a short link that opens the rows its sender saw, and opens a link that spells them out', async (t) => {
    const [page, host] = await compiled(t, compile);
    await shows(() => rowCount(page), 44);
    await page.locator('.block', { hasText: 'term' }).click();
    await shows(() => rowCount(page), 46);
    await page.press('#grid', 'Home');
    await page.press('#grid', 'PageDown');
    await page.press('#grid', 'PageDown');
    await eventually(async () => assert.match(await page.selected(), /^2\d clang/));
    const selected = await page.selected();
    assert.ok(page.url().length < 160, page.url());

    // By the time the link is opened, another path is the hottest.
    await host.run('enter compile; enter emit; enter expr; advance 60000; leave; leave; leave');
    const receiver = await visit(t, page.url());
    await shows(receiver.selected, selected);
    assert.equal(await rowCount(receiver), 46);

    const path = ['compile', ...deepPath.slice(0, 2)].map(encodeURIComponent);
    await receiver.goto(`${host.url}#all=closed&focus=${path.slice(0, 2).join('/')}&select=${path.join('/')}`
      + `&open=top-down:${path.slice(0, 2).join('/')}`);
    await shows(receiver.selected, '2 clang::TreeTransform<…>::ParseClass');
    assert.equal(await rowCount(receiver), 2);
  });

  it('splits a recursive name alike in rows and details, and takes a caller’s row for that caller', async (t) => {
    const [page] = await compiled(t, `${expressions} enter check; advance 70; leave`, '#mode=bottom-up&select=expr');
    await shows(() => page.section('Callers, by total time'),
      ['check | 1.12 s · 58.3%', 'emit | 500 ms · 26.0%', 'parse | 300 ms · 15.6%']);
    assert.deepEqual(await page.section('Callees, by total time'), ['term | 100 ms · 5.2%']);
    await page.row('expr').locator('.twisty').click();
    await shows(async () => (await page.rows('Total', 'Of total', 'Self')).slice(0, 4), ['expr | 1.92 s |  | 1.82 s',
      '.check | 1.12 s | 58.3% | 1.02 s', '.emit | 500 ms | 26.0% | 500 ms', '.parse | 300 ms | 15.6% | 300 ms']);
    await page.says('#caption', /split its self and total time by caller/);

    await page.row('check').first().click();
    await page.says('#details h2', /^check$/);
    assert.equal((await page.facts()).Total, '1.20 s');
    await page.button('Focus').click();
    await shows(() => page.rows('Self'), ['expr | 1.02 s', '.check | 1.02 s', 'term | 100 ms', 'check | 80.0 ms']);
    await page.says('#summary', /most in expr \(85.0%\)1.20 s in the focus, 59.4% of the time in phases/);
  });

  it('focuses on all paths of a flat row', async (t) => {
    const [page] = await compiled(t, `${expressions} enter other; advance 5000; leave`, '#mode=flat');
    await page.says('#summary', /most in other/);
    await page.row('expr').dblclick();
    await shows(() => page.rows('Self', 'Total', 'Calls'),
      ['expr | 1.82 s | 1.92 s | 4', 'term | 100 ms | 1.10 s | 1']);
    await page.says('#summary', /most in expr \(94.8%\)1.92 s in the focus/);
    await page.button('Top-down').click();
    await shows(() => page.rows('Total', 'Calls'), ['expr | 1.92 s | 3', '.term | 1.10 s | 1', '..expr | 1.00 s | 1']);
    await page.row('term').dblclick();
    await shows(() => page.locator('#focus button').allTextContents(), ['All', 'expr\xa0(all paths)', 'term']);
    await page.press('#grid', 'Backspace');
    await shows(async () => (await page.rows('Total'))[0], 'expr | 1.92 s');
  });
});
