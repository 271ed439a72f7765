// Opens a dump as shells and tools save it, or says why it cannot.
import { DumpError, readDump } from './dump.js';

const maxBytes = 100e6;
const overLimit = 'over the limit of 100 MB. Save less with ?filter=.';

/** @param {Blob} file */
async function gunzip(file) {
  const reader = file.stream().pipeThrough(new DecompressionStream('gzip')).getReader();
  const parts = [];
  for (let size = 0; size <= maxBytes;) {
    const { value } = await reader.read().catch(() => {
      throw new DumpError('It is compressed with gzip, but cut short or damaged.');
    });
    if (!value) return new Blob(parts);
    parts.push(value);
    size += value.length;
  }
  reader.cancel();
  throw new DumpError(`Unpacked, it is ${overLimit}`);
}

/** @param {Uint8Array} bytes */
function decode(bytes) {
  const mark = (bytes[0] << 8) | bytes[1];
  // Windows PowerShell's ">" writes UTF-16 with a byte order mark.
  const encoding = mark === 0xfffe ? 'utf-16le' : mark === 0xfeff ? 'utf-16be' : 'utf-8';
  try {
    // As a stream, so that a file cut inside a character is reported as cut.
    return new TextDecoder(encoding, { fatal: true }).decode(bytes, { stream: true });
  } catch {
    throw new DumpError('It is not text in UTF-8 or UTF-16.');
  }
}

/** `curl -i` writes a head for each redirect or proxy on the way. @param {string} text */
function withoutHeads(text) {
  let status = '200';
  while (text.startsWith('HTTP/')) {
    const end = /\n\r*\n/.exec(text);
    if (!end) throw new DumpError('It ends within the HTTP headers, before the dump.');
    status = /^\S+ *([^\r\n]*)/.exec(text)?.[1].trim() ?? '';
    text = text.slice(end.index + end[0].length);
  }
  if (!status.startsWith('200')) throw new DumpError(`It holds the HTTP reply "${status.slice(0, 60)}", not a dump.`);
  return text.trim();
}

/** Where the first JSON object ends, or -1 if it does not. @param {string} text */
function endOfObject(text) {
  let [depth, quoted] = [0, false];
  for (let i = 0; i < text.length; i++) {
    const char = text[i];
    if (char === '\\') i++;
    else if (char === '"') quoted = !quoted;
    else if (!quoted && char === '{') depth++;
    else if (!quoted && char === '}' && --depth === 0) return i + 1;
  }
  return -1;
}

/** @param {string} text @param {SyntaxError} error */
function whyNotJson(text, error) {
  if (!text) return 'It is empty.';
  const remedy = 'A dump is what /stats.json gives.';
  if (text.includes('\0')) return `It is binary, or UTF-16 without a byte order mark. ${remedy}`;
  if (text[0] === '<') return `It is a web page: open it in the browser itself. ${remedy}`;
  if (/^# (HELP|TYPE) /.test(text)) return `It is a Prometheus scrape. ${remedy}`;
  if (text[0] !== '{') return `It is not JSON: it starts with "${text.slice(0, 24).split(/[\r\n]/)[0]}". ${remedy}`;
  const end = endOfObject(text);
  if (end < 0) return 'It is cut short: the JSON stops before its end. Save it again.';
  if (/^\s*(\{|HTTP\/)/.test(text.slice(end))) return 'It holds several JSON documents. Save one dump to a file.';
  return `It is not valid JSON: ${error.message}`;
}

/**
 * @param {Blob} file
 * @throws {DumpError}
 */
export async function readDumpFile(file) {
  if (file.size > maxBytes) throw new DumpError(`It is ${Math.ceil(file.size / 1e6)} MB, ${overLimit}`);
  let bytes = new Uint8Array(await file.arrayBuffer());
  if (bytes[0] === 0x1f && bytes[1] === 0x8b) bytes = new Uint8Array(await (await gunzip(file)).arrayBuffer());
  const text = withoutHeads(decode(bytes).trimStart());
  try {
    return readDump(text);
  } catch (error) {
    throw error instanceof SyntaxError ? new DumpError(whyNotJson(text, error)) : error;
  }
}
