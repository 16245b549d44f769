// The expected scores are sacreBLEU 2.6.0's.

import assert from "node:assert/strict";
import { test } from "node:test";
import { labelled, says, visitor } from "./support/visit.js";

/** @typedef {import("playwright-core").Page} Page */

const visit = await visitor();
const view = "#score";

/**
 * @param {Page} page
 * @param {string} candidate
 * @param {string[]} references
 */
async function score(page, candidate, ...references) {
  await labelled(page, "Candidate").fill(candidate);
  for (const [index, reference] of references.entries()) {
    await labelled(page, `Reference ${index + 1}`).fill(reference);
  }
  return bleu(page);
}

/** @param {Page} page */
const bleu = (page) => labelled(page, "BLEU score").textContent();

/**
 * @param {Page} page
 * @param {string} name
 */
function rows(page, name) {
  const rows = page.getByRole("table", { name, exact: true }).locator("tr");
  return rows.evaluateAll((rows) =>
    rows.map((row) => Array.from(row.children, (cell) => cell.textContent).filter(Boolean)),
  );
}

test("the textbook's bigram precision is 4/6, with all its working", async (t) => {
  const { page } = await visit(t, { view });
  await page.getByRole("button", { name: "the cat the cat on the mat" }).click();

  assert.equal(await bleu(page), "46.71");
  assert.deepEqual(await rows(page, "Terms of the score"), [
    ["1-gram precision", "5/7", "71.4%"],
    ["2-gram precision", "4/6", "66.7%"],
    ["3-gram precision", "2/5", "40.0%"],
    ["4-gram precision", "1/4", "25.0%"],
    ["Brevity penalty", "7 vs 7", "1.000"],
  ]);
  assert.deepEqual(await rows(page, "2-grams"), [
    ["2-gram", "Count", "Ref 1", "Ref 2", "Max", "Clipped"],
    ["the cat", "2", "1", "0", "1", "1"],
    ["cat the", "1", "0", "0", "0", "0"],
    ["cat on", "1", "0", "1", "1", "1"],
    ["on the", "1", "1", "1", "1", "1"],
    ["the mat", "1", "1", "1", "1", "1"],
    ["Sum", "6", "4"],
  ]);
  const signature = page.locator("#signature");
  assert.match(await signature.innerText(), /^nrefs:2\|case:lc\|eff:no\|tok:13a\|smooth:exp\|/);

  await labelled(page, "Ignore case").uncheck();
  assert.equal(await bleu(page), "41.11");
  assert.match(await signature.innerText(), /\|case:mixed\|/);
});

test("a repeated word is clipped, and smoothing is pointed out", async (t) => {
  const { page } = await visit(t, { view });
  await page.getByRole("button", { name: "the the the the the the" }).click();

  assert.equal(await bleu(page), "9.65");
  assert.deepEqual((await rows(page, "1-grams"))[1], ["the", "6", "2", "1", "2", "2"]);
  const [, bigrams] = await rows(page, "Terms of the score");
  assert.deepEqual(bigrams, ["2-gram precision", "0/5", "10.0% smoothed"]);
  assert.match(await page.locator(".remark").innerText(), /^No 2-gram matches/);
});

test("each keystroke rescores", async (t) => {
  const { page } = await visit(t, { view });
  assert.equal(await score(page, "The cat is on", "The cat is on the mat"), "60.65");
  assert.match(await page.locator(".summary").innerText(), /penalty is exp\(1 − 6\/4\)/);

  const scores = [];
  await labelled(page, "Candidate").focus();
  for (const key of " the") {
    await page.keyboard.type(key);
    scores.push(await bleu(page));
  }
  assert.deepEqual(scores, ["60.65", "54.75", "54.75", "81.87"]);
});

test("a score of 0 is explained", async (t) => {
  const { page } = await visit(t, { view });
  assert.equal(await score(page, "one two three four", "five six"), "0.00");
  assert.match(await page.locator(".remark").innerText(), /^No token of the candidate/);

  assert.equal(await score(page, "Thank you", "Thank you"), "0.00");
  assert.match(await page.locator(".remark").innerText(), /too short to have a 3-gram/);
  await labelled(page, "Effective order").check();
  assert.equal(await bleu(page), "100.00");
  assert.equal(await page.locator(".remark").count(), 0);
});

test("references come and go by keyboard, and a blank one does not count", async (t) => {
  const { page } = await visit(t, { view });
  assert.equal(await score(page, "a b c d", "a b x y"), "31.95");

  await page.getByRole("button", { name: "Add a reference" }).press("Enter");
  await page.locator("#reference-3:focus").waitFor();
  await page.keyboard.type("a b c d");
  assert.equal(await bleu(page), "100.00");
  assert.deepEqual((await rows(page, "4-grams"))[0].slice(2, 4), ["Ref 1", "Ref 3"]);
  assert.match(await page.locator("#signature").innerText(), /^nrefs:2\|/);

  await page.getByRole("button", { name: "Remove reference 1" }).press("Enter");
  assert.equal(await labelled(page, "Reference 2").inputValue(), "a b c d");
  assert.equal(await labelled(page, "Reference 3").count(), 0);
  assert.equal(await page.locator(":focus").innerText(), "Add a reference");
});

test("markup stays text", async (t) => {
  const { page } = await visit(t, { view });
  const markup = "<img src=x> <b>bold</b>";
  assert.equal(await score(page, markup, markup), "100.00");
  assert.equal((await rows(page, "3-grams"))[1][0], "< img src");
  assert.equal(await page.locator("main img, main b").count(), 0);
});

test("a long segment shows all its rows on request", async (t) => {
  const { page } = await visit(t, { view });
  const words = Array.from({ length: 80 }, (_, index) => `w${index}`).join(" ");
  await score(page, words, words);
  assert.equal((await rows(page, "1-grams")).length, 50 + 2);
  await page.getByRole("button", { name: "Show all 80 rows" }).click();
  assert.equal((await rows(page, "1-grams")).length, 80 + 2);
});

test("a huge paste is refused and kept", async (t) => {
  const { page } = await visit(t, { view });
  const huge = "word ".repeat(200_000);
  assert.equal(await score(page, "word", huge), "–");
  assert.match(await says(page, "[role=alert]", "Reference 1"), /1,000,000 characters.* 5,000/);
  assert.equal(await labelled(page, "Reference 1").inputValue(), huge);
  // What made laying it out take seconds.
  const bidi = await page.evaluate(
    'getComputedStyle(document.querySelector("textarea")).unicodeBidi',
  );
  assert.notEqual(bidi, "plaintext");
  assert.equal(await score(page, "a b c d", "a b c d"), "100.00");
});

test("scoring downloads no engine and no model", async (t) => {
  const { page, requests } = await visit(t, { view });
  assert.equal(await score(page, "a b c d", "a b c d"), "100.00");
  const heavy = requests.filter((url) => /engine-|models\//.test(url));
  assert.deepEqual(heavy, []);
});
