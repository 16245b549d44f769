// Times the JavaScript module and the page on the German text of standard input. Both use the small
// Multi30k Transformer, and have loaded it before the clock starts.

import { readFileSync } from "node:fs";
import { report } from "./common.js";

const MODEL = "multi30k-transformer.safetensors";
const text = readFileSync(0, "utf8");

/**
 * Runs in the page.
 * @param {{ model: string, text: string }} input
 */
async function timeModule({ model, text }) {
  const { Translator } = await import(new URL("bleuprint.js", location.href).href);
  const translator = await Translator.load(`models/${model}`, { engine: "cpu" });
  const start = performance.now();
  await translator.translate(text, { from: "de" });
  translator.close();
  return performance.now() - start;
}

await report(async (browser, url) => {
  const page = await browser.newPage();
  page.setDefaultTimeout(0);
  await page.goto(`${url}#score`);
  const moduleTime = await page.evaluate(timeModule, { model: MODEL, text });

  await page.goto(`${url}#translate`);
  await page.locator("#model").selectOption(MODEL);
  await page.locator("#source").fill("Ein Hund läuft.");
  await page.locator(".pane output[aria-busy=false]", { hasText: "dog" }).first().waitFor();
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "a.txt"));
    return transfer;
  }, text);
  const start = performance.now();
  await page.locator("h1").first().dispatchEvent("drop", { dataTransfer });
  await page.getByRole("button", { name: "Download a.en.txt" }).waitFor();
  return { module_ms: moduleTime, page_ms: performance.now() - start };
});
