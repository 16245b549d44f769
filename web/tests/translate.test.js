// The Translate view on the CPU engine, in a browser without WebGPU.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { test } from "node:test";
import { INSECURE_HOST } from "../harness.js";
import { microModel, nativeTranslation, offering, untrainedModel } from "./support/models.js";
import {
  button,
  downloaded,
  drop,
  labelled,
  says,
  translate,
  translation,
  visitor,
} from "./support/visit.js";

const visit = await visitor();
const model = microModel();
const modelPath = `models/${basename(model)}`;
const [GERMAN, ENGLISH] = ["Der Hund sieht die Katze.", "The dog sees the cat."];

const FAMILIAR = `${GERMAN}\n\nDie Katze sieht den Hund. ${GERMAN}`;
const AWKWARD = [
  "  Größe\tMaß\u00a0ẞ  ",
  "Der Ba\u0308r und der Bär",
  "„Zitat“ – 1.000,50 € … ½ ﬁ",
  "👩‍👩‍👧 🇩🇪 𝔘𝔫𝔦 猫が好き مرحبا नमस्ते",
  "a\u200bb\u00adc\u2028d\u0085e\ufeff",
  "<b>Hund</b> <s> </s> &amp; ▁ <0x41>",
].join("\n\n");

/** Records in `globalThis.sent` each line that the page sends to a worker. */
function recordJobs() {
  const post = Worker.prototype.postMessage;
  /** @type {string[]} */
  const sent = [];
  Object.assign(globalThis, { sent });
  /** @param {{ Translate?: { line: string } }} message */
  Worker.prototype.postMessage = function (message) {
    if (message.Translate) sent.push(message.Translate.line);
    post.call(this, message);
  };
}

for (const architecture of ["transformer", "gru"]) {
  for (const dtype of ["f32", "f16", "int8"]) {
    test(`a ${architecture} in ${dtype} translates as it does natively`, async (t) => {
      const file = microModel(architecture, dtype);
      const { page } = await visit(t, { files: offering(file) });
      // int8 rounds differently with and without fused multiply-add, which can tip a near tie, and
      // text that the model has never seen is full of those.
      const text = dtype === "int8" ? FAMILIAR : `${FAMILIAR}\n${AWKWARD}`;
      const translated = await translate(page, text);
      assert.equal(translated, nativeTranslation(file, text));
      assert.equal(translated.split("\n")[0], ENGLISH);
      assert.match(
        await page.locator("#status").innerText(),
        /^Translated in [\d.]+\sm?s on the CPU$/,
      );
    });
  }
}

const skip = !process.env.BLEUPRINT_SLOW_TESTS && "slow: set BLEUPRINT_SLOW_TESTS=1";
for (const preset of ["base", "seq2seq"]) {
  test(`the full-size ${preset} translates as it does natively`, { skip }, async (t) => {
    const file = untrainedModel(preset);
    const { page } = await visit(t, { files: offering(file) });
    assert.equal(await translate(page, "Der Hund."), nativeTranslation(file, "Der Hund."));
    assert.match(await page.locator("#status").innerText(), /s on the CPU$/);
  });
}

test("each shipped model translates its examples as it does natively", async (t) => {
  const { page } = await visit(t);
  const { models } = JSON.parse(readFileSync("trainer/models/index.json", "utf8"));
  assert.notEqual(models.length, 0);
  for (const { file, examples } of models) {
    await labelled(page, "Model").selectOption(file);
    for (const example of examples) {
      await page.getByRole("button", { name: example }).press("Enter");
      assert.equal(await translation(page), nativeTranslation(`trainer/models/${file}`, example));
    }
  }
});

test("another model takes over the text", async (t) => {
  const other = microModel("gru");
  const text = "Hund sieht heute die will Pferd neben malen Frau den Garten kann";
  assert.notEqual(nativeTranslation(model, text), nativeTranslation(other, text));

  const { page } = await visit(t, { files: offering(model, other) });
  assert.equal(await translate(page, text), nativeTranslation(model, text));
  await labelled(page, "Model").selectOption(basename(other));
  assert.equal(await translation(page), nativeTranslation(other, text));
});

test("text that is typed over while the worker is busy is never translated", async (t) => {
  const { page } = await visit(t, { files: offering(model), prelude: recordJobs });
  await says(page, "#status", "Ready");
  // No task ends between these edits, so the worker's first answer cannot get in.
  await labelled(page, "Source text").evaluate(async (box, text) => {
    for (let length = 1; length <= text.length; length++) {
      Object.assign(box, { value: text.slice(0, length) });
      box.dispatchEvent(new InputEvent("input", { bubbles: true }));
      for (let tick = 0; tick < 100; tick++) await null;
    }
  }, GERMAN);
  assert.equal(await translation(page), ENGLISH);
  assert.deepEqual(await page.evaluate("sent"), [GERMAN]);
});

test("an edit translates only its own line again", async (t) => {
  const { page } = await visit(t, { files: offering(model), prelude: recordJobs });
  await translate(page, `${GERMAN}\nDer Hund`);
  await translate(page, `${GERMAN}\nDie Katze`);
  assert.deepEqual(await page.evaluate("sent"), [GERMAN, "Der Hund", "Die Katze"]);
});

test("a word that an input method is composing is translated, and goes on being composed", async (t) => {
  const { page } = await visit(t, { files: offering(model) });
  await translate(page, "Der Hund sieht die ");
  const keyboard = await page.context().newCDPSession(page);
  for (const text of ["K", "Ka", "Kat"]) {
    const caret = { selectionStart: text.length, selectionEnd: text.length };
    await keyboard.send("Input.imeSetComposition", { text, ...caret });
  }
  assert.equal(await labelled(page, "Source text").inputValue(), "Der Hund sieht die Kat");
  assert.equal(await translation(page), nativeTranslation(model, "Der Hund sieht die Kat"));
  await keyboard.send("Input.insertText", { text: "Katze." });
  assert.equal(await translation(page), ENGLISH);
  assert.equal(await labelled(page, "Source text").inputValue(), GERMAN);
});

test("Copy waits for the lines that are still to come", async (t) => {
  const { page } = await visit(t, { files: offering(model) });
  const lines = (/** @type {string} */ line) =>
    Array.from({ length: 40 }, (_, at) => line + " ".repeat(at)).join("\n");
  await translate(page, lines("Die Katze sieht den Hund."));
  await button(page, "Copy").evaluate((copy, text) => {
    const box = Object.assign(document.querySelector("#source") ?? copy, { value: text });
    box.dispatchEvent(new InputEvent("input", { bubbles: true }));
    /** @type {HTMLElement} */ (copy).click();
  }, lines(GERMAN));
  await button(page, "Copied").waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), lines(ENGLISH));
});

test("text and a file that come before the model are translated when it arrives", async (t) => {
  const gate = new EventTarget();
  const opened = once(gate, "open");
  const files = { ...offering(model), [modelPath]: () => opened.then(() => readFileSync(model)) };
  const { page } = await visit(t, { files });
  await labelled(page, "Source text").fill(GERMAN);
  await says(page, "#download", "Fetching the model");
  await drop(page.locator("h1"), "a.txt", GERMAN);
  await says(page, "#document", "Translating a.txt");
  gate.dispatchEvent(new Event("open"));
  assert.equal(await downloaded(page, "Download a.en.txt"), `${ENGLISH}\n`);
  assert.equal(await translation(page), ENGLISH);
});

test("the limit is 5,000 characters, and a longer text is kept", async (t) => {
  const { page } = await visit(t, { files: offering(model) });
  const source = labelled(page, "Source text");
  for (const [text, length] of [
    ["ä".repeat(5_001), "5,001"],
    ["Hund ".repeat(200_000), "1,000,000"],
  ]) {
    await source.fill(text);
    assert.match(await says(page, "[role=alert]", `${length} characters`), /up to 5,000/);
    assert.equal(await source.inputValue(), text);
  }
  const longest = "ä".repeat(5_000);
  assert.equal(await translate(page, longest), nativeTranslation(model, longest));
  assert.equal(await page.getByRole("alert").count(), 0);
});

const cut = () => Promise.reject(new Error("cut"));
/** @type {[string, string, import("../harness.js").Override, RegExp][]} */
const FAULTS = [
  ["a missing index", "models/index.json", () => null, /list of models.* 404 /],
  ["a page for an index", "models/index.json", () => "<html>", /is not JSON/],
  ["a malformed index", "models/index.json", () => '{"models": [{}]}', /missing field `file`/],
  ["an empty index", "models/index.json", () => '{"models": []}', /names no model/],
  ["a missing model", modelPath, () => null, /model could not be loaded.* 404 /],
  ["a cut connection", modelPath, cut, /the connection failed/],
  ["a truncated model", modelPath, () => readFileSync(model).subarray(0, -9), /could not be run/],
  ["a page for a model", modelPath, () => "<html>".repeat(99), /could not be run/],
  ["a missing worker", "engine-cpu_loader.js", () => null, /engine could not be downloaded/],
  ["a missing wasm file", "engine-cpu_bg.wasm", () => null, /engine could not be downloaded/],
];
for (const [fault, path, override, message] of FAULTS) {
  test(`${fault} gets a message, and the text is translated once it is mended`, async (t) => {
    const files = { ...offering(model), [path]: override };
    const { page } = await visit(t, { files });
    await labelled(page, "Source text").fill(GERMAN);
    assert.match(await page.getByRole("alert").innerText(), message);

    delete files[path];
    Object.assign(files, offering(model));
    await page.getByRole("button", { name: "Try again" }).click();
    // The pane is idle for a moment between the click and the new attempt.
    await page.locator(".word").first().waitFor();
    assert.equal(await translation(page), ENGLISH);
    assert.equal(await page.getByRole("alert").count(), 0);
  });
}

test("without an adapter the CPU translates, and WebGPU is not downloaded", async (t) => {
  const { page, requests } = await visit(t, { files: offering(model) });
  await labelled(page, "Engine").selectOption("WebGPU");
  assert.equal(await translate(page, GERMAN), ENGLISH);
  assert.match(await says(page, "#engine-note", "not in use"), /no adapter/);
  assert.match(await page.locator("#status").innerText(), /on the CPU$/);
  assert.ok(!requests.some((url) => url.includes("webgpu")));
});

test("plain HTTP translates too", async (t) => {
  const { page } = await visit(t, { files: offering(model), host: INSECURE_HOST });
  assert.equal(await translate(page, GERMAN), ENGLISH);
  assert.equal((await page.locator("#engine-note").innerText()).trim(), "");
  await labelled(page, "Engine").selectOption("WebGPU");
  assert.match(await says(page, "#engine-note", "not in use"), /only over HTTPS/);
});

test("a browser that saves data is asked before the model is downloaded", async (t) => {
  const prelude = () =>
    Object.defineProperty(navigator, "connection", { value: { saveData: true } });
  const { page, requests } = await visit(t, { files: offering(model), prelude });
  await labelled(page, "Source text").fill(GERMAN);
  await button(page, /^Download the model/).waitFor();
  assert.ok(!requests.some((url) => url.endsWith(modelPath)));
  await button(page, /^Download the model/).click();
  assert.equal(await translation(page), ENGLISH);
});

test("a model that has left the site gives way to one that is listed", async (t) => {
  const other = microModel("gru");
  const files = offering(model, other);
  const { page } = await visit(t, { files });
  await translate(page, GERMAN);
  Object.assign(files, offering(model), { [`models/${basename(other)}`]: () => null });
  await labelled(page, "Model").selectOption(basename(other));
  await button(page, "Try again").click();
  await says(page, "#model-note", "no longer on this site");
  assert.equal(await translation(page), ENGLISH);
});
