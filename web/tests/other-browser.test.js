// The main paths in Firefox, or in the browser that BLEUPRINT_BROWSER names. All other tests run in Chromium.

import assert from "node:assert/strict";
import { basename } from "node:path";
import { test } from "node:test";
import { serve } from "../harness.js";
import { microModel, offering } from "./support/models.js";
import { SITE } from "./support/visit.js";
import { openBrowser } from "./support/webdriver.js";

const name = process.env.BLEUPRINT_BROWSER ?? "firefox";
const model = microModel();
const [GERMAN, ENGLISH] = ["Der Hund sieht die Katze.", "The dog sees the cat."];

test(`${name} translates and scores, and does so again after a reload offline`, {
  timeout: 300_000,
}, async (t) => {
  const site = await serve(SITE, offering(model));
  t.after(site.close);
  const browser = await openBrowser(t, name);
  const shows = (/** @type {string} */ selector, /** @type {string} */ text) =>
    browser.until(async () => {
      const found = await browser.evaluate(
        (it) => document.querySelector(it)?.textContent,
        selector,
      );
      return found === text;
    });
  const lines = (/** @type {string} */ line) => Array(20).fill(line).join("\n");

  await browser.goto(site.url);
  await browser.type("#source", lines(GERMAN));
  await shows("output[for=source]", lines(ENGLISH));
  const hidden = await browser.evaluate(() => {
    const box = /** @type {HTMLElement} */ (document.querySelector("#source"));
    return box.scrollHeight - box.clientHeight;
  });
  assert.ok(hidden <= 1, `${hidden} pixels of the source are out of sight`);

  await browser.click("a[href='#score']");
  await browser.type("#candidate", "The cat is on\nA dog barks at it");
  await browser.type("#reference-1", "The cat is on the mat\nA dog barks at it");
  await shows("#bleu", "80.07");

  const used = [`models/${basename(model)}`, "models/index.json", "engine-cpu_bg.wasm"];
  const areKept = async (/** @type {string[]} */ paths) =>
    navigator.serviceWorker.controller !== null &&
    (await Promise.all(paths.map((path) => caches.match(path)))).every(Boolean);
  await browser.until(() =>
    browser.evaluate(areKept, [...used, "engine-cpu.js", "engine-cpu_loader.js"]),
  );
  site.close();
  await browser.reload();
  await shows("#bleu", "80.07");
  await browser.click("a[href='#translate']");
  await shows("output[for=source]", lines(ENGLISH));
});
