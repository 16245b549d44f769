// What the page's benchmarks share.

import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { launch, serve } from "../harness.js";

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
  return Math.round(middle * 10) / 10;
}

/**
 * The peak memory of the process that holds the page and its workers, from Linux's /proc.
 * @param {import("playwright-core").Browser} browser
 */
export async function peakMegabytes(browser) {
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const renderers = processInfo.filter(({ type }) => type === "renderer");
  const peaks = renderers.map(({ id }) =>
    /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, "utf8")),
  );
  return Math.round(Math.max(...peaks.map((peak) => Number(peak?.[1]) * 1.024e-3)));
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
