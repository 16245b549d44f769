// The JavaScript module, packed and installed as a developer would have it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { createServer } from "vite";
import { serve } from "../harness.js";
import { bleuprint, folder, importedModel, microModel } from "./support/models.js";
import { SITE, visitor } from "./support/visit.js";

/** @type {(program: string, args: string[], cwd?: string) => string} */
const run = (program, args, cwd) => execFileSync(program, args, { cwd, encoding: "utf8" }).trim();

const archive = run("scripts/build-package", [SITE, folder]);
writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
run("npm", ["install", "--offline", "--no-audit", "--no-fund", archive], folder);
const INSTALLED = join(folder, "node_modules/bleuprint");
/** @type {typeof import("../module/bleuprint.js")} */
const { score, Translator } = await import(pathToFileURL(join(INSTALLED, "bleuprint.js")).href);

const visit = await visitor();
const [, EXAMPLE] = readFileSync("docs/javascript.md", "utf8").split(/```(?:js\n)?/);
const PRINTED = /^Where.* station\? <p>The house is <b>\w+<\/b>\.<\/p> \d+\.\d$/;
const [GERMAN, ENGLISH] = ["Der Hund sieht die Katze.", "The dog sees the cat."];
writeFileSync(join(folder, "example.js"), EXAMPLE);

/**
 * What a page prints first.
 * @param {import("node:test").TestContext} t
 * @param {Parameters<typeof visit>[1]} options
 */
async function printedBy(t, options) {
  const prelude = () => {
    console.log = (...words) => Reflect.set(globalThis, "printed", words.join(" "));
    addEventListener("error", ({ message }) => console.log(message));
  };
  const { page } = await visit(t, { ...options, prelude });
  return String(await (await page.waitForFunction("globalThis.printed")).jsonValue());
}

/** @param {string} module */
const pageWith = (module) => () =>
  `<meta charset=utf-8><script type=importmap>${JSON.stringify({ imports: { bleuprint: module } })}</script>
   <script type=module>${EXAMPLE}</script>`;

test("the manual's example runs in Node, which then exits, and has the types it needs", () => {
  assert.ok(EXAMPLE.trim().split("\n").length <= 10);
  assert.match(run(process.execPath, ["example.js"], folder), PRINTED);

  const check = (/** @type {string} */ call) => {
    const source = `import { Translator } from "bleuprint";\n(await Translator.load()).${call};`;
    writeFileSync(join(folder, "typed.ts"), source);
    const flags = ["--noEmit", "--strict", "--module", "nodenext", "typed.ts"];
    return run(join(process.cwd(), "web/node_modules/.bin/tsc"), flags, folder);
  };
  check('translate("a", { format: "html" }).then((text) => text.length)');
  assert.throws(() => check('translate("a", { format: "pdf" })'));
});

test("it runs in Chromium from the package, and from a site of another origin", async (t) => {
  const files = { "index.html": pageWith("./bleuprint.js") };
  assert.match(await printedBy(t, { root: INSTALLED, files }), PRINTED);

  const other = await serve(SITE, {}, { "access-control-allow-origin": "*" });
  t.after(other.close);
  files["index.html"] = pageWith(`${other.url}bleuprint.js`);
  assert.match(await printedBy(t, { root: folder, files, allowed: other.url }), PRINTED);
});

test("it runs after Vite has bundled it", async (t) => {
  writeFileSync(join(folder, "index.html"), '<script type="module" src="./example.js"></script>');
  const vite = join(process.cwd(), "web/node_modules/.bin/vite");
  run(vite, ["build", "--base", "./", "--logLevel", "error"], folder);
  assert.match(await printedBy(t, { root: join(folder, "dist") }), PRINTED);
});

test("it runs under Vite's dev server", async (t) => {
  writeFileSync(join(folder, "index.html"), '<script type="module" src="./example.js"></script>');
  const server = await createServer({
    root: folder,
    logLevel: "error",
    server: { host: "127.0.0.1", port: 0, ws: false },
  });
  await server.listen();
  t.after(() => server.close());
  const allowed = String(server.resolvedUrls?.local[0]);
  const files = { "index.html": () => `<script>location = "${allowed}"</script>` };
  assert.match(await printedBy(t, { root: folder, files, allowed }), PRINTED);
});

test("on a site it loads the first model, and an address does not depend on the order", async (t) => {
  const models = [microModel(), importedModel("t5")];
  const names = [models, models.toReversed()].map((order, at) => {
    bleuprint(["site", ...order, "--page", SITE, "--out", join(folder, `site-${at}`)]);
    return readdirSync(join(folder, `site-${at}/models`)).sort();
  });
  assert.deepEqual(names[0], names[1]);
  const script = `import { Translator } from "./bleuprint.js";
    console.log(await (await Translator.load()).translate("${GERMAN}", { to: "en-GB" }));`;
  const files = { "index.html": () => `<script type=module>${script}</script>` };
  assert.equal(await printedBy(t, { root: join(folder, "site-0"), files }), ENGLISH);
});

test("one language code with a region chooses the direction", async () => {
  const translator = await Translator.load();
  for (const options of [{ to: "de-DE" }, { from: "en-US" }])
    assert.match(await translator.translate("Thank you.", options), /Dank/i);
});

test("lines keep their endings, and calls are answered in turn", async () => {
  const translator = await Translator.load(readFileSync(microModel()));
  const texts = ["", "\n", GERMAN, `${GERMAN}\r\n\n  ${GERMAN}\n`];
  assert.deepEqual(
    await Promise.all(texts.map((text) => translator.translate(text))),
    texts.map((text) => text.replaceAll(GERMAN, ENGLISH)),
  );
  const glossary = { Katze: "tiger" };
  assert.match(await translator.translate(GERMAN, { glossary }), /tiger/);
  translator.close();
  await assert.rejects(translator.translate(GERMAN), /closed/);
});

test("a long text reports progress and can be cancelled, and the translator goes on", async () => {
  const translator = await Translator.load(microModel());
  const stop = new AbortController();
  /** @type {number[][]} */
  const seen = [];
  const long = translator.translate(`${GERMAN}\n`.repeat(50_000), {
    signal: stop.signal,
    onProgress: ({ done, total }) => seen.push([done, total]) > 1 && stop.abort(),
  });
  const next = translator.translate(GERMAN);
  await assert.rejects(long, { name: "AbortError" });
  assert.ok(seen[1][0] > 0 && seen[1][1] === 50_000);
  assert.equal(await next, ENGLISH);

  await assert.rejects(translator.translate(GERMAN, { to: "fi" }), /translates de→en/);
  assert.equal(await translator.translate(GERMAN), ENGLISH);
  await assert.rejects(Translator.load(new Uint8Array(9)), /not a .*model/);
  await assert.rejects(Translator.load("missing.safetensors"), { code: "ENOENT" });
});

test("a text that several workers share keeps its order, and its progress only rises", async () => {
  const translator = await Translator.load(microModel());
  const numbers = Array.from({ length: 900 }, (_, number) => number);
  /** @type {number[]} */
  const seen = [];
  const text = numbers.map((number) => `${GERMAN}\t${number}\n`).join("");
  const onProgress = (/** @type {{ done: number }} */ { done }) => seen.push(done);
  assert.equal(await translator.translate(text, { onProgress }), text.replaceAll(GERMAN, ENGLISH));
  assert.ok(seen.every((done, at) => at === 0 || done >= seen[at - 1]) && seen.at(-1) === 900);
  translator.close();
});

test("two models translate through English", async () => {
  const translator = await Translator.load([importedModel("firefox-deen"), importedModel("t5")]);
  assert.deepEqual(translator.directions, [{ from: "de", to: "fr" }]);
  assert.equal(await translator.translate("Die Katze schläft."), "Le chat dort.");
});

test("scores are the command's, and bad input is refused", async () => {
  const candidates = ["The cat is on the mat.", "A DOG barks", ""];
  const references = [
    ["The cat sat on the mat.", "A dog barks loudly", "Yes"],
    ["There is a cat on the mat.", "The dog barks", "No"],
  ];
  const paths = references.map((lines, index) => {
    writeFileSync(join(folder, `ref${index}`), `${lines.join("\n")}\n`);
    return join(folder, `ref${index}`);
  });
  const flags = "-m bleu chrf ter -lc --chrf-lowercase -cw 2 -tok intl -ci -w 6".split(" ");
  const due = JSON.parse(bleuprint(["score", ...paths, ...flags], `${candidates.join("\n")}\n`));
  /** @type {("bleu" | "chrf" | "ter")[]} */
  const metrics = ["bleu", "chrf", "ter"];
  const options = { metrics, lowercase: true, chrfWordOrder: 2, confidence: true };
  const found = await score(candidates, references, { ...options, tokenize: "intl" });
  for (const [index, { name, score, signature, interval }] of metrics
    .flatMap((metric) => found[metric] ?? [])
    .entries()) {
    const rounded = [score, interval?.halfWidth].map((it) => Number(it?.toFixed(6)));
    const { confidence_var, ...its } = due[index];
    assert.deepEqual(
      [name, signature, rounded],
      [its.name, its.signature, [its.score, confidence_var]],
    );
  }
  assert.equal(Object.keys(found).length, 4);

  await assert.rejects(score(["a"], ["a", "b"]), /number of segments/);
  // With many workers at once, a reason that could come too late would.
  const unknown = { tokenize: /** @type {any} */ ("mecab") };
  const refuse = () => assert.rejects(score(["a"], ["a"], unknown), /mecab/);
  await Promise.all(Array.from({ length: 16 }, refuse));
  await assert.rejects(score(/** @type {any} */ ("a"), ["a"]), TypeError);
});
