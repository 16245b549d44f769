// A glossary is the user's data: it is read as the command reads it, and never lost.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  button,
  downloaded,
  drop,
  labelled,
  languages,
  says,
  translate,
  translation,
  visitor,
} from "./support/visit.js";

const visit = await visitor();
const GERMAN = "Der Hund sieht die Katze.";

/**
 * A page that has translated a sentence, with these terms typed.
 * @param {import("node:test").TestContext} t
 * @param {string} terms
 */
async function withTerms(t, terms) {
  const { page, site } = await visit(t);
  await translate(page, GERMAN);
  await page.getByText("Use terms of your own").click();
  await labelled(page, "Glossary").fill(terms);
  return { page, site };
}

test("a glossary is typed or dropped, and holds for its direction and for files", async (t) => {
  const { page } = await withTerms(t, "Hund = hound\nKatze");
  assert.match(String(await translation(page)), /hound.* cat/);
  await says(page, "#terms .remark", "Line 2 is not used");

  const table = "\ufeffEnglish;German;Note\r\n<i>tabby;Katze;a pet\r\n";
  await drop(labelled(page, "Glossary"), "terms.csv", table);
  await says(page, "#terms summary", "2 terms in use");
  const translated = String(await translation(page));
  assert.match(translated, /hound.* <i>tabby/);
  await drop(page.locator("h1"), "a.txt", GERMAN);
  assert.equal(await downloaded(page, "Download a.en.txt"), `${translated}\n`);

  await button(page, "Swap the languages").click();
  await button(page, "Undo the swap").waitFor();
  assert.deepEqual(await languages(page), ["English", "German"]);
  assert.equal(await labelled(page, "Glossary").inputValue(), "");
});

test("Undo, Clear, another tab and a reload all leave the glossary", async (t) => {
  const { page, site } = await withTerms(t, "");
  const other = await page.context().newPage();
  await other.goto(site.url);
  await translation(other);

  await page.locator(".examples button").first().click();
  await labelled(page, "Glossary").fill("Hund = hound");
  await button(page, "Undo the example").click();
  await translate(other, "Der Hund schläft.");
  await says(other, "output[for=source]", "hound");
  await other.close();
  await button(page, "Clear what I typed").click();
  await page.reload();
  await says(page, "#terms summary", "1 term in use");
  assert.match(String(await translate(page, GERMAN)), /hound/);
});
