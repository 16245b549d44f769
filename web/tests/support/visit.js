// Opens the site as a visitor would.

import assert from "node:assert/strict";
import { after } from "node:test";
import { launch, serve } from "../../harness.js";

/** @typedef {import("playwright-core").Page} Page */

export const SITE = process.env.BLEUPRINT_SITE ?? "dist";

/** Only a guard against hanging: WebGPU on a busy processor takes minutes. */
const PATIENCE_MS = 300_000;

/**
 * Starts a browser for the tests of one file, and gives the function that opens the site in it.
 * A test fails if its page throws, or asks another origin for anything.
 * @param {Parameters<typeof launch>[0]} [abilities]
 */
export async function visitor(abilities) {
  const browser = await launch(abilities);
  after(() => browser.close());

  /**
   * @param {import("node:test").TestContext} t
   * @param {object} options
   * @param {string} [options.view]
   * @param {string} [options.host]
   * @param {Parameters<typeof serve>[1]} [options.files]
   * @param {() => void} [options.prelude] Runs in the page before its own scripts.
   * @param {import("playwright-core").BrowserContextOptions} [options.device]
   */
  return async (t, { view = "", host = "127.0.0.1", files, prelude, device } = {}) => {
    const site = await serve(SITE, files);
    const url = site.url.replace("127.0.0.1", host);
    const page = await browser.newPage(device);
    page.setDefaultTimeout(PATIENCE_MS);
    /** @type {string[]} */
    const requests = [];
    /** @type {Error[]} */
    const errors = [];
    page.on("request", (request) => requests.push(request.url()));
    page.on("pageerror", (error) => errors.push(error));
    t.after(async () => {
      await page.close();
      site.close();
      const strays = requests.filter((request) => !request.startsWith(url));
      assert.deepEqual(strays, []);
      // A worker that a test has broken may throw; the page's own wasm may not.
      const thrownByPage = errors.filter((error) => /\/page-/.test(error.stack ?? ""));
      assert.deepEqual(thrownByPage, []);
    });
    if (prelude) await page.addInitScript(prelude);
    await page.goto(url + view);
    return { page, requests };
  };
}

/**
 * @param {Page} page
 * @param {string} name
 */
export function labelled(page, name) {
  return page.getByLabel(name, { exact: true });
}

/**
 * Waits for a translation to be whole, and gives it.
 * @param {Page} page
 */
export async function translation(page) {
  await page.locator("#status", { hasText: /s on |Stopped/ }).waitFor();
  return labelled(page, "Translation").and(page.locator("[aria-busy=false]")).textContent();
}

/**
 * @param {Page} page
 * @param {string} text
 */
export async function translate(page, text) {
  await labelled(page, "Source text").fill(text);
  return translation(page);
}

/**
 * Waits until the page says this, and gives all of the element's text.
 * @param {Page} page
 * @param {"#status" | "#engine-note" | "[role=alert]"} where
 * @param {string | RegExp} text
 */
export function says(page, where, text) {
  return page.locator(where, { hasText: text }).innerText();
}

/**
 * An override that runs `meddle` in a worker before its engine starts.
 * @param {() => void} meddle
 * @returns {import("../../harness.js").Override}
 */
export function afterRunning(meddle) {
  return (loader) => `(${meddle})();\n${loader}`;
}
