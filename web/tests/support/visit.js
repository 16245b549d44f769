// Opens the site as a visitor would.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after } from "node:test";
import { launch, serve } from "../../harness.js";

/** @typedef {import("playwright-core").Page} Page */

export const SITE = process.env.BLEUPRINT_SITE ?? "dist";

/** Only a guard against hanging: WebGPU on a busy processor takes minutes. */
const PATIENCE_MS = Number(process.env.BLEUPRINT_PATIENCE_MS ?? 300_000);

/**
 * Starts a browser for the tests of one file, and gives the function that opens the site in it.
 * A test fails if its page throws, or asks an origin that is not `allowed` for anything.
 * @param {Parameters<typeof launch>[0]} [abilities]
 */
export async function visitor(abilities) {
  const browser = await launch(abilities);
  after(() => browser.close());

  /**
   * @param {import("node:test").TestContext} t
   * @param {object} options
   * @param {string} [options.root]
   * @param {string} [options.view]
   * @param {string} [options.host]
   * @param {Parameters<typeof serve>[1]} [options.files]
   * @param {string} [options.allowed] The start of the other addresses that it may ask for.
   * @param {() => void} [options.prelude] Runs in the page before its own scripts.
   * @param {import("playwright-core").BrowserContextOptions} [options.device]
   */
  return async (
    t,
    { root = SITE, view = "", host = "127.0.0.1", files, allowed, prelude, device } = {},
  ) => {
    const site = await serve(root, files);
    const url = site.url.replace("127.0.0.1", host);
    const context = await browser.newContext({
      serviceWorkers: "block",
      permissions: ["clipboard-read", "clipboard-write"],
      ...device,
    });
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    /** @type {string[]} */
    const requests = [];
    /** @type {Error[]} */
    const errors = [];
    page.on("request", (request) => requests.push(request.url()));
    page.on("pageerror", (error) => errors.push(error));
    t.after(async () => {
      await context.close();
      site.close();
      const strays = requests.filter(
        (request) => ![url, allowed ?? url, "blob:"].some((start) => request.startsWith(start)),
      );
      assert.deepEqual(strays, []);
      // A worker that a test has broken may throw; the page's own wasm may not.
      const thrownByPage = errors.filter((error) => /\/page-/.test(error.stack ?? ""));
      assert.deepEqual(thrownByPage, []);
    });
    if (prelude) await page.addInitScript(prelude);
    await page.goto(url + view);
    return { page, requests, site };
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
 * @param {string} where A selector.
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

/**
 * Drops a file on an element.
 * @param {import("playwright-core").Locator} target
 * @param {string} name
 * @param {Buffer | string} content
 */
export function drop(target, name, content) {
  return dropAll(target, [[name, content]]);
}

/**
 * @param {import("playwright-core").Locator} target
 * @param {[string, Buffer | string][]} files Each with its name.
 */
export async function dropAll(target, files) {
  const encoded = files.map(([name, content]) => [name, Buffer.from(content).toString("base64")]);
  await target.evaluate((element, encoded) => {
    const dataTransfer = new DataTransfer();
    for (const [name, base64] of encoded) {
      const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
      dataTransfer.items.add(new File([bytes], name));
    }
    const options = { dataTransfer, bubbles: true, cancelable: true };
    if (element.dispatchEvent(new DragEvent("dragover", options))) throw new Error("refused");
    element.dispatchEvent(new DragEvent("drop", options));
  }, encoded);
}

/**
 * @param {Page} page
 * @param {string | RegExp} name
 */
export function button(page, name) {
  return page.getByRole("button", { name, exact: true });
}

/**
 * Presses a button, and gives the text of the file that it downloads.
 * @param {Page} page
 * @param {string} name
 */
export async function downloaded(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return readFileSync(await file.path(), "utf8");
}

/**
 * Presses a button, and gives what it puts on the clipboard.
 * @param {Page} page
 * @param {string} name
 */
export async function copied(page, name) {
  await button(page, name).click();
  await button(page, "Copied").first().waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}

/**
 * The text of the cells that are not empty, row by row.
 * @param {Page} page
 * @param {string} name
 */
export function rows(page, name) {
  const rows = page.getByRole("table", { name, exact: true }).locator("tr");
  return rows.evaluateAll((rows) =>
    rows.map((row) => Array.from(row.children, (cell) => cell.textContent).filter(Boolean)),
  );
}

/**
 * Waits until one cache is left and it has files with these endings, and gives all its files.
 * @param {Page} page
 * @param {string[]} endings
 */
export async function kept(page, ...endings) {
  for (;;) {
    const lists = await page.evaluate(async () => {
      const list = async (/** @type {string} */ name) =>
        (await (await caches.open(name)).keys()).map(({ url }) => url);
      return Promise.all((await caches.keys()).map(list));
    });
    const has = (/** @type {string} */ ending) => lists[0].some((url) => url.endsWith(ending));
    if (lists.length === 1 && endings.every(has)) return lists[0];
    await page.waitForTimeout(100);
  }
}

/**
 * The names of the source and the target language.
 * @param {Page} page
 */
export function languages(page) {
  return page.locator(".translator .pane-head :is(h2, option:checked)").allTextContents();
}
