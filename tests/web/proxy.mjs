// A reverse proxy, which keeps one address while the host behind it is replaced.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { atEnd } from './rig.mjs';

/** Gives the origin of a server that ends with the test `t`. */
export async function listen(t, handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  atEnd(t, () => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/** Serves a host under /apps/one/. It notes each reply, and holds each request for data for `state.delayMs`. */
export async function startProxy(t, host) {
  const state = { requests: 0, open: 0, mostOpen: 0, delayMs: 0, strays: [], paths: [], sent: [] };
  const origin = await listen(t, async (incoming, outgoing) => {
    const path = /^\/apps\/one(\/.*)/.exec(incoming.url)?.[1];
    if (!path) return state.strays.push(incoming.url) && outgoing.writeHead(404).end();
    state.paths.push(path);
    if (/\.json|\.trace|timeline\?|trends|\/at/.test(path)) {
      state.requests++;
      state.mostOpen = Math.max(state.mostOpen, ++state.open);
      await delay(state.delayMs);
      state.open--;
    }
    const { headers } = incoming;
    request(new URL(path, host.url), { headers, agent: false }, (reply) => {
      const sent = { path, headers: reply.headers, bytes: 0 };
      state.sent.push(sent);
      reply.on('data', (chunk) => { sent.bytes += chunk.length; });
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    }).on('error', () => outgoing.destroy()).end();
  });
  return Object.assign(state, { url: `${origin}/apps/one/stats` });
}
