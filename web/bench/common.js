// What the page's benchmarks share.

import { parseArgs } from "node:util";
import { launch, serve } from "../harness.js";

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
  return Math.round(middle * 10) / 10;
}

/**
 * Serves the site of `--site`, and prints as JSON what `measure` finds.
 * @param {(browser: import("playwright-core").Browser, url: string, paths: string[]) => Promise<object>} measure
 * @param {Parameters<typeof serve>[1]} [files]
 */
export async function report(measure, files) {
  const { values, positionals } = parseArgs({
    options: { site: { type: "string", default: "dist" } },
    allowPositionals: true,
  });
  const [site, browser] = [await serve(values.site, files), await launch()];
  try {
    const found = await measure(browser, site.url, positionals);
    console.log(JSON.stringify({ browser: `Chromium ${browser.version()}`, ...found }, null, 2));
  } finally {
    await browser.close();
    site.close();
  }
}
