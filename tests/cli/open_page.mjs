// Opens a saved page in Chromium, waits for a row with some text, and prints all its text.
// It fails on any error, request or image. Usage: node open_page.mjs URL TEXT
import assert from 'node:assert/strict';
import { launchBrowser } from '../web/rig.mjs';

const [url, text] = process.argv.slice(2);
const browser = await launchBrowser();
try {
  const page = await browser.newPage();
  /** @type {string[]} */
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (request) => {
    if (request.url() !== url && !request.url().startsWith('data:')) faults.push(request.url());
  });
  await page.goto(url);
  await page.getByRole('row').filter({ hasText: text }).first().waitFor().catch((error) => faults.push(error.message));
  assert.deepEqual(faults, []);
  assert.equal(await page.locator('img').count(), 0);
  console.log(await page.locator('body').innerText());
} finally {
  await browser.close();
}
