// Runs every *.e2e.mjs in one process and one browser, which saves starting both for each file.
import { readdirSync } from 'node:fs';

const files = readdirSync(new URL('.', import.meta.url)).filter((file) => file.endsWith('.e2e.mjs'));
// As one module, so that all suites are declared before the first runs.
const imports = files.map((file) => `import ${JSON.stringify(new URL(file, import.meta.url))};`).join('');
await import(`data:text/javascript,${encodeURIComponent(imports)}`);
