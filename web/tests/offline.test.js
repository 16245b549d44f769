// The service worker.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { CUT_HALFWAY } from "../harness.js";
import { microModel, offering } from "./support/models.js";
import { kept, labelled, SITE, says, translate, translation, visitor } from "./support/visit.js";

const visit = await visitor();
const [model, unused] = [microModel(), microModel("gru")];
const [GERMAN, ENGLISH] = ["Der Hund sieht die Katze.", "The dog sees the cat."];
const device = /** @type {const} */ ({ serviceWorkers: "allow" });

const USED = [basename(model), "index.json", "engine-cpu_bg.wasm", "cpu.js", "cpu_loader.js"];

test("after one visit both views work offline, with the model that was used", {
  timeout: 300_000,
}, async (t) => {
  const { page, site } = await visit(t, { files: offering(model, unused), device });
  await translate(page, GERMAN);
  await kept(page, ...USED);
  site.close();

  await page.goto(`${site.url}index.html?from=mail`);
  assert.equal(await translate(page, GERMAN), ENGLISH);
  await labelled(page, "Model").selectOption(basename(unused));
  await says(page, "[role=alert]", "the connection failed");
  await page.getByRole("link", { name: "Score" }).click();
  for (const name of ["Candidate", "Reference 1"]) await labelled(page, name).fill("a b c d\ne f");
  await says(page, "#bleu", "100.00");
});

test("a new release shows at once, and takes the old one's place", {
  timeout: 300_000,
}, async (t) => {
  const files = offering(model);
  const { page, site } = await visit(t, { files, device });
  await translate(page, GERMAN);
  await kept(page, ...USED);

  const [old, fresh] = [
    String(readdirSync(SITE).find((name) => name.startsWith("base-"))),
    "base-0123456789abcdef.css",
  ];
  files["index.html"] = (html) =>
    String(html).replace(old, fresh).replace("<body>", '<body id="new">');
  files[fresh] = () => readFileSync(join(SITE, old));
  files["engine-cpu_loader.js"] = (loader) => `globalThis.isNew = true; ${loader}`;
  // The engine is not used online in this release, and must still be brought up to date.
  await page.goto("about:blank");
  await page.goto(`${site.url}#score`);
  await page.locator("#new").waitFor();
  assert.ok(!(await kept(page, fresh, ...USED)).some((url) => url.endsWith(old)));
  site.close();

  await page.goto("about:blank");
  await page.goto(site.url);
  assert.equal(await translate(page, GERMAN), ENGLISH);
  assert.equal(await page.locator("#new").count(), 1);
  assert.equal(await page.workers()[0].evaluate("globalThis.isNew"), true);
});

/** @type {[string, import("../harness.js").Override][]} */
const BROKEN_SERVERS = [
  ["never answers", () => new Promise(() => {})],
  ["breaks off each file", () => CUT_HALFWAY],
];
for (const [fault, override] of BROKEN_SERVERS) {
  test(`the kept page is used where the server ${fault}`, { timeout: 300_000 }, async (t) => {
    const files = offering(model);
    const { page, site } = await visit(t, { files, device });
    await translate(page, GERMAN);
    for (const url of await kept(page, ...USED))
      files[url.slice(site.url.length) || "index.html"] = override;
    await page.reload();
    assert.equal(await translation(page), ENGLISH);
  });
}

test("a replaced model translates until its successor arrives, and then goes", {
  timeout: 300_000,
}, async (t) => {
  const files = offering(model);
  const { page } = await visit(t, { files, device });
  await translate(page, GERMAN);
  await kept(page, ...USED);

  const [oldPath, newPath] = [model, unused].map((file) => `models/${basename(file)}`);
  Object.assign(files, offering(unused), { [oldPath]: () => null, [newPath]: () => CUT_HALFWAY });
  await page.reload();
  await says(page, "#model-note", /connection failed.* The earlier model translates instead/);
  assert.equal(await translation(page), ENGLISH);

  Object.assign(files, offering(unused));
  await page.reload();
  while ((await kept(page, newPath)).some((url) => url.endsWith(oldPath)))
    await page.waitForTimeout(100);
  assert.equal(await page.locator("#model-note").innerText(), "");
});

test("a later visit does not download the default model again", { timeout: 300_000 }, async (t) => {
  let downloads = 0;
  const count = (/** @type {Buffer | null} */ file) => (++downloads ? file : null);
  const { page } = await visit(t, { files: { "models/general.safetensors": count }, device });
  const first = await translate(page, GERMAN);
  await kept(page, "general.safetensors");
  await page.reload();
  assert.equal(await translation(page), first);
  assert.equal(downloads, 1);
});
