// The tests of crates/ops/src/tests in Chromium: each operation of the GPU on SwiftShader, and of
// the CPU in wasm, against the reference, in values and gradients.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { SITE, visitor } from "./support/visit.js";

const root = `${SITE}/operations`;
const files = {
  "index.html": () => "<!doctype html>",
  "suspend.js": () => readFileSync(new URL("support/suspend.js", import.meta.url)),
};
const bindings = readFileSync(`${root}/ops.js`, "utf8");
const names = Array.from(bindings.matchAll(/^export function (\w+)\(\)/gm), ([, name]) => name);
const visit = await visitor({ webgpu: true });

/**
 * Runs in the page, and throws if an assertion fails.
 * @param {string} name
 */
async function run(name) {
  const { default: start } = await import(new URL("ops.js", location.href).href);
  // @ts-expect-error TypeScript does not know JavaScript Promise Integration.
  await WebAssembly.promising((await start())[name])();
}

for (const name of names) {
  test(name.replaceAll("_", " "), async (t) => {
    const { page } = await visit(t, { root, files });
    await page.evaluate(run, name);
  });
}

test("such a test fails if the GPU does no work", async (t) => {
  assert.ok(names.includes("attention"));
  const prelude = () => {
    GPUComputePassEncoder.prototype.dispatchWorkgroups = () => {};
  };
  const { page } = await visit(t, { root, files, prelude });
  await assert.rejects(page.evaluate(run, "attention"), /Gpu, result 0 .* element \d+ is/);
});
