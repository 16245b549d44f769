// Firefox and WebKit, through the W3C's WebDriver protocol. Playwright drives only its own builds of them.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** The key under which the protocol gives an element's id. */
const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
/** Its name for the Enter key. WebKit types nothing for a line feed. */
const ENTER = "\ue007";

/** @type {Record<string, { driver: string, capabilities: object }>} */
const BROWSERS = {
  firefox: {
    driver: "geckodriver",
    capabilities: { "moz:firefoxOptions": { binary: process.env.FIREFOX, args: ["-headless"] } },
  },
  webkit: { driver: "WebKitWebDriver", capabilities: {} },
};

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}

/**
 * Opens a window of this browser until the test ends.
 * @param {import("node:test").TestContext} t
 * @param {string} name
 */
export async function openBrowser(t, name) {
  const { driver, capabilities } = BROWSERS[name];
  const port = await freePort();
  const running = spawn(driver, [`--port=${port}`], { stdio: "ignore" });
  await once(running, "spawn");
  let session = "";
  t.after(async () => {
    if (session) await send("DELETE", "").catch(() => {});
    running.kill();
  });

  /**
   * @param {string} method
   * @param {string} path
   * @param {object} [parameters]
   */
  async function send(method, path, parameters) {
    const url = `http://127.0.0.1:${port}${session}${path}`;
    const headers = { "content-type": "application/json" };
    const response = await fetch(url, { method, headers, body: JSON.stringify(parameters) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path}: ${value.message}`);
    return value;
  }

  /**
   * Asks until the answer is truthy, and gives it.
   * @param {() => Promise<any>} ask
   */
  async function until(ask) {
    for (;;) {
      const answer = await ask();
      if (answer) return answer;
      await sleep(100, null, { signal: t.signal });
    }
  }

  await until(() => send("GET", "/status").catch(() => null));
  const timeouts = { implicit: 60_000 };
  const opened = await send("POST", "/session", {
    capabilities: { alwaysMatch: { ...capabilities, timeouts } },
  });
  session = `/session/${opened.sessionId}`;

  /** @param {string} selector */
  const find = async (selector) => {
    const found = await send("POST", "/element", { using: "css selector", value: selector });
    return `/element/${found[ELEMENT]}`;
  };
  /**
   * Runs a function in the page, and gives its result.
   * @param {(...args: any[]) => unknown} code
   * @param {unknown[]} args
   */
  const evaluate = (code, ...args) =>
    send("POST", "/execute/sync", { script: `return (${code})(...arguments)`, args });
  return {
    until,
    /** @param {string} url */
    goto: (url) => send("POST", "/url", { url }),
    // Firefox's answer to the protocol's own command is a hard reload, which skips service workers.
    reload: async () => {
      const loadedAt = () => evaluate(() => performance.timeOrigin);
      const before = await loadedAt();
      await evaluate(() => setTimeout(() => location.reload()));
      await until(async () => (await loadedAt().catch(() => before)) !== before);
    },
    /** @param {string} selector */
    click: async (selector) => send("POST", `${await find(selector)}/click`, {}),
    /**
     * @param {string} selector
     * @param {string} text
     */
    type: async (selector, text) =>
      send("POST", `${await find(selector)}/value`, { text: text.replaceAll("\n", ENTER) }),
    evaluate,
  };
}
