// Opens a file in speedscope, in Chromium, and prints the rows of its Sandwich view: name, self and total.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import process from 'node:process';
import { URL } from 'node:url';

const { chromium } = createRequire(new URL('../../web/package.json', import.meta.url))('playwright-core');
const executablePath = process.env.CHROMIUM
  ?? execFileSync('sh', ['-c', 'command -v chromium || command -v chromium-browser'], { encoding: 'utf8' }).trim();

// speedscope draws with WebGL, which needs the software renderer where there is no GPU.
const browser = await chromium.launch({ executablePath, args: ['--enable-unsafe-swiftshader', '--disable-quic'] });
try {
  const page = await browser.newPage({ offline: true });
  page.setDefaultTimeout(120_000);
  await page.goto(new URL('node_modules/speedscope/dist/release/index.html', import.meta.url).href);
  await page.setInputFiles('input[type=file]', process.argv[2]);
  await page.getByText('Sandwich').click();
  await page.locator('tr:has(td)').first().waitFor();
  for (const row of await page.locator('tr:has(td)').all()) {
    const [total, self, name] = await row.locator('td').allTextContents();
    const amount = (text) => text.replace(/ \(.*/, '').replaceAll(',', '');
    process.stdout.write(`${name}\t${amount(self)}\t${amount(total)}\n`);
  }
} finally {
  await browser.close();
}
