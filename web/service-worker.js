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

const MODELS = `${SITE}models/`;

/** How long a server may stay silent before a kept file is used. */
const PATIENCE_MS = 3_000;
/** For how long after that it is not asked for kept files, each of which would wait as long. */
const SILENCE_MS = 30_000;
let silentUntil = 0;

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(activate()));
worker.addEventListener("message", (event) => {
  const { data } = event;
  if (Array.isArray(data)) event.waitUntil(keep(data));
  else event.waitUntil(data.models ? dropModelsBut(data.models) : keepModel(data));
});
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
  await keep([SITE, ...named, ...UNNAMED, ...inherited.filter((url) => !isModel(url))]);
  // Models are large, and the page itself replaces one that is out of date.
  const cache = await caches.open(CACHE);
  for (const url of inherited.filter(isModel)) {
    const old = (await cache.match(url)) ? undefined : await caches.match(url);
    if (old) await cache.put(url, old);
  }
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

/** @param {{ path: string, content: Blob }} model As the page has downloaded it. */
async function keepModel({ path, content }) {
  const cache = await caches.open(CACHE);
  await cache.put(keyOf(new URL(path, SITE).href), new Response(content));
}

/** @param {string[]} paths The models that the site lists. */
async function dropModelsBut(paths) {
  const listed = paths.map((path) => keyOf(new URL(path, SITE).href));
  const cache = await caches.open(CACHE);
  for (const { url } of await cache.keys()) {
    if (isModel(url) && !listed.includes(url)) await cache.delete(url);
  }
}

/**
 * A file that is kept is replaced by the server's, but only once all of that has arrived. Others
 * are left alone: they may be another site's below this path.
 * @param {FetchEvent} event
 */
async function answer(event) {
  const key = keyOf(event.request.url);
  const kept = await caches.match(key, { cacheName: CACHE, ignoreVary: true });
  if (!kept) return fetch(event.request, { cache: "no-cache" }).catch(() => Response.error());
  if (HASHED.test(key) || Date.now() < silentUntil) return kept;
  try {
    const response = await fetchWhole(event.request);
    if (response.status >= 500 || (response.status === 404 && isModel(key))) return kept;
    // A newer release's HTML would name files that this cache lacks.
    if (response.status === 200 && key !== SITE) {
      const copy = response.clone();
      event.waitUntil(caches.open(CACHE).then((cache) => cache.put(key, copy)));
    }
    return response;
  } catch {
    return kept;
  }
}

/**
 * Fetches a file and waits for its end. It fails if the server falls silent.
 * @param {Request} request
 */
async function fetchWhole(request) {
  const abort = new AbortController();
  const wait = () =>
    setTimeout(() => {
      silentUntil = Date.now() + SILENCE_MS;
      abort.abort();
    }, PATIENCE_MS);
  let timer = wait();
  try {
    const response = await fetch(request, { cache: "no-cache", signal: abort.signal });
    const reader = response.clone().body?.getReader();
    do {
      clearTimeout(timer);
      timer = wait();
    } while (reader && !(await reader.read()).done);
    return response;
  } finally {
    clearTimeout(timer);
  }
}

/** @param {string} url */
function isModel(url) {
  return url.startsWith(MODELS) && url !== `${MODELS}index.json`;
}

/** @param {string} url */
function keyOf(url) {
  return url.replace(/[?#].*/, "").replace(/\/index\.html$/, "/");
}
