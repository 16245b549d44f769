// Input is never lost: Undo brings it back, and a reload keeps it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { test } from "node:test";
import { importedModel, microModel, offering } from "./support/models.js";
import {
  button,
  drop,
  labelled,
  languages,
  says,
  translate,
  translation,
  visitor,
} from "./support/visit.js";

/** @typedef {import("playwright-core").Page} Page */

const visit = await visitor();
const [model, other] = [microModel(), microModel("gru")];
const [GERMAN, ENGLISH] = ["Der Hund sieht die Katze.", "The dog sees the cat."];

/** @param {Page} page */
const source = (page) => labelled(page, "Source text").inputValue();
/** @param {Page} page */
const boxes = (page) =>
  page
    .locator(".form :is(textarea, output b)")
    .evaluateAll((boxes) => boxes.map((box) => ("value" in box ? box.value : box.textContent)));

test("a swap and an example can be undone and redone, also after a reload", async (t) => {
  const { page } = await visit(t);
  const english = await translate(page, GERMAN);
  await button(page, "Swap the languages").dblclick();
  assert.deepEqual([await source(page), await languages(page)], [english, ["English", "German"]]);
  await page.locator(".examples button").first().click();
  assert.notEqual(await source(page), english);

  await page.reload();
  await button(page, "Undo the example").click();
  assert.deepEqual([await source(page), await languages(page)], [english, ["English", "German"]]);
  await button(page, "Undo the swap").press("Enter");
  assert.deepEqual([await source(page), await languages(page)], [GERMAN, ["German", "English"]]);
  await page.locator("#redo-translate:focus").press("Enter");
  assert.equal(await source(page), english);
});

test("a swap waits for the lines that are still to come", async (t) => {
  const { page } = await visit(t);
  await translate(page, GERMAN);
  const lines = Array.from({ length: 12 }, (_, count) => `Ich habe ${count + 2} Hunde.`);
  await labelled(page, "Source text").evaluate((box, text) => {
    Object.assign(box, { value: text }).dispatchEvent(new InputEvent("input", { bubbles: true }));
    /** @type {HTMLElement} */ (document.querySelector(".swap")).click();
  }, lines.join("\n"));
  await button(page, "Undo the swap").waitFor();
  assert.match(await source(page), /^(I.* \d+ dogs\.\n?){12}$/);
});

test("a reload keeps the model and each tab's own text, until they are cleared", async (t) => {
  const { page, site } = await visit(t, { files: offering(model, other) });
  await labelled(page, "Model").selectOption(basename(other));
  await translate(page, GERMAN);
  await labelled(page, "Your own translation").fill("Mine.");

  const second = await page.context().newPage();
  await second.goto(site.url);
  assert.equal(await translation(second), ENGLISH);
  await translate(second, "Die Katze sieht den Hund.");
  await second.close();

  await page.reload();
  assert.equal(await translation(page), ENGLISH);
  assert.equal(await labelled(page, "Model").inputValue(), basename(other));
  assert.equal(await labelled(page, "Your own translation").inputValue(), "Mine.");

  await button(page, "Clear what I typed").click();
  assert.equal(await source(page), "");
  assert.equal(await page.evaluate(() => localStorage.length + sessionStorage.length), 0);
});

for (const version of [1, 2]) {
  test(`page input ${version} still opens`, async (t) => {
    const stored = readFileSync(`trainer/tests/released/page-input-${version}.json`, "utf8");
    const { page } = await visit(t);
    await page.evaluate((stored) => {
      for (const [name, value] of Object.entries(JSON.parse(stored)))
        localStorage.setItem(`bleuprint ${location.pathname} ${name}`, JSON.stringify(value));
    }, stored);
    await page.reload();
    await says(page, "#terms summary", "1 term");
    assert.deepEqual(
      [await source(page), await languages(page)],
      ["A dog.", ["English", "German"]],
    );
    await button(page, "Undo the swap").click();
    assert.equal(await source(page), "Ein Hund.");

    await page.getByRole("link", { name: "Score" }).click();
    await says(page, "#signature", "case:lc");
    assert.deepEqual(await boxes(page), ["a b c d", "ref.txt"]);
  });
}

test("a swap sets the user's own translation aside, and Undo brings it back", async (t) => {
  const { page } = await visit(t);
  await translate(page, GERMAN);
  await labelled(page, "Your own translation").fill(ENGLISH);
  await button(page, "Swap the languages").click();
  await button(page, "Undo the swap").waitFor();
  assert.equal(await labelled(page, "Your own translation").inputValue(), "");
  await button(page, "Undo the swap").click();
  assert.equal(await labelled(page, "Your own translation").inputValue(), ENGLISH);
});

test("a choice belongs to one sentence, and outlasts edits and a reload", async (t) => {
  const { page } = await visit(t);
  const line = "Das Haus ist sehr groß. Wo bist du?";
  const [first] = String(await translate(page, `${line}\n${line}`)).split("\n");
  await page.locator("#word-1-0-3").click();
  await page.locator("#alternative-0").click();
  const [same, chosen] = String(await translation(page)).split("\n");
  assert.equal(same, first);
  assert.notEqual(chosen, first);

  assert.equal(await translate(page, `${line}\n\n${line} `), `${first}\n\n${chosen} `);
  await page.reload();
  assert.equal(await translation(page), `${first}\n\n${chosen} `);
});

test("a second model of the same name is listed beside the first", async (t) => {
  const { page } = await visit(t, { files: offering(model) });
  await translate(page, GERMAN);
  for (const kind of ["marian", "t5"]) {
    await drop(page.locator("h1"), "model.safetensors", readFileSync(importedModel(kind)));
    await says(page, "#about", `Origin: ${kind}`);
  }
  await page.reload();
  await says(page, "#about", "Origin: t5");
  assert.match(await page.locator("#model option:checked").innerText(), /^model \(2\) · /);
  await labelled(page, "Model").selectOption("own/model.safetensors");
  await says(page, "#about", "Origin: marian");
});

test("in Score, each removal, example and fix can be undone", async (t) => {
  const { page } = await visit(t, { view: "#score" });
  const candidate = "The ca@@ t ( Tom ) sat .";
  await labelled(page, "Candidate").fill(candidate);
  await button(page, "Add a reference").click();
  await labelled(page, "Reference 1").fill("one");
  await labelled(page, "Reference 2").fill("two");
  await drop(labelled(page, "Reference 3"), "ref.txt", "The cat (Tom) sat.");
  await says(page, ".file", "ref.txt");

  await button(page, "Remove reference 1").dblclick();
  await button(page, "Join the subwords").click();
  await button(page, "Rejoin its punctuation").click();
  assert.deepEqual(await boxes(page), ["The cat (Tom) sat.", "two", "ref.txt"]);
  await labelled(page, "Ignore case").check();
  await button(page, "the the the the the the").click();

  await page.reload();
  for (const change of ["the example", "my edits", "the fix", "the fix", "the removal"])
    await button(page, `Undo ${change}`).click();
  assert.deepEqual(await boxes(page), [candidate, "one", "two", "ref.txt"]);
});

test("a change of convention can be undone, with the settings that it reset", async (t) => {
  const { page } = await visit(t, { view: "#score" });
  await labelled(page, "Tokeniser").selectOption("intl");
  await labelled(page, "Convention").selectOption("NLTK");
  await button(page, "Undo the change of convention").click();
  assert.equal(await labelled(page, "Tokeniser").inputValue(), "intl");
});

test("an edit of a link's text outlasts Back, a reload and another link", async (t) => {
  const { page, site } = await visit(t, { view: "#score?candidate=a&reference=b" });
  await labelled(page, "Candidate").fill("edited");
  await page.getByRole("link", { name: "Translate" }).click();
  await page.goBack();
  await page.reload();
  assert.equal(await labelled(page, "Candidate").inputValue(), "edited");

  await page.goto(`${site.url}#score?candidate=c&reference=d`);
  await button(page, "Undo the link").click();
  assert.deepEqual(await boxes(page), ["edited", "b"]);
});

test("input that is too large to keep says so, and no older input comes back", async (t) => {
  const { page } = await visit(t, { view: "#score" });
  await labelled(page, "Candidate").fill("old");
  await labelled(page, "Candidate").fill("");
  await drop(labelled(page, "Reference 1"), "large.txt", "a b c d e f g h i\n".repeat(300_000));
  await page.getByText("will not keep this over a reload").waitFor();
  await page.reload();
  await labelled(page, "Candidate").waitFor();
  assert.deepEqual(await boxes(page), ["", "", ""]);
});
