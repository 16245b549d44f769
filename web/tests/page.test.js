// What holds for both views.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import axe from "axe-core";
import {
  button,
  drop,
  labelled,
  languages,
  SITE,
  translate,
  translation,
  visitor,
} from "./support/visit.js";

const visit = await visitor();

test("the page opens on German to English, and each view keeps its text", async (t) => {
  const { page } = await visit(t);
  await labelled(page, "Source text").fill("Ein Hund.");
  const translated = await translation(page);
  assert.deepEqual(await languages(page), ["German", "English"]);

  await page.getByRole("link", { name: "Score" }).press("Enter");
  await labelled(page, "Candidate").fill("A dog.");
  assert.equal(new URL(page.url()).hash, "#score");
  assert.equal(await page.title(), "Score · Bleuprint");
  assert.ok(await labelled(page, "Source text").isHidden());

  await page.goBack();
  await labelled(page, "Source text").waitFor();
  assert.equal(await translation(page), translated);
  await page.goForward();
  assert.equal(await labelled(page, "Candidate").inputValue(), "A dog.");
});

test("the Tab key goes through the translator in the order of reading", async (t) => {
  const { page } = await visit(t);
  await translate(page, "Ein Hund.");
  await page.getByRole("link", { name: "Score" }).focus();
  const stops = [];
  while (stops.at(-1) !== "Copy" && stops.length < 12) {
    await page.keyboard.press("Tab");
    const focused = page.locator(":focus");
    stops.push(await focused.evaluate((it) => it.id || it.ariaLabel || it.textContent));
  }
  const source = ["Source language", "Swap the languages", "source", "Translate a file"];
  assert.deepEqual(stops, [...source, "Target language", "word-0-0-0", "Copy"]);
});

/**
 * Opens the parts that start folded away on a phone.
 * @param {import("playwright-core").Page} page
 */
async function unfold(page) {
  const folded = page.locator(".fold:not([open]) > summary:visible");
  assert.notEqual(await folded.count(), 0);
  while (await folded.count()) await folded.first().click();
}

/** @type {Record<string, (page: import("playwright-core").Page) => Promise<void>>} */
const WITH_ALL_OPEN = {
  "#translate": async (page) => {
    await page.locator(".examples button").first().click();
    await translation(page);
    await unfold(page);
    await labelled(page, "Your own translation").fill("Can you help me?");
    await page.getByText("Use terms of your own").click();
    await labelled(page, "Glossary").fill("Schlüssel = keys\nno term");
    await page.getByText("Use a model of your own").click();
    await labelled(page, "Model").selectOption("published/google-t5/t5-small");
    await page.getByLabel(/^Compare/).check();
    await page.locator(".side-by-side .heat-map").nth(1).waitFor();
    await page.locator(".word").nth(2).click();
    await page.locator("#alternative-0").waitFor();
  },
  "#score": async (page) => {
    await button(page, "Compare with a second candidate").click();
    await labelled(page, "Candidate").fill("the cat is on a mat .\nA dog barks .");
    await labelled(page, "Candidate 2").fill("the cat sat\nThe dog barks.");
    await drop(labelled(page, "Reference 1"), "reference.txt", "the cat is on it\nThe dog barks.");
    await page.getByText("More settings").click();
    await page.getByRole("rowheader", { name: "TER" }).waitFor();
    await page.locator("#differences").waitFor();
    await unfold(page);
  },
};

for (const [view, openAll] of Object.entries(WITH_ALL_OPEN)) {
  test(`${view} passes axe in both themes, and fits 360 pixels`, async (t) => {
    const { page } = await visit(t, { view, device: { viewport: { width: 360, height: 740 } } });
    await openAll(page);
    await page.evaluate(axe.source);
    for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
      await page.emulateMedia({ colorScheme });
      const { violations } = /** @type {axe.AxeResults} */ (await page.evaluate("axe.run()"));
      const found = violations.map(({ id, nodes }) => `${colorScheme}, ${id}: ${nodes[0].html}`);
      assert.deepEqual(found, []);
    }
    const overflowing = await page.evaluate(() =>
      Array.from(document.querySelectorAll("html, .sheet:not([tabindex]), .comparison, .panes > *"))
        .filter((box) => box.scrollWidth > box.clientWidth)
        .map((box) => box.className || box.tagName),
    );
    assert.deepEqual(overflowing, []);
  });
}

/** @type {[string, number, (page: import("playwright-core").Page) => Promise<unknown>][]} */
const BUDGETS = [
  ["#score", 780e3, (page) => labelled(page, "Candidate").waitFor()],
  ["#translate", 41e6, (page) => translate(page, "Ein Hund.")],
];
for (const [view, budget, use] of BUDGETS) {
  test(`${view} works after at most ${budget / 1e3} kB, gzipped`, async (t) => {
    const { page, requests, site } = await visit(t, { view });
    await use(page);
    await page.evaluate(() => document.fonts.ready);
    const paths = new Set(requests.map((url) => url.slice(site.url.length) || "index.html"));
    const sizes = Array.from(paths, (path) => gzipSync(readFileSync(join(SITE, path))).length);
    const total = sizes.reduce((sum, size) => sum + size);
    t.diagnostic(`${Math.round(total / 1e3)} kB`);
    assert.ok(total <= budget, `${total} bytes`);
  });
}
