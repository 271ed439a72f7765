// What is derived from names alone, and so is the same in every view, window and process.

const encoder = new TextEncoder();

/** The id under which the server's history knows a value: 64-bit FNV-1a, in hex. @param {string[]} parts */
export function trendId(parts) {
  let hash = 0xcbf29ce484222325n;
  for (const byte of encoder.encode(parts.map((part) => `${part}\0`).join(''))) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  }
  return hash.toString(16);
}

/** @param {string} name @returns {Colour} */
export function colourOf(name) {
  let hash = 7;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1) ^ (hash >>> 15);
  hash >>>= 8;
  return { hue: hash % 360, shade: (Math.floor(hash / 360) % 3) - 1 };
}
