// The worker's side of remote.js: runs calls on the engine.
import { Engine } from './engine.js';

/** @type {any} */
const engine = new Engine();

onmessage = async ({ data: { id, method, args } }) => {
  try {
    postMessage({ id, result: await engine[method](...args) });
  } catch (error) {
    postMessage({ id, error: error instanceof Error ? error.message : String(error) });
  }
};
