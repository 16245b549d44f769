// The service worker.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { microModel, offering } from "./support/models.js";
import { labelled, SITE, says, translate, visitor } from "./support/visit.js";

/** @typedef {import("playwright-core").Page} Page */

const visit = await visitor();
const [model, unused] = [microModel(), microModel("gru")];
const [GERMAN, ENGLISH] = ["Der Hund sieht die Katze.", "The dog sees the cat."];
const device = /** @type {const} */ ({ serviceWorkers: "allow" });

/**
 * Waits until one cache is left and it has files with these endings, and gives all its files.
 * @param {Page} page
 * @param {string[]} endings
 */
async function kept(page, ...endings) {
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

const USED = [basename(model), "index.json", "engine-cpu_bg.wasm", "cpu.js", "cpu_loader.js"];

test("after one visit both views work offline, with the model that was used", {
  timeout: 300_000,
}, async (t) => {
  const { page, site } = await visit(t, { files: offering(model, unused), device });
  await translate(page, GERMAN);
  await kept(page, ...USED);
  site.close();

  await page.goto(`${site.url}index.html?from=mail`);
  assert.equal(await translate(page, GERMAN), ENGLISH);
  await labelled(page, "Model").selectOption(basename(unused));
  await says(page, "[role=alert]", "the connection failed");
  await page.getByRole("link", { name: "Score" }).click();
  for (const name of ["Candidate", "Reference 1"]) await labelled(page, name).fill("a b c d\ne f");
  await says(page, "#bleu", "100.00");
});

test("a new release shows at once, and takes the old one's place", {
  timeout: 300_000,
}, async (t) => {
  const files = offering(model);
  const { page, site } = await visit(t, { files, device });
  await translate(page, GERMAN);
  await kept(page, ...USED);

  const [old, fresh] = [
    String(readdirSync(SITE).find((name) => name.startsWith("base-"))),
    "base-0123456789abcdef.css",
  ];
  files["index.html"] = (html) =>
    String(html).replace(old, fresh).replace("<body>", '<body id="new">');
  files[fresh] = () => readFileSync(join(SITE, old));
  files["engine-cpu_loader.js"] = (loader) => `globalThis.isNew = true; ${loader}`;
  // The engine is not used online in this release, and must still be brought up to date.
  await page.goto("about:blank");
  await page.goto(`${site.url}#score`);
  await page.locator("#new").waitFor();
  assert.ok(!(await kept(page, fresh, ...USED)).some((url) => url.endsWith(old)));
  site.close();

  await page.goto("about:blank");
  await page.goto(site.url);
  assert.equal(await translate(page, GERMAN), ENGLISH);
  assert.equal(await page.locator("#new").count(), 1);
  assert.equal(await page.workers()[0].evaluate("globalThis.isNew"), true);
});
