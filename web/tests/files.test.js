// Text files and documents, and models of the user's: dropped, fetched, imported and remembered.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { CUT_HALFWAY, INSECURE_HOST, serve } from "../harness.js";
import {
  bleuprint,
  folder,
  importedModel,
  microModel,
  nativeTranslation,
  offering,
} from "./support/models.js";
import {
  button,
  downloaded,
  drop,
  dropAll,
  labelled,
  SITE,
  says,
  translate,
  translation,
  visitor,
} from "./support/visit.js";

/** @typedef {import("playwright-core").Page} Page */

const visit = await visitor();
const model = microModel();
const [GERMAN, ENGLISH] = ["Der Hund sieht die Katze.", "The dog sees the cat."];

/** @param {Page} page */
const chosen = (page) => page.locator("#model option:checked").innerText();

/**
 * Another origin, which lets pages read the tests' published models.
 * @param {import("node:test").TestContext} t
 * @param {Parameters<typeof serve>[1]} files
 */
async function hub(t, files) {
  const site = await serve("trainer/tests/published", files, {
    "access-control-allow-origin": "*",
  });
  t.after(site.close);
  return site.url;
}

test("a text file is translated line for line, and downloaded", async (t) => {
  const { page } = await visit(t, { files: offering(model) });
  await translate(page, GERMAN);
  const text = `${GERMAN}\n\nDie Katze sieht den Hund.\n`.repeat(50);
  await drop(page.locator("h1"), "a.b.txt", `\ufeff${text.replaceAll("\n", "\r\n")}`);
  assert.equal(
    await downloaded(page, "Download a.b.en.txt"),
    `${nativeTranslation(model, text.trimEnd())}\n`,
  );
  assert.equal(await translation(page), ENGLISH);

  await drop(page.locator("h1"), "b.txt", Buffer.from(`\ufeff${GERMAN}`, "utf16le"));
  assert.equal(await downloaded(page, "Download b.en.txt"), `${ENGLISH}\n`);
  await drop(page.locator("h1"), "c.txt", Buffer.from(GERMAN, "utf16le"));
  await says(page, "[role=alert]", "c.txt could not be translated: it has NUL characters");
});

test("of files that are dropped together or in a row, each is used or named", async (t) => {
  const { page } = await visit(t, { files: offering(model) });
  await translate(page, GERMAN);
  await dropAll(page.locator("h1"), [
    ["a.txt", `${GERMAN}\n`.repeat(300)],
    ["b.pdf", "%PDF-1.7\n"],
    ["c.txt.gz", gzipSync(GERMAN)],
    ["d.md", GERMAN],
  ]);
  await drop(page.locator("h1"), "e.txt", GERMAN);
  for (const name of ["e.en.txt", "d.en.md", "a.en.txt"])
    assert.ok((await downloaded(page, `Download ${name}`)).startsWith(ENGLISH), name);
  await says(page, "[role=alert]", /b\.pdf is .*PDF/);
  await says(page, "[role=alert]", "c.txt.gz is compressed");
});

test("models that are dropped together are all listed", async (t) => {
  const { page } = await visit(t, { files: offering(model) });
  await translate(page, GERMAN);
  await dropAll(page.locator("h1"), [
    ["one.safetensors", readFileSync(importedModel("marian"))],
    ["two.safetensors", readFileSync(importedModel("t5"))],
  ]);
  await says(page, "#about", "Origin: t5");
  assert.equal(await page.locator("#model option", { hasText: /^(one|two) / }).count(), 2);
});

test("a document comes back as the command writes it, or its fault is named", async (t) => {
  const { page } = await visit(t, { files: offering(model) });
  await translate(page, GERMAN);
  for (const [extension, text] of [
    ["srt", "1\r\n00:00:01,000 --> 00:00:02,000\r\nDer Hund sieht\r\n<i>die Katze</i>.\r\n"],
    ["md", `# ${GERMAN}\n\n- Die Katze sieht den **Hund**.\n\n    let code = "Hund";\n`],
    ["html", `<p title=x>${GERMAN}</p><script>Hund()</script>`],
  ]) {
    const path = join(folder, `a.${extension}`);
    writeFileSync(path, text);
    await drop(page.locator("h1"), `a.${extension}`, text);
    const translated = await downloaded(page, `Download a.en.${extension}`);
    assert.match(translated, /The dog/);
    assert.equal(translated, bleuprint(["translate", "--model", model, "--beam", "5", "-i", path]));
  }
  await drop(page.locator("h1"), "a.docx", GERMAN);
  await says(page, "[role=alert]", "a.docx could not be translated: ");
});

test("a long file is shared among workers, and comes back as the command writes it", async (t) => {
  const prelude = () => Object.defineProperty(navigator, "hardwareConcurrency", { value: 3 });
  const { page } = await visit(t, { files: offering(model), prelude });
  await translate(page, GERMAN);
  let workers = 0;
  page.on("worker", () => workers++);
  const text = Array.from({ length: 900 }, (_, number) => `${GERMAN} ${number}\n\n`).join("");
  for (const extension of ["txt", "md"]) {
    const path = join(folder, `long.${extension}`);
    writeFileSync(path, text);
    await drop(page.locator("h1"), `long.${extension}`, text);
    const translated = await downloaded(page, `Download long.en.${extension}`);
    assert.equal(translated, bleuprint(["translate", "--model", model, "--beam", "5", "-i", path]));
  }
  assert.equal(workers, 6);
});

test("a megabyte is translated as a file, with progress, until it is cancelled", async (t) => {
  const { page } = await visit(t, { files: offering(model) });
  await translate(page, GERMAN);
  await drop(page.locator("h1"), "long.txt", `${GERMAN}\n`.repeat(40_000));
  await says(page, "#document", /: [1-9][\d,]* of 40,000 lines/);
  assert.equal(await translate(page, "Die Katze sieht den Hund."), "The cat sees the dog.");
  await button(page, "Cancel").click();
  while (page.workers().length > 1) await page.waitForTimeout(50);
  assert.equal(await page.locator("#document").innerText(), "");

  await labelled(page, "Source text").fill(`${GERMAN} `.repeat(200));
  await button(page, "Translate it as a file").click();
  assert.equal(await downloaded(page, "Download text.en.txt"), `${`${ENGLISH} `.repeat(200)}\n`);
});

test("a dropped model is listed and remembered until it is removed, on plain HTTP too", async (t) => {
  const { page } = await visit(t, { files: offering(model), host: INSECURE_HOST });
  await translate(page, GERMAN);
  const file = importedModel("marian");
  await drop(page.locator("h1"), "<i>mine.safetensors", readFileSync(file));
  await says(page, "#about", /Origin: marian\..*Terms: mit\./);
  assert.match(await chosen(page), /^<i>mine · \d+\skB$/);

  await page.reload();
  await labelled(page, "Model").selectOption("own/<i>mine.safetensors");
  assert.equal(await translate(page, "The cat sleeps."), "Die Katze schläft.");
  await labelled(page, "Target language").selectOption("French");
  assert.equal(await translation(page), "Le chat dort.");

  await button(page, "Remove this model from the browser").click();
  await says(page, ".pane h2", "German");
  await page.reload();
  assert.equal(await translate(page, GERMAN), ENGLISH);
  assert.equal(await page.locator("#model option").count(), 1);
});

test("a model that an earlier release stored in the browser still opens", async (t) => {
  const { page } = await visit(t, { files: offering(model) });
  await translate(page, GERMAN);
  const file = Array.from(readFileSync(importedModel("marian")));
  await page.evaluate(async (file) => {
    const opening = indexedDB.open(`bleuprint ${location.pathname}`, 1);
    await new Promise((resolve) => opening.addEventListener("success", resolve));
    const change = opening.result.transaction(["models", "files"], "readwrite");
    const names = { file: "old", name: "Old", from: "en", to: "de", domain: "", about: "" };
    const lists = { scores: [], examples: [], reverse_examples: [] };
    const entry = { ...names, ...lists, bytes: file.length, side_by_side: false, is_own: true };
    change.objectStore("models").put(entry, "old");
    change.objectStore("files").put(Uint8Array.from(file), "old");
    await new Promise((resolve) => change.addEventListener("complete", resolve));
  }, file);
  await page.reload();
  await labelled(page, "Model").selectOption("own/old");
  assert.equal(await translate(page, "The cat sleeps."), "Die Katze schläft.");
});

test("without an index a stored model is used, and the browser was asked to keep it", async (t) => {
  const files = offering(model);
  const prelude = () => {
    navigator.storage.persist = async () => Reflect.set(globalThis, "asked", true);
  };
  const { page } = await visit(t, { files, prelude });
  await translate(page, "The cat sleeps.");
  await drop(page.locator("h1"), "mine.safetensors", readFileSync(importedModel("marian")));
  await says(page, "#about", "Origin: marian");
  assert.equal(await page.evaluate("globalThis.asked"), true);

  await labelled(page, "Model").selectOption({ index: 0 });
  files["models/index.json"] = () => null;
  await page.reload();
  await says(page, "#model-note", /list of models.* 404 /);
  assert.equal(await translation(page), "Die Katze schläft.");
});

test("on a phone, a message about a file comes into view", async (t) => {
  const device = { viewport: { width: 360, height: 500 } };
  const { page } = await visit(t, { files: offering(model), device });
  await translate(page, `${GERMAN}\n`.repeat(9));
  for (const [name, place] of [
    ["a.docx", "#document"],
    ["a.safetensors", "#adding"],
  ]) {
    await page.evaluate(() => scrollTo(0, 0));
    await drop(page.locator("h1"), name, "not one");
    await page.waitForFunction((place) => {
      const box = document.querySelector(`${place} [role=alert]`)?.getBoundingClientRect();
      return box && box.top >= 0 && box.bottom <= innerHeight;
    }, place);
  }
});

test("a broken model gets a message, and the model and the text in use stay", async (t) => {
  const { page } = await visit(t, { files: offering(model) });
  await translate(page, GERMAN);
  await drop(page.locator("h1"), "cut.safetensors", readFileSync(model).subarray(0, -9));
  await says(page, "[role=alert]", /cut could not be added: .*cut short/);
  assert.equal(await translation(page), ENGLISH);
  assert.equal(await page.locator("#model option").count(), 1);
});

test("a model is fetched from its address, and a failure is explained", async (t) => {
  const allowed = await hub(t, {
    "my%20t5.safetensors": () => readFileSync(importedModel("t5")),
    cut: () => CUT_HALFWAY,
    closed: () => Promise.reject(new Error("closed")),
  });
  const { page } = await visit(t, { files: offering(model), allowed });
  await page.getByText("Use a model of your own").click();
  const address = labelled(page, "Address of a model file");
  for (const [url, message] of [
    ["javascript:1", /starts with https/],
    [`${allowed}closed`, /cannot be reached, or .*CORS/],
    [`${allowed}x`, /answered 404 for x\. Dismiss$/],
    [`${allowed}cut`, /connection failed while downloading cut\. Dismiss$/],
  ]) {
    await address.fill(String(url));
    await address.press("Enter");
    await says(page, "[role=alert]", message);
  }
  await address.fill(`${allowed}my t5.safetensors`);
  await address.press("Enter");
  await says(page, "#about", "Origin: t5");
  assert.match(await chosen(page), /^my t5 · /);
  assert.equal(await translate(page, "The dog sleeps."), "Der Hund schläft.");
});

test("a model that its server compresses is longer than stated, and arrives whole", async (t) => {
  const headers = { "access-control-allow-origin": "*", "content-encoding": "gzip" };
  const server = await serve(folder, { packed: () => gzipSync(readFileSync(model)) }, headers);
  t.after(server.close);
  const { page } = await visit(t, { allowed: server.url });
  await page.getByText("Use a model of your own").click();
  await labelled(page, "Address of a model file").fill(`${server.url}packed`);
  await page.keyboard.press("Enter");
  await page
    .locator("#model option:checked", { hasText: /^packed/ })
    .waitFor({ state: "attached" });
  assert.equal(await translate(page, GERMAN), ENGLISH);
});

test("a published model is downloaded only on a click that states its size", async (t) => {
  /** @type {Record<string, import("../harness.js").Override>} */
  const faults = { "t5/model.safetensors": () => new Promise(() => {}) };
  const allowed = await hub(t, faults);
  const relocate = (/** @type {Buffer | null} */ original) => {
    const index = JSON.parse(String(original));
    index.published[0].url = `${allowed}t5/`;
    return JSON.stringify(index);
  };
  const { page, requests } = await visit(t, { files: { "models/index.json": relocate }, allowed });
  const download = async () => {
    await labelled(page, "Model").selectOption("published/google-t5/t5-small");
    await button(page, /^Download T5 small \(243\sMB\)$/).waitFor();
    assert.match(await chosen(page), /^General/);
    const before = requests.filter((url) => url.startsWith(allowed)).length;
    await button(page, /^Download T5/).click();
    return before;
  };
  assert.equal(await download(), 0);
  await page.locator("#adding progress[value]").waitFor();
  await button(page, "Cancel").click();

  delete faults["t5/model.safetensors"];
  await download();
  await says(page, "#about", "Origin: google-t5/t5-small. Terms: mit.");
  assert.equal(await translate(page, "The dog sees 🐈."), "Der Hund sieht 🐈.");
  assert.equal(await page.locator("#model option", { hasText: "T5 small" }).count(), 1);
});

test("the page of `bleuprint site` opens on the user's languages", async (t) => {
  const out = join(folder, "site");
  bleuprint(["site", importedModel("t5"), model, "--page", SITE, "--out", out]);
  const { page } = await visit(t, { root: out });
  assert.equal(await translate(page, "The dog sleeps."), "Der Hund schläft.");
  await labelled(page, "Model").selectOption({ index: 1 });
  assert.equal(await translate(page, GERMAN), ENGLISH);
  await says(page, "#about", /From German to English it scores [\d.]+ BLEU/);
});
