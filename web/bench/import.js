// Imports t5-small in the page, and translates a paragraph with it. The argument is a folder with
// its files, which stands in for the Hub.

import { serve } from "../harness.js";
import { peakMegabytes, report } from "./common.js";

const PARAGRAPH = `The city council approved the new budget on Tuesday after a long debate. \
Spending on schools will rise by four percent next year, while road repairs have been postponed. \
The opposition said that the plan relies on forecasts that are far too optimistic.`;

let hubUrl = "";

/** @param {Buffer | null} original */
function relocate(original) {
  const index = JSON.parse(String(original));
  index.published[0].url = hubUrl;
  return JSON.stringify(index);
}

await report(
  async (browser, url, [folder]) => {
    const hub = await serve(folder, {}, { "access-control-allow-origin": "*" });
    hubUrl = hub.url;
    // A service worker would keep the first visit's process, and with it its peak, for the second.
    const context = await browser.newContext({ serviceWorkers: "block" });
    context.setDefaultTimeout(120_000);
    const first = await context.newPage();
    await first.goto(url);
    await first.getByLabel("Model", { exact: true }).selectOption("published/google-t5/t5-small");
    const start = performance.now();
    await first.getByRole("button", { name: /^Download T5/ }).click();
    await first.locator("#about", { hasText: "Origin" }).waitFor();
    await first.locator("#status", { hasText: "Ready" }).waitFor();
    const importing = {
      import_s: Math.round(performance.now() - start) / 1e3,
      import_peak_mb: await peakMegabytes(browser),
    };
    await first.close();
    hub.close();

    const page = await context.newPage();
    await page.goto(url);
    await page.getByLabel("Model", { exact: true }).selectOption("own/google-t5/t5-small");
    await page.fill("#source", PARAGRAPH);
    return {
      ...importing,
      paragraph: await page.locator("#status", { hasText: "s on " }).innerText(),
      translation: await page.getByLabel("Translation", { exact: true }).innerText(),
      translation_peak_mb: await peakMegabytes(browser),
    };
  },
  { "models/index.json": relocate },
);
