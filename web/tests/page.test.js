// What holds for both views.

import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { labelled, translation, visitor } from "./support/visit.js";

const visit = await visitor();

test("the page opens on German to English, and each view keeps its text", async (t) => {
  const { page } = await visit(t);
  await labelled(page, "Source text").fill("Ein Hund.");
  const translated = await translation(page);
  assert.deepEqual(await page.locator(".pane h2").allInnerTexts(), ["German", "English"]);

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

test("the Tab key reaches the text, the model and the engine in turn", async (t) => {
  const { page } = await visit(t);
  await page.getByRole("link", { name: "Score" }).focus();
  for (const name of ["Source text", "Model", "Engine"]) {
    await page.keyboard.press("Tab");
    assert.equal(await labelled(page, name).and(page.locator(":focus")).count(), 1, name);
  }
});

for (const view of ["#translate", "#score"]) {
  for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
    test(`${view}, ${colorScheme}, passes axe and fits 360 pixels`, async (t) => {
      const device = { colorScheme, viewport: { width: 360, height: 740 } };
      const { page } = await visit(t, { view, device });
      await page.locator(".examples button").first().click();
      if (view === "#translate") await translation(page);

      await page.evaluate(axe.source);
      const { violations } = /** @type {axe.AxeResults} */ (await page.evaluate("axe.run()"));
      const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
      assert.deepEqual(found, []);
      const overflowing = await page.evaluate(() =>
        Array.from(document.querySelectorAll("html, .sheet, .panes > *"))
          .filter((box) => box.scrollWidth > box.clientWidth)
          .map((box) => box.className || box.tagName),
      );
      assert.deepEqual(overflowing, []);
    });
  }
}
