// The expected scores are sacreBLEU 2.6.0's.

import assert from "node:assert/strict";
import { test } from "node:test";
import { button, copied, labelled, rows, says, visitor } from "./support/visit.js";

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
const bleu = (page) => page.locator("[aria-busy=false] #bleu").textContent();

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
  assert.match(await page.locator("#why").innerText(), /rests on smoothing, because no 2-gram/);
});

test("a precision that is not its fraction is labelled", async (t) => {
  const { page } = await visit(t, { view: `${view}?smooth-method=add-k` });
  await score(page, "a b c d x", "a b c d e");
  const [unigrams, bigrams] = await rows(page, "Terms of the score");
  assert.deepEqual(unigrams.slice(1), ["4/5", "80.0%"]);
  assert.deepEqual(bigrams.slice(1), ["3/4", "80.0% smoothed"]);
});

test("each keystroke rescores", async (t) => {
  const { page } = await visit(t, { view });
  assert.equal(await score(page, "The cat is on", "The cat is on the mat"), "60.65");
  assert.match(await page.locator(".summary").innerText(), /penalty is exp\(1 − 6\/4\)/);
  assert.match(
    await page.locator(".formula").innerText(),
    /^BLEU of Candidate = 0.607 × \(100.0 × 100.0 × /,
  );
  assert.equal(
    await page.getByRole("img", { name: "ratio is 0.67 and the penalty 0.607" }).count(),
    1,
  );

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
  assert.match(await page.locator("#why").innerText(), /is 0 because no token/);

  assert.equal(await score(page, "Thank you", "Thank you"), "0.00");
  assert.match(await page.locator("#why").innerText(), /too short to have a 3-gram/);
  await button(page, "Use the effective order").click();
  assert.ok(await labelled(page, "Effective order").isChecked());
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

test("a megabyte in one line is scored, and kept", async (t) => {
  const { page } = await visit(t, { view });
  const huge = "word ".repeat(200_000);
  await score(page, "word word word word", huge);
  await says(page, ".summary", "TER is left out");
  assert.equal(await bleu(page), "0.00");
  assert.equal(await labelled(page, "Reference 1").inputValue(), huge);
  // What made laying it out take seconds.
  const bidi = await page.evaluate(
    'getComputedStyle(document.querySelector("textarea")).unicodeBidi',
  );
  assert.notEqual(bidi, "plaintext");
  assert.equal(await score(page, "a b c d", "a b c d"), "100.00");
});

test("scoring a sentence downloads no worker and no model", async (t) => {
  const { page, requests } = await visit(t, { view });
  assert.equal(await score(page, "a b c d", "a b c d"), "100.00");
  const heavy = requests.filter((url) => /engine-|models\/|scorer/.test(url));
  assert.deepEqual(heavy, []);
});

test("tokens are marked by their longest match, and linked to the tables", async (t) => {
  const { page } = await visit(t, { view });
  await button(page, "the cat the cat on the mat").click();
  const texts = page.locator(".tokens dd");
  const orders = await texts.evaluateAll((texts) =>
    texts.map((text) => Array.from(text.children, (it) => it.getAttribute("data-order")).join("")),
  );
  assert.deepEqual(orders, ["2214444", "220333", "0004444"]);

  const lit = (/** @type {string} */ what) => page.locator(what).allInnerTexts();
  await page.getByRole("rowheader", { name: "cat on", exact: true }).hover();
  assert.deepEqual(await lit(".token.pointed"), ["cat", "on", "cat", "on"]);
  await texts.nth(1).getByText("mat").hover();
  assert.deepEqual(await lit("tr.pointed th"), ["mat", "the mat", "on the mat"]);

  await page.mouse.move(0, 0);
  await labelled(page, "Table of 2-grams").press("ArrowDown");
  await page.keyboard.press("ArrowDown");
  assert.deepEqual(await lit(".token.pointed"), ["cat", "the"]);
});

for (const [candidate, reference, warning, fix, mended] of [
  ["猫坐在垫子上。", "猫正坐在垫子上。", /is Chinese/, "Use the zh tokeniser", "72.90"],
  ["我喜欢猫", "我喜欢狗", /is Chinese/, "Use the zh tokeniser", "59.46"],
  [
    "2023 年，该公司在 12 个国家有 300 名员工。",
    "2023 年，这家公司在 12 个国家拥有 300 名员工。",
    /is Chinese/,
    "Use the zh tokeniser",
    "63.17",
  ],
  ["Der ĠB Ã¤ r Ġist Ġda .", "Der Bär ist da.", /subword/, "Join the subwords", "100.00"],
  ["a b c d\n\ne f g h", "a b c d\ne f g h", /has 3 lines/, "Remove the blank lines", "100.00"],
  ["The cat sat@@ s on it.", "The cat sats on it.", /subword marks/, "Join the subwords", "100.00"],
  ["▁The ▁cat ▁s at ▁on ▁it .", "The cat sat on it.", /subword/, "Join the subwords", "100.00"],
  ["Der Ba\u0308r ist da.", "Der Bär ist da.", /decomposed/, "Compose the accents", "100.00"],
  ["It is ( a ) cat .", "It is (a) cat.", /tokenised/, "Rejoin its punctuation", "100.00"],
  [
    "I do n't see Al 's x @-@ ray .",
    "I don't see Al's x-ray.",
    /tokenised/,
    "Rejoin its punctuation",
    "100.00",
  ],
  ["a b\nc d", "a b c d", /has 2 lines.* has 1/, "Score each box as one segment", "100.00"],
]) {
  test(`“${fix}” mends ${JSON.stringify(candidate)}, and can be undone`, async (t) => {
    const { page } = await visit(t, { view });
    const before = await score(page, String(candidate), String(reference));
    await says(page, ".summary", warning);
    await button(page, fix).first().click();
    assert.equal(await bleu(page), mended);
    assert.equal(await button(page, fix).count(), 0);
    await page.locator("#undo-score:focus").press("Enter");
    assert.equal(await labelled(page, "Candidate").inputValue(), candidate);
    assert.equal(await bleu(page), before);
  });
}

test("where a line is missing, the page says where, and offers nothing that hides it", async (t) => {
  const { page } = await visit(t, { view });
  const lines = Array.from({ length: 10 }, (_, at) => `w${at} x${at} y${at} z${at}`);
  await score(page, lines.filter((_, at) => at !== 6).join("\n"), lines.join("\n"));
  await says(page, ".summary [role=alert]", /line 7\b/);
  assert.equal(await page.locator(".summary [role=alert] button").count(), 0);
});

test("a warning stands under its score, which stays in view among the settings", async (t) => {
  for (const width of [360, 1280]) {
    const { page } = await visit(t, { view, device: { viewport: { width, height: 640 } } });
    await score(page, "我喜欢猫", "我喜欢狗");
    const figures = await page.locator(".figures").boundingBox();
    const warning = await page.locator(".warnings .remark").boundingBox();
    assert.ok(figures && warning && Math.abs(warning.y - figures.y - figures.height) < 40);

    await page.getByText("More settings").click();
    await button(page, "Reset all settings").scrollIntoViewIfNeeded();
    const box = await page.locator("#bleu").boundingBox();
    assert.ok(box && box.y >= 0 && box.y + box.height <= 640, `${width}: ${box?.y}`);
  }
});

test("a number that is no BLEU says so", async (t) => {
  const { page } = await visit(t, { view });
  await labelled(page, "Convention").selectOption("NLTK");
  await page.getByText("More settings").click();
  await labelled(page, "Smoothing method").selectOption("6");
  assert.equal(await score(page, "a x b y", "a b c d"), "–");
  await says(page, ".warnings .remark", /^Candidate: /);
});

test("a setting that is out of range gets a message", async (t) => {
  const { page } = await visit(t, { view });
  await score(page, "a b c d", "a b c d");
  await page.getByText("More settings").click();
  await labelled(page, "Longest n-gram").fill("four");
  await says(page, "[role=alert]", "“Longest n-gram” cannot be “four”");
  await labelled(page, "Longest n-gram").fill("0");
  await says(page, "[role=alert]", "must be from 1 to 100, not 0");
  await button(page, "Reset all settings").click();
  assert.equal(await bleu(page), "100.00");
});

test("a link holds the input and the settings", async (t) => {
  const { page } = await visit(t, { view });
  const candidate = "A & b = <i>100%</i> + #1 ü?";
  await labelled(page, "Convention").selectOption("NLTK");
  await labelled(page, "Ignore case").check();
  const due = await score(page, candidate, "a & b = x + #1 ü?");
  const link = await copied(page, "Copy a link to this input");
  assert.equal(new URL(link).search, "");

  await page.goto("about:blank");
  await page.goto(`${link}&tokenize=<b>&nonsense`);
  assert.equal(await labelled(page, "Candidate").inputValue(), candidate);
  assert.equal(await bleu(page), due);
  assert.match(await page.locator("#signature").innerText(), /like:nltk\|case:lc\|tok:none/);
});
