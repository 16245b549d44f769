// Keeps the site for use offline. Online every file is checked with the server, so a new release is
// never mixed with an old one. The page registers this script under the name of its release, and
// each release has a cache of its own.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

const SITE = worker.registration.scope;
const FAMILY = `bleuprint ${SITE} `;
const CACHE = FAMILY + worker.location.search;

/** What the page needs and its HTML does not name. */
const UNNAMED = [
  "fonts/ibm-plex-mono.woff2",
  "fonts/ibm-plex-sans.woff2",
  "scorer_loader.js",
  "scorer.js",
  "scorer_bg.wasm",
];

/** The names that trunk gives a hash, which belong to one release. */
const HASHED = /-[0-9a-f]{8,16}(_bg)?\.\w+$/;

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(activate()));
worker.addEventListener("message", (event) => event.waitUntil(keep(event.data)));
worker.addEventListener("fetch", (event) => {
  const { method, url } = event.request;
  if (method === "GET" && url.startsWith(SITE)) event.respondWith(answer(event));
});

/** Fetches this release of all that the last one kept. If the connection fails, that one stays. */
async function install() {
  const html = await (await fetch(SITE, { cache: "no-cache" })).text();
  const named = Array.from(html.matchAll(/href=["']?([^"'\s>]+)/g), ([, path]) => path);
  const inherited = [];
  for (const name of await olderCaches()) {
    const requests = await (await caches.open(name)).keys();
    inherited.push(...requests.map(({ url }) => url).filter((url) => !HASHED.test(url)));
  }
  await keep([SITE, ...named, ...UNNAMED, ...inherited]);
  await worker.skipWaiting();
}

async function activate() {
  await Promise.all((await olderCaches()).map((name) => caches.delete(name)));
  await worker.clients.claim();
}

async function olderCaches() {
  return (await caches.keys()).filter((name) => name.startsWith(FAMILY) && name !== CACHE);
}

/**
 * Fetches those of the site's files that are not kept yet.
 * @param {string[]} paths
 */
async function keep(paths) {
  const cache = await caches.open(CACHE);
  const urls = new Set(paths.map((path) => keyOf(new URL(path, SITE).href)));
  const fetches = Array.from(urls, async (url) => {
    if (!url.startsWith(SITE) || (await cache.match(url))) return;
    const response = await fetch(url, { cache: "no-cache" });
    if (response.ok) await cache.put(url, response);
  });
  await Promise.all(fetches);
}

/** @param {FetchEvent} event */
async function answer(event) {
  const key = keyOf(event.request.url);
  const kept = () => caches.match(key, { cacheName: CACHE, ignoreVary: true });
  try {
    const response = await fetch(event.request, { cache: "no-cache" });
    if (response.status >= 500) return (await kept()) ?? response;
    if (response.status === 200) event.waitUntil(renew(key, response.clone()));
    return response;
  } catch {
    return (await kept()) ?? Response.error();
  }
}

/**
 * Replaces a file that is kept. Others are left alone: they may be another site's below this path.
 * @param {string} key
 * @param {Response} response
 */
async function renew(key, response) {
  const cache = await caches.open(CACHE);
  // A newer release's HTML would name files that this cache lacks.
  if (key !== SITE && (await cache.match(key))) await cache.put(key, response);
  else await response.body?.cancel();
}

/** @param {string} url */
function keyOf(url) {
  return url.replace(/[?#].*/, "").replace(/\/index\.html$/, "/");
}
