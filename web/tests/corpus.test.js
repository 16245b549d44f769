// The Score view on whole files. Its numbers must be those of the command that it shows.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BINARY, bleuprint, folder } from "./support/models.js";
import {
  button,
  copied,
  downloaded,
  drop,
  dropAll,
  labelled,
  rows,
  says,
  visitor,
} from "./support/visit.js";

/** @typedef {import("playwright-core").Page} Page */

const visit = await visitor();
const view = "#score";

/**
 * Forty sentences, in which about one word in `period` is wrong.
 * @param {number} period
 */
function corpus(period) {
  const words = "The old dog, a Cat and (two) birds sat on my red mat today".split(" ");
  const line = (/** @type {number} */ at) =>
    words
      .slice(at % 3, 8 + (at % 7))
      .map((word, place) => ((at * 7 + place * place) % period === 0 ? "wrong" : word))
      .join(" ");
  return Array.from({ length: 40 }, (_, at) => `${line(at)} ${at}.\n`).join("");
}

const FILES = { "it's $new.txt": corpus(7), "-old.txt": corpus(5), "ref.txt": corpus(1009) };
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text);

/**
 * @param {import("node:test").TestContext} t
 * @param {boolean} isPair
 */
async function withFiles(t, isPair) {
  const { page } = await visit(t, { view });
  // As Notepad saves it.
  const windows = `\ufeff${FILES["-old.txt"].replaceAll("\n", "\r\n")}\r\n`;
  await drop(labelled(page, "Candidate"), "-old.txt", windows);
  if (isPair) {
    await button(page, "Compare with a second candidate").click();
    await drop(labelled(page, "Candidate 2"), "it's $new.txt", FILES["it's $new.txt"]);
  }
  const chooser = page.waitForEvent("filechooser");
  await button(page, "Open a file as reference 1").press("Enter");
  await (await chooser).setFiles(join(folder, "ref.txt"));
  await page.locator("[aria-busy=false] #bleu", { hasText: "." }).waitFor();
  return page;
}

/**
 * What the page's command prints, once the files that the page offers for it are saved.
 * @param {Page} page
 */
async function native(page) {
  await page.locator("[aria-busy=false] #bleu").waitFor();
  for (const label of await page.locator("#command-files button").allInnerTexts())
    writeFileSync(join(folder, label.replace("Save ", "")), await downloaded(page, label));
  const script = `bleuprint() { "$0" "$@"; }; ${await page.locator("#command").textContent()}`;
  return execFileSync("bash", ["-c", script, BINARY], {
    cwd: folder,
    encoding: "utf8",
    stdio: "pipe",
  });
}

/** @type {Record<string, string | true>[]} */
const SETTINGS = [
  {},
  { Tokeniser: "intl", "Ignore case": true, Smoothing: "add-k", "Smoothing value": "50" },
  { "Longest n-gram": "2", "Word order": "2", Beta: "1", "Count white space": true, Seed: "7" },
  { "Character order": "3", "Epsilon smoothing": true, "Remove punctuation": true, Samples: "50" },
  { Convention: "multi-bleu", "Ignore case": true },
  { Convention: "NLTK", Weights: "0.5, 0.3, 0.2", "Smoothing method": "2" },
];
test("under each setting, a corpus has the scores and the interval of its command", async (t) => {
  const page = await withFiles(t, false);
  await page.getByText("More settings").click();
  const seen = new Set();
  for (const settings of SETTINGS) {
    await button(page, "Reset all settings").click();
    for (const [name, value] of Object.entries(settings)) {
      const control = labelled(page, name);
      if (value === true) await control.check();
      else if (await control.evaluate((it) => it.tagName === "INPUT")) await control.fill(value);
      else await control.selectOption(value);
    }
    const printed = await native(page);
    const scores = await page.locator("#bleu, .figures dd").allInnerTexts();
    assert.deepEqual(scores, printed.match(/(?<=(?:bleuprint-\S+|^BLEU) = )\d+\.\d\d/gm), printed);
    const [interval] = (await page.locator("#interval").innerText()).match(/± \S+/) ?? ["none"];
    if (settings.Convention !== "multi-bleu") assert.ok(printed.includes(interval), printed);
    seen.add(scores.join());
  }
  assert.equal(seen.size, SETTINGS.length);
});

test("two candidates have the p-values of their command, by either test", async (t) => {
  const page = await withFiles(t, true);
  await page.getByText("More settings").click();
  for (const kind of ["bootstrap", "randomisation"]) {
    await labelled(page, "Paired test").selectOption(kind);
    const printed = await native(page);
    const [, ...metrics] = await rows(page, "Comparison");
    const values = metrics.map((cells) => cells[5]);
    assert.deepEqual(values, printed.match(/(?<=p = )[\d.]+/g), printed);
    assert.ok(
      metrics.every(([, first, second]) => printed.includes(first) && printed.includes(second)),
    );
    assert.match(metrics[0][4], /^[+−][\d.]+ to \+[\d.]+$/);
  }
  assert.match(await page.locator("#verdict").innerText(), /^Candidate 2 is [\d.]+ BLEU ahead/);
  await says(page, "#caveat", "the test set is too small (40 segments");
  assert.equal(await copied(page, "Copy the command"), await page.locator("#command").innerText());
});

test("two candidates differ where the command says that they do", async (t) => {
  const page = await withFiles(t, true);
  const files = ["ref.txt", "./-old.txt", "it's $new.txt"].map((name) => join(folder, name));
  const printed = bleuprint(["score", files[0], "-i", ...files.slice(1), "--explain"]);
  await page.locator("#differences .win").first().waitFor();
  const [, ...parts] = await rows(page, "Parts of the difference");
  const differences = parts.map((cells) => cells[3].replace("−", "-"));
  for (const difference of differences) assert.ok(printed.includes(difference), printed);
  const [total, ...terms] = differences.map(Number).reverse();
  assert.ok(Math.abs(terms.reduce((sum, term) => sum + term) - total) < 0.03);
  assert.equal(await page.locator("#differences .chart").count(), 2);
  await page.locator("#differences .win mark", { hasText: "wrong" }).first().waitFor();
});

test("files that are dropped together each get a box, in UTF-16 too", async (t) => {
  const { page } = await visit(t, { view });
  await labelled(page, "Candidate").fill("Der Bär ist da.");
  await dropAll(labelled(page, "Reference 1"), [
    ["one.txt", "Ein Tier kam."],
    ["two.txt", Buffer.from("\ufeffDer Bär ist da.", "utf16le")],
  ]);
  await says(page, "#bleu", "100.00");
  assert.deepEqual(await page.locator(".file b").allInnerTexts(), ["one.txt", "two.txt"]);
});

test("at any width, the command's lines break between its words", async (t) => {
  const page = await withFiles(t, true);
  for (let width = 360; width < 520; width += 8) {
    await page.setViewportSize({ width, height: 800 });
    const broken = await page.locator("#command").evaluate((command) => {
      const words = Array.from(command.children);
      if (words.map((word) => word.textContent).join(" ") !== command.textContent) return "all";
      const range = document.createRange();
      const onTwoLines = words.filter((word) => {
        range.selectNodeContents(word);
        return range.getClientRects().length > 1;
      });
      return onTwoLines.map((word) => word.textContent);
    });
    assert.deepEqual(broken, [], `at ${width} pixels`);
  }
});

test("segments are sorted, paged and opened by keyboard", async (t) => {
  const page = await withFiles(t, true);
  const { segments, candidates, resampling } = JSON.parse(await downloaded(page, "Download JSON"));
  assert.deepEqual(candidates, ["-old.txt", "it's $new.txt"]);
  assert.deepEqual(resampling, { test: "bootstrap", samples: 1000, seed: "12345" });
  /** @type {number[]} */
  const gains = segments.map((/** @type {{ bleu: number[] }} */ it) => it.bleu[1] - it.bleu[0]);
  const wins = gains.filter((gain) => gain > 0).length;
  await says(page, "#wins", `Candidate 2 wins ${wins},`);

  await button(page, "Difference").press("Enter");
  await page.locator("[aria-sort=ascending] button").press("Enter");
  const best = gains.indexOf(Math.max(...gains));
  const [, top] = await rows(page, "Segments");
  assert.deepEqual([top[0], top[4]], [String(best + 1), `+${gains[best].toFixed(2)}`]);

  await button(page, `Working of line ${best + 1}`).press("Enter");
  await page.getByLabel(/^Show .*working/).check();
  await says(
    page,
    "#segment-score",
    `Line ${best + 1} scores ${segments[best].bleu[1].toFixed(2)}`,
  );
  await button(page, "Next").press("Enter");
  await says(page, ".pages", "11 to 20 of 40");
});

test("markup stays text in the table, and formulas in the CSV", async (t) => {
  const { page } = await visit(t, { view });
  const lines = ['=HYPERLINK("x")', " @a,b", "<img src=x>", "1/2"].join("\n");
  await labelled(page, "Candidate").fill(lines);
  await drop(labelled(page, "Reference 1"), "<img src=x>.txt", lines);
  await page.getByRole("table", { name: "Segments" }).waitFor();
  assert.equal(await page.locator("main img").count(), 0);
  assert.deepEqual((await downloaded(page, "Download CSV")).split("\r\n"), [
    "\ufeffLine,BLEU of Candidate,Candidate,Reference 1",
    `1,100.00,"'=HYPERLINK(""x"")","'=HYPERLINK(""x"")"`,
    `2,100.00,"' @a,b","' @a,b"`,
    '3,100.00,"<img src=x>","<img src=x>"',
    `4,100.00,"'1/2","'1/2"`,
    "",
  ]);
});

test("a long paste is kept like a file, and can be edited", async (t) => {
  const { page } = await visit(t, { view });
  const text = corpus(5).repeat(20);
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  for (const name of ["Candidate", "Reference 1"]) await labelled(page, name).press("Control+v");
  await says(page, ".file:has(#candidate)", "800 lines");
  await says(page, "#bleu", "100.00");
  await says(page, ".note", "A link holds up to");
  await button(page, "Edit candidate").click();
  assert.equal(await labelled(page, "Candidate").inputValue(), text);
});

test("a file that cannot be scored gets a message, and the text stays", async (t) => {
  const files = { "scorer_loader.js": () => null };
  const { page } = await visit(t, { view, files });
  await labelled(page, "Candidate").fill("a\nb");
  await drop(labelled(page, "Candidate"), "latin.txt", Buffer.from("Bär", "latin1"));
  await says(page, "[role=alert]", "latin.txt is not text in UTF-8");
  await drop(labelled(page, "Reference 1"), "mac.txt", "a\rb\r");
  await button(page, /^Take the carriage returns/).click();
  await says(page, ".summary [role=alert]", "could not be downloaded");
  assert.equal(await labelled(page, "Candidate").inputValue(), "a\nb");
});

test("test sets in SGML have the command's score, also after a fix", async (t) => {
  const { page } = await visit(t, { view });
  const sgml = (/** @type {string} */ set, /** @type {string} */ text, isReversed = false) => {
    const documents = text
      .trim()
      .split("\n")
      .map((line, at) => `<doc sysid="s" docid="d${at}">\n<seg id="1">${line}</seg>\n</doc>\n`);
    return `<${set}>\n${(isReversed ? documents.reverse() : documents).join("")}</${set}>\n`;
  };
  const inSubwords = corpus(5).replaceAll("birds", "bir@@ ds");
  for (const [box, name, text] of [
    ["Candidate", "system.sgm", sgml("tstset", inSubwords, true)],
    ["Reference 1", "ref.sgm", sgml("refset", corpus(1009))],
  ]) {
    writeFileSync(join(folder, name), text);
    await drop(labelled(page, box), name, text);
  }
  await says(page, "#command", "ref.sgm -i system.sgm");
  const check = async () => {
    const printed = await native(page);
    const score = await page.locator("#bleu").innerText();
    assert.ok(printed.includes(` = ${score} `), `${score} in ${printed}`);
    return Number(score);
  };
  const before = await check();
  await button(page, "Join the subwords").click();
  await says(page, "#command", "reference-1.txt -i candidate.txt");
  assert.ok((await check()) > before);
});
