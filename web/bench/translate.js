// Times the Translate view. Sentences come from standard input, one on each line.

import { readFileSync } from "node:fs";
import { median, peakMegabytes, report } from "./common.js";

const OPENINGS = 5;
const WARM_UP_ROUNDS = 1;
const ROUNDS = 3;

/**
 * Runs in the page. Gives a CPU worker the lines one after another, as the native benchmark gives
 * them to a thread, and returns the milliseconds from each request to its reply.
 * @param {string[]} lines
 */
async function timeWorker(lines) {
  const [{ file, from, to }] = (await (await fetch("models/index.json")).json()).models;
  const model = await (await fetch(`models/${file}`)).blob();
  const worker = new Worker("engine-cpu_loader.js", { type: "module" });
  const reply = () =>
    new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) => {
        const problem = data.Failed ?? data.Translated?.[1].Err;
        if (problem) reject(new Error(problem));
        else resolve(data);
      };
    });
  await reply();
  worker.postMessage({ Load: [model] });
  await reply();

  const times = [];
  for (const line of lines) {
    const start = performance.now();
    worker.postMessage({ Translate: { line, direction: { from, to }, terms: [] } });
    await reply();
    times.push(performance.now() - start);
  }
  worker.terminate();
  return times;
}

/**
 * Runs in the page. Types `text` as soon as there is a box, and gives the page's clock when it was
 * typed and when its translation stood in the document.
 * @param {string} text
 * @returns {Promise<{ typed: number, shown: number }>}
 */
async function translate(text) {
  /** @type {(selector: string) => Promise<Element>} */
  const appearance = (selector) =>
    new Promise((resolve, reject) => {
      const look = () => {
        const [found, problem] = [selector, "[role=alert]"].map((s) => document.querySelector(s));
        if (found || problem) observer.disconnect();
        if (problem) reject(new Error(problem.textContent));
        else if (found) resolve(found);
      };
      const observer = new MutationObserver(look);
      observer.observe(document, { subtree: true, childList: true, attributes: true });
      look();
    });
  const source = /** @type {HTMLTextAreaElement} */ (await appearance("#source"));
  await appearance("#model option");
  /** @param {string} value */
  const type = (value) => {
    source.value = value;
    source.dispatchEvent(new InputEvent("input", { bubbles: true }));
  };

  const typed = performance.now();
  type(text);
  await appearance(".pane output[aria-busy=true]");
  await appearance(".pane output[aria-busy=false]");
  const shown = performance.now();
  // The page remembers the translation of what is in the box, and nothing else.
  type("");
  return { typed, shown };
}

const sentences = readFileSync(0, "utf8")
  .split("\n")
  .filter((line) => line.trim());
if (sentences.length === 0) throw new Error("give sentences on standard input, one on each line");

await report(async (browser, url) => {
  const firstTranslations = [];
  for (let opening = 0; opening < OPENINGS; opening++) {
    // Each page has a profile of its own, so nothing is cached.
    const page = await browser.newPage();
    await page.goto(url, { waitUntil: "commit" });
    firstTranslations.push((await page.evaluate(translate, sentences[0])).shown);
    await page.close();
  }

  // Without a GPU, the page's default engine is the CPU's.
  const page = await browser.newPage();
  const blank = await peakMegabytes(browser);
  await page.goto(url);
  /** @type {number[][]} */
  const times = sentences.map(() => []);
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    for (const [index, sentence] of sentences.entries()) {
      const { typed, shown } = await page.evaluate(translate, sentence);
      if (round >= 0) times[index].push(shown - typed);
    }
  }
  const peak = await peakMegabytes(browser);
  const lines = Array.from({ length: WARM_UP_ROUNDS + ROUNDS }, () => sentences).flat();
  const workerTimes = await page.evaluate(timeWorker, lines);

  return {
    sentences: sentences.length,
    first_translation_ms: median(firstTranslations),
    first_translation_runs_ms: firstTranslations.map(Math.round),
    peak_mb: peak,
    blank_tab_mb: blank,
    warm_median_ms: median(times.map(median)),
    engine_median_ms: median(workerTimes.slice(WARM_UP_ROUNDS * sentences.length)),
  };
});
