// What the Translate view offers beyond the translation, with the shipped models.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { bleuprint, nativeTranslation } from "./support/models.js";
import {
  button,
  copied,
  drop,
  labelled,
  languages,
  says,
  translate,
  translation,
  visitor,
} from "./support/visit.js";

const visit = await visitor();
const shipped = (/** @type {string} */ name) => `trainer/models/${name}.safetensors`;
const GENERAL = shipped("general");

test("the index has each model's size, checksum and scores as its file does", async (t) => {
  const { page } = await visit(t);
  await says(page, "#model option", /^General · 39\sMB$/);
  const { models } = JSON.parse(readFileSync("trainer/models/index.json", "utf8"));
  for (const { file, bytes, checksum, scores } of models) {
    const content = readFileSync(`trainer/models/${file}`);
    // A gzip file ends with the CRC-32 of its content, and then its length.
    const packed = gzipSync(content, { level: 0 });
    assert.deepEqual([bytes, checksum], [content.length, packed.readUInt32LE(packed.length - 8)]);
    const { card } = JSON.parse(bleuprint(["inspect", `trainer/models/${file}`, "--json"]));
    for (const { set, from, bleu } of scores) {
      // The card's scores are of the weights before they were rounded.
      const due = card.scores.find((/** @type {any} */ it) => it.set === set && it.from === from);
      assert.ok(Math.abs(due.bleu - bleu) < 0.2, `${file}, ${set}`);
    }
  }
});

test("swapping translates back, and text in the other language turns the direction round", async (t) => {
  const { page } = await visit(t);
  const english = String(await translate(page, "Ich habe keine Zeit.\nDas Haus ist groß."));
  assert.equal(await copied(page, "Copy"), english);
  await button(page, "Swap the languages").press("Enter");
  assert.equal(await labelled(page, "Source text").inputValue(), english);
  assert.equal(await translation(page), nativeTranslation(GENERAL, english, "--from", "en"));
  assert.deepEqual(await languages(page), ["English", "German"]);
  assert.equal(await page.locator("#hint").innerText(), "");
  await button(page, "Can you help me find my keys?").waitFor();

  await page.locator("#about summary", { hasText: "More about this model" }).click();
  await says(page, "#about", "From English to German it scores");

  await labelled(page, "Source text").fill("Wo ist der Bahnhof?");
  await says(page, "#hint", "This is German");
  assert.deepEqual(await languages(page), ["German", "English"]);
  assert.equal(await translation(page), nativeTranslation(GENERAL, "Wo ist der Bahnhof?"));

  await translate(page, "Nous ne savons pas où est la gare, mais elle est dans la ville.");
  await says(page, "#hint", /French.*German/);
});

test("an e-mail with hard line breaks is translated by its sentences", async (t) => {
  const { page } = await visit(t);
  const mail =
    "Leider kann ich den Termin am Montag nicht|wahrnehmen, weil ich noch verreist bin.\n\nAnna";
  const translated = await translate(page, mail.replace("|", "\n"));
  assert.equal(translated, nativeTranslation(GENERAL, mail.replace("|", " ")));
});

test("a word in brackets lights up its source, and can be reworded", async (t) => {
  const { page } = await visit(t);
  const first = await translate(page, "Der Arzt (ein guter Freund meiner Mutter) kommt morgen.");
  await button(page, "mother").hover();
  await says(page, ".highlights mark", "Mutter");
  await button(page, "good").click();
  await page.locator("#alternative-0").waitFor();
  const previews = await page.locator(".alternatives button").allTextContents();
  assert.equal(new Set(previews).size, previews.length);
  await page.locator("#alternative-0").click();
  const reworded = String(await translation(page));
  assert.notEqual(reworded, first);
  assert.match(reworded, /^The doctor \(.+\) .*tomorrow/);
});

test("a word lights up its source, by mouse and by keyboard", async (t) => {
  const { page } = await visit(t);
  await translate(page, "Danke.\n\n„ES REGNET.“ Mein Hund trinkt Wasser.");
  const brightest = () =>
    page.locator(".highlights mark").evaluateAll((marks) => {
      const share = (/** @type {HTMLElement | SVGElement} */ it) =>
        Number(it.style.getPropertyValue("--share"));
      return marks.toSorted((a, b) => share(b) - share(a))[0]?.textContent;
    });
  await button(page, "dog").hover();
  assert.equal(await brightest(), "Hund");
  assert.equal(
    await page.locator(".highlights").textContent(),
    await page.locator("#source").inputValue(),
  );
  const map = labelled(page, "Attention");
  assert.deepEqual(await map.locator("thead th").allInnerTexts(), [
    "Mein",
    "Hund",
    "trinkt",
    "Wasser",
    ".",
  ]);
  assert.equal(await map.locator(".pointed th").innerText(), "dog");
  assert.ok(
    Number.parseInt(
      String(await map.locator(".pointed td:nth-of-type(2) i").getAttribute("title")),
      10,
    ) > 40,
  );

  await page.mouse.move(0, 0);
  assert.equal(await page.locator(".highlights mark").count(), 0);
  await page.locator(".word").first().press("End");
  await page.keyboard.press("ArrowLeft");
  assert.equal(await page.locator(":focus").innerText(), "water");
  assert.equal(await brightest(), "Wasser");
});

test("a word lights up its source far down a text, and with a decomposed accent", async (t) => {
  const { page } = await visit(t);
  await translate(page, `${"Danke.\n".repeat(30)}Die Tu\u0308r ist offen.`);
  await button(page, "door").hover();
  const mark = await page.locator(".highlights mark", { hasText: "Tu\u0308r" }).boundingBox();
  const [word, box] = [await button(page, "door").boundingBox(), page.locator("#source")];
  assert.ok(mark && word && Math.abs(mark.y - word.y) < 5);
  assert.ok((await box.evaluate((it) => it.scrollHeight - it.clientHeight)) <= 1);
});

test("a doubtful sentence is marked, and a sound one is not", async (t) => {
  const { page } = await visit(t);
  await translate(page, "Ich habe keine Zeit.");
  await says(page, "#confidence", "high");
  const odd = "Derlei Schabernack frommt dem Griesgram mitnichten, raunte der Kauz verdrießlich.";
  await translate(page, `Ich habe keine Zeit.\n${odd}`);
  await says(page, "#confidence", "Check 1 of 2 sentences");
  assert.equal(await page.locator(".doubtful #word-1-0-0").count(), 1);
  await page.locator("#word-0-0-0").hover();
  await says(page, "#confidence", "high");
});

test("words of a low probability are marked, and no others", async (t) => {
  const { page } = await visit(t);
  await translate(page, "Ich habe Zeit. Der Kater hat den Braten gerochen.");
  const words = await page
    .locator(".word")
    .evaluateAll((words) =>
      words.map((it) => [
        Number.parseInt(it.getAttribute("title") ?? "", 10),
        it.matches(".unsure"),
      ]),
    );
  assert.equal(new Set(words.map(([, isMarked]) => isMarked)).size, 2);
  for (const [percent, isMarked] of words)
    assert.ok(percent === 30 || isMarked === Number(percent) < 30);
});

test("an alternative keeps what comes before it, and the rest is translated anew", async (t) => {
  const { page } = await visit(t);
  const first = String(await translate(page, "Danke. Das Haus ist sehr groß. Wo bist du?"));
  const word = page.locator("#word-0-1-3");
  const old = await word.innerText();
  await word.press("Enter");
  await page.locator("#alternative-0:focus").press("Escape");
  await page.locator("#word-0-1-3:focus").press("Enter");
  await page.locator("#alternative-0:focus").press("ArrowDown");
  const others = await page.locator(".alternatives b").allInnerTexts();
  assert.ok(others.length >= 2 && !others.includes(old), String(others));
  const preview = await page.locator("#alternative-1:focus").textContent();
  await page.keyboard.press("Enter");

  const [before, after] = [
    first.slice(0, first.indexOf(old)),
    first.slice(first.lastIndexOf(". ") + 1),
  ];
  const chosen = before + preview + after;
  assert.equal(await translation(page), chosen);
  assert.equal(await page.locator(":focus").innerText(), others[1]);
  assert.equal(await copied(page, "Copy"), chosen);
  await button(page, "Undo my choices").click();
  assert.equal(await translation(page), first);
});

test("the GRU and the Transformer translate side by side, on request", async (t) => {
  const { page, requests } = await visit(t);
  const text = "Eine Gruppe von Männern lädt Baumwolle auf einen Lastwagen.";
  await translate(page, text);
  assert.ok(!requests.some((url) => url.includes("multi30k")));
  await page.getByLabel(/^Compare .*5.9\sMB/).check();
  for (const [name, file] of [
    ["Transformer", "transformer"],
    ["GRU", "gru"],
  ]) {
    await labelled(page, `Attention of Multi30k ${name}`).waitFor();
    const found = await labelled(page, `Multi30k ${name}`).innerText();
    assert.equal(found, nativeTranslation(shipped(`multi30k-${file}`), text));
  }
  await button(page, "Swap the languages").click();
  await says(page, ".side-by-side", "It does not translate in this direction");
  await button(page, "Try an example").click();
  await says(page, ".side-by-side [aria-label='Multi30k GRU']", /old woman/);
  await page.getByLabel(/^Compare/).uncheck();
  while (page.workers().length > 1) await page.waitForTimeout(50);
});

test("a reference gives a BLEU, and one click its breakdown", async (t) => {
  const { page } = await visit(t);
  const english = await translate(page, "Ich habe keine Zeit.");
  await labelled(page, "Your own translation").fill("I have no time & <b>money</b>.");
  const score = await labelled(page, "BLEU of the translation").innerText();
  assert.ok(Number(score) > 0 && Number(score) < 100, score);
  await page.getByRole("link", { name: "See the full breakdown" }).click();
  assert.equal(await labelled(page, "Candidate").inputValue(), english);
  assert.equal(await labelled(page, "BLEU score").innerText(), score);
});

test("layout and markup survive as in the command, and in an alternative", async (t) => {
  const { page } = await visit(t);
  const text = "  - Das Haus ist <b>sehr</b> groß.\t(Ich habe 1.250,75 €.) \n \n%s ist *müde*.";
  const translated = String(await translate(page, text));
  assert.equal(translated, nativeTranslation(GENERAL, text));
  const skeleton = /^ {2}- \w[^<]*<b>[^<]+<\/b>[^\t]*\t\(.+\) \n \n.*%s.*\*.+\*/;
  assert.match(translated, skeleton);

  await button(page, "house").hover();
  await says(page, ".highlights mark", "Haus");
  await button(page, "house").click();
  await page.locator("#alternative-0").click();
  const reworded = String(await translation(page));
  assert.notEqual(reworded, translated);
  assert.match(reworded, skeleton);
});

test("a script that the model does not know is pointed out, also in a file", async (t) => {
  const { page } = await visit(t);
  const text = "Собака спит на диване.";
  await translate(page, text);
  await says(page, "#hint", "Cyrillic");
  await drop(page.locator("h1"), "a.txt", text);
  await says(page, "#document .remark", "Cyrillic");
  await translate(page, "Der Hund schläft.");
  await page.locator("#hint", { hasText: "Cyrillic" }).waitFor({ state: "detached" });
});

test("markup stays text in the translation, its map and its alternatives", async (t) => {
  const { page } = await visit(t);
  const text = 'Das ist <img src=x onerror="alert(1)"> <script>gut</script>.';
  assert.equal(await translate(page, text), nativeTranslation(GENERAL, text));
  await page.locator(".word").first().click();
  await page.locator("#alternative-0").waitFor();
  assert.equal(await page.locator("main img, main script").count(), 0);
});
