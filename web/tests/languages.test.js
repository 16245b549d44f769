// People choose languages, and the page finds the models.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { serve } from "../harness.js";
import { bleuprint, folder, importedModel, offering } from "./support/models.js";
import {
  button,
  downloaded,
  drop,
  dropAll,
  labelled,
  languages,
  SITE,
  says,
  translate,
  translation,
  visitor,
} from "./support/visit.js";

/** @typedef {import("playwright-core").Page} Page */

const visit = await visitor();
const [GERMAN, ENGLISH, FRENCH] = ["Die Katze schläft.", "The cat sleeps.", "Le chat dort."];
const intoEnglish = importedModel("firefox-deen");

/**
 * Waits until this is the model in use, and gives its translation.
 * @param {Page} page
 * @param {RegExp} model
 */
async function translationBy(page, model) {
  await page.locator("#model option:checked", { hasText: model }).waitFor({ state: "attached" });
  return translation(page);
}

/**
 * The files that a micro model is published as.
 * @param {string} kind
 * @returns {[string, Buffer][]}
 */
function publishedFiles(kind) {
  const path = join("trainer/tests/published", kind);
  return readdirSync(path).map((name) => [name, readFileSync(join(path, name))]);
}

test("a pair that no model has goes through English, for text and files, also after a reload", async (t) => {
  const root = join(folder, "site");
  bleuprint(["site", intoEnglish, importedModel("t5"), "--page", SITE, "--out", root]);
  const { page } = await visit(t, { root });
  assert.equal(await translate(page, GERMAN), ENGLISH);
  await labelled(page, "Target language").selectOption("French");
  assert.equal(await translationBy(page, /firefox-deen, then t5 · through English/), FRENCH);
  assert.ok(await button(page, "Swap the languages").isDisabled());

  await page.reload();
  assert.equal(await translationBy(page, /through English/), FRENCH);
  assert.deepEqual(await languages(page), ["German", "French"]);
  const read = await labelled(page, "Attention").locator("thead th").allInnerTexts();
  assert.deepEqual(read, ["Die", "Katze", "schläft", "."]);
  await drop(page.locator("h1"), "a.txt", GERMAN);
  assert.equal(await downloaded(page, "Download a.fr.txt"), `${FRENCH}\n`);

  await labelled(page, "Source language").selectOption("English");
  await translationBy(page, /^t5/);
  assert.equal(await translate(page, ENGLISH), FRENCH);
});

test("a swap changes to the model that goes the other way, and Undo changes back", async (t) => {
  const files = offering(intoEnglish, importedModel("firefox-ende"));
  const { page } = await visit(t, { files });
  await translate(page, GERMAN);
  await button(page, "Swap the languages").click();
  assert.equal(await translationBy(page, /ende/), GERMAN);
  assert.equal(await labelled(page, "Source text").inputValue(), ENGLISH);
  await button(page, "Undo the swap").click();
  assert.equal(await translationBy(page, /deen/), ENGLISH);
});

test("a language that needs a published model states its size, and waits for a click", async (t) => {
  const hub = await serve("trainer/tests/published", {}, { "access-control-allow-origin": "*" });
  t.after(hub.close);
  const files = offering(intoEnglish);
  const { published } = JSON.parse(readFileSync("trainer/models/index.json", "utf8"));
  published[0].url = `${hub.url}t5/`;
  const models = [{ file: "firefox-deen.safetensors", name: "First", from: "de", to: "en" }];
  files["models/index.json"] = () => JSON.stringify({ models, published });
  const { page, requests } = await visit(t, { files, allowed: hub.url });
  await translate(page, GERMAN);

  await labelled(page, "Target language").selectOption("fr");
  await button(page, /^Download T5 small/).waitFor();
  await says(page, ".target option[value=fr]", /French · 243\sMB download/);
  assert.deepEqual(await languages(page), ["German", "English"]);
  assert.ok(!requests.some((url) => url.startsWith(hub.url)));
  await button(page, /^Download T5 small/).click();
  assert.equal(await translationBy(page, /First, then T5 small/), FRENCH);
});

test("the files that a model is published as can be dropped together", async (t) => {
  const { page } = await visit(t, { files: offering(intoEnglish) });
  await translate(page, ENGLISH);
  const firefox = publishedFiles("firefox-ende");
  await dropAll(
    page.locator("h1"),
    firefox.filter(([name]) => name.startsWith("model")),
  );
  await says(page, "[role=alert]", "Your model could not be added: there is no file vocab.*.spm.");

  await dropAll(page.locator("h1"), firefox);
  assert.equal(await translationBy(page, /^English to German · /), GERMAN);
  await dropAll(page.locator("h1"), publishedFiles("marian"));
  assert.equal(await translationBy(page, /^English to German \(2\)/), GERMAN);
});

test("a model that is dropped in answer to an offer translates the pair that was asked for", async (t) => {
  const files = offering(intoEnglish);
  const { published } = JSON.parse(readFileSync("trainer/models/index.json", "utf8"));
  const models = [{ file: "firefox-deen.safetensors", name: "First", from: "de", to: "en" }];
  files["models/index.json"] = () => JSON.stringify({ models, published });
  const { page } = await visit(t, { files });
  await translate(page, GERMAN);
  await labelled(page, "Target language").selectOption("fr");
  await button(page, /^Download T5 small/).waitFor();
  await drop(page.locator("h1"), "mine.safetensors", readFileSync(importedModel("t5")));
  assert.equal(await translationBy(page, /First, then mine/), FRENCH);
});

test("a document is translated in the direction that it declares", async (t) => {
  const { page } = await visit(t);
  await says(page, "#status", "Ready");
  const catalogue = 'msgid ""\nmsgstr "Language: de\\n"\n\nmsgid "Thank you."\nmsgstr ""\n';
  await drop(page.locator("h1"), "app.po", catalogue);
  const translated = await downloaded(page, "Download app.de.po");
  assert.match(translated, /Language: de/);
  assert.match(translated, /msgstr ".*Dank/i);
});
