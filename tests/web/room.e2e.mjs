// The table gets the room, on a laptop's screen.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { checkAccess, eventually, shows, startHost, suite } from './rig.mjs';

suite('room', (visit) => {
  async function laptop(t) {
    const host = await startHost(t, { clock: 'real', env: { OBSERVATORY_PROFILE: 'cpu' } });
    await host.run(`many 100; ${[...'abcdefgh'].map((name) => `enter ${name}`).join(';')}`);
    const page = await visit(t, `${host.url}#all=open`, { viewport: { width: 1366, height: 650 } });
    await page.says('#legend', /Self timeh?/);
    await page.locator('.block[title^=h]').waitFor({ state: 'attached' });
    return page;
  }
  const rowsInSight = async (page) => (await page.namesInSight()).length;
  const heightOf = async (page, selector) => (await page.locator(selector).boundingBox()).height;

  it('shows twelve rows with Calls and Mean under one row of controls, also beside the details', async (t) => {
    const page = await laptop(t);
    await page.button('Mark').click();
    await page.button('Since mark').waitFor();
    await page.button('Since start').click();
    await page.row('a').locator('.label').click();
    await page.says('#details h2', /^a$/);
    await page.button('CPU time').waitFor();
    await eventually(async () => assert.ok(await rowsInSight(page) >= 12));
    assert.ok(await heightOf(page, '#controls') < 45);
    const { x, width } = await page.locator('#grid').boundingBox();
    for (const name of ['Calls', 'Mean']) {
      const heading = await page.getByRole('columnheader', { name }).boundingBox();
      assert.ok(heading.x + heading.width <= x + width, name);
    }
  });

  it('folds and resizes the chart and the icicle, chooses columns, and keeps all that over a reload', async (t) => {
    const page = await laptop(t);
    const before = await heightOf(page, '#plot');
    const edge = await page.locator('#timeline .edge').boundingBox();
    await page.mouse.move(600, edge.y + 3);
    await page.mouse.down();
    await page.mouse.move(600, edge.y + 63);
    await shows(() => heightOf(page, '#plot'), before + 60);
    await page.mouse.up();
    await page.press('#blocks .edge', 'ArrowUp');
    await shows(() => heightOf(page, '#icicle'), 42);

    await page.click('#columns summary');
    await page.getByLabel('Share').uncheck();
    await page.getByLabel('p50').uncheck();
    await checkAccess(page);
    await page.keyboard.press('Escape');
    for (const pane of ['The chart', 'The icicle']) await page.button(pane).click();
    await page.waitForURL(/folded=chart\/icicle/);
    await page.reload();
    await eventually(async () => assert.ok(await rowsInSight(page) >= 17));
    assert.deepEqual((await page.getByRole('columnheader').allTextContents()).slice(0, 6),
      ['Phase', 'Total', 'Self', 'Calls', 'Mean', 'p99']);
    await page.button('The chart').click();
    await shows(() => heightOf(page, '#plot'), before + 60);
  });
});
