// The page's handle on the engine, wherever it runs.
import { Engine } from './engine.js';

/** @param {string} url Of the script that calls answerCalls() in a worker. @returns {Call} */
export function engineInWorker(url) {
  const worker = new Worker(url, { type: 'module' });
  /** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
  const pending = new Map();
  let next = 0;
  /** @type {Error | undefined} */
  let broken;
  worker.onmessage = ({ data: { id, result, error } }) => {
    if (error === undefined) pending.get(id)?.resolve(result);
    else pending.get(id)?.reject(new Error(error));
    pending.delete(id);
  };
  worker.onerror = () => {
    broken = new Error('Its scripts did not load. Reload it.');
    for (const { reject } of pending.values()) reject(broken);
    pending.clear();
  };
  return (method, ...args) => new Promise((resolve, reject) => {
    if (broken) return reject(broken);
    pending.set(++next, { resolve, reject });
    worker.postMessage({ id: next, method, args });
  });
}

/** A saved page has no file to start a worker from. @returns {Call} */
export function engineInThisThread() {
  const engine = /** @type {any} */ (new Engine());
  return async (method, ...args) => engine[method](...args);
}

/** The worker's side of engineInWorker(). */
export function answerCalls() {
  const call = engineInThisThread();
  onmessage = async ({ data: { id, method, args } }) => {
    try {
      postMessage({ id, result: await call(method, ...args) });
    } catch (error) {
      postMessage({ id, error: error instanceof Error ? error.message : String(error) });
    }
  };
}
