// One pass over the page in Firefox, through WebDriver BiDi.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { descend, request } from './compiler.mjs';
import { atEnd, eventually, launchFirefox, shows, startHost, visit } from './rig.mjs';

test('every tab works in Firefox', async (t) => {
  const host = await startHost(t);
  await host.step('advance 1000');
  await host.step(`enter compile; ${descend(4000)} leave; ${request('/slow', 900, 1)} request GET 200 90`);
  const browser = await launchFirefox();
  atEnd(t, () => browser.close());
  const page = await visit(t, browser, host.url, { unhurried: true });
  await shows(async () => (await page.rows('Total', 'Self')).slice(0, 2),
    ['compile | 4.04 s | 0 ns', '.clang::TreeTransform<…>::ParseNamespace | 4.04 s | 1.00 ms']);
  await eventually(async () => assert.ok((await page.namesInSight()).length > 8));
  await page.says('#legend', /TransformArgument/);
  await page.press('#grid', 'ArrowDown');
  await shows(async () => (await page.facts()).Total, '4.04 s');

  await page.button('Mark').click();
  await page.says('#empty', /Nothing ran here/);
  await host.run('enter link; advance 250; leave; request GET 200 5');
  await shows(() => page.rows('Total'), ['link | 250 ms']);
  await page.button('Metrics').click();
  await shows(async () => (await page.rows('Value'))[0], 'http_requests | 5');
  await page.button('Threads').click();
  await shows(() => page.rows('Inside now, outermost first'), ['main | in no phase']);
  await page.button('Slowest').click();
  await page.row('/slow').click();
  await shows(async () => (await page.facts()).Wait, '900 ms');
  await page.waitForSelector('#waterfall canvas');
  await page.evaluate(() => history.go(-2));
  await shows(() => page.rows(), ['main']);
  await page.button('Trace').click();
  await page.press('#lanes', 'ArrowDown');
  await shows(async () => (await page.facts()).Duration, '4.04 s');
});
