// A plain static server and a real browser, for the tests and the benchmark.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { chromium } from "playwright-core";

/**
 * Answers in place of a file of the site. `null` is a 404, and an exception cuts the connection.
 * @typedef {(original: Buffer | null) => Body | Promise<Body>} Override
 * @typedef {Buffer | string | null | typeof CUT_HALFWAY} Body
 */

/** A body whose connection is cut after its first bytes. */
export const CUT_HALFWAY = Symbol("cut halfway");

/** The site is never served from the root, so that an absolute path in it shows. */
const BASE = "/some/sub-path/";

/** Resolves to the loopback address, but is no secure context as localhost is. */
export const INSECURE_HOST = "bleuprint.test";

/** @type {Record<string, string>} */
const MEDIA_TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/**
 * Serves the folder `root` on a free port of the loopback address.
 * @param {string} root
 * @param {Record<string, Override>} overrides By path in the site. May be changed while serving.
 * @param {Record<string, string>} extraHeaders
 */
export async function serve(root, overrides = {}, extraHeaders = {}) {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url ?? "", "http://localhost");
    if (!pathname.startsWith(BASE)) return response.writeHead(404).end();
    const path = pathname.slice(BASE.length) || "index.html";
    const original = await readFile(join(root, path)).catch(() => null);
    try {
      const body = path in overrides ? await overrides[path](original) : original;
      if (body === null) return response.writeHead(404, extraHeaders).end();
      const type = MEDIA_TYPES[extname(path)] ?? "application/octet-stream";
      if (body === CUT_HALFWAY) {
        response.writeHead(200, { "content-type": type, "content-length": 99, ...extraHeaders });
        return response.write("start", () => response.destroy());
      }
      const headers = { "content-type": type, "content-length": Buffer.byteLength(body) };
      response.writeHead(200, { ...headers, ...extraHeaders }).end(body);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return {
    url: `http://127.0.0.1:${port}${BASE}`,
    close: () => server.close().closeAllConnections(),
  };
}

/**
 * Starts the Chromium that `CHROMIUM` names.
 * @param {{ webgpu?: boolean }} options With `webgpu` it has SwiftShader, the software adapter.
 */
export function launch({ webgpu = false } = {}) {
  const executablePath = process.env.CHROMIUM;
  if (!executablePath) throw new Error("set CHROMIUM to the path of Chromium or Chrome");
  const adapter = webgpu
    ? ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"]
    : ["--disable-gpu"];
  return chromium.launch({
    executablePath,
    args: [...adapter, "--disable-quic", `--host-resolver-rules=MAP ${INSECURE_HOST} 127.0.0.1`],
  });
}
