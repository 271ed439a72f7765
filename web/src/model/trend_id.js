// How the page names a value to the server's history. TrendId in server/src/history computes the same.

const encoder = new TextEncoder();

/** 64-bit FNV-1a, in hex. A histogram's buckets have the ids after its own. @param {Omit<Tracked, 'value'>} tracked */
export function trendId({ parts, bucket = -1 }) {
  let hash = 0xcbf29ce484222325n;
  for (const byte of encoder.encode(parts.map((part) => `${part}\0`).join(''))) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  }
  return BigInt.asUintN(64, hash + BigInt(bucket + 1)).toString(16);
}
