// Times the Score view. Its arguments are two systems' files and a reference.

import { readFileSync } from "node:fs";
import { median, report } from "./common.js";

const ROUNDS = 5;

/**
 * Runs in the page. The milliseconds from each keystroke of `text` until its score is laid out.
 * @param {string} text
 */
async function type(text) {
  const box = /** @type {HTMLTextAreaElement} */ (document.querySelector("#candidate"));
  const times = [];
  for (let length = 1; length <= text.length; length++) {
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const start = performance.now();
    box.value = text.slice(0, length);
    box.dispatchEvent(new InputEvent("input", { bubbles: true }));
    // The view catches up in microtasks.
    for (let tick = 0; tick < 2_000; tick++) await null;
    document.body.getBoundingClientRect();
    times.push(performance.now() - start);
  }
  return times;
}

/**
 * Runs in the page. From the next choice of a file: when each metric's row of the comparison stood
 * in the document, and the longest time for which the page could not answer.
 * @returns {Promise<{ rows: number[], stall: number }>}
 */
function watch() {
  return new Promise((resolve) => {
    const begin = () => {
      /** @type {number[]} */
      const rows = [];
      const start = performance.now();
      let [last, stall] = [start, 0];
      const timer = setInterval(() => {
        const now = performance.now();
        [last, stall] = [now, Math.max(stall, now - last)];
        const shown = document.querySelectorAll("#verdict + * tbody tr").length;
        while (rows.length < shown) rows.push(now - start);
        if (shown < 3) return;
        clearInterval(timer);
        resolve({ rows, stall });
      }, 10);
    };
    addEventListener("change", begin, { once: true, capture: true });
  });
}

await report(async (browser, url, paths) => {
  if (paths.length !== 3) throw new Error("give two systems' files, and then the reference");
  const page = await browser.newPage();
  await page.goto(`${url}#score`);
  const [candidate, , reference] = paths.map((path) => readFileSync(path, "utf8").split("\n")[1]);
  await page.fill("#reference-1", reference);
  const keystrokes = await page.evaluate(type, candidate);

  const runs = [];
  for (let round = 0; round < ROUNDS; round++) {
    await page.reload();
    await page.click("#add-candidate");
    const inputs = page.locator(".form input[type=file]");
    for (const at of [0, 1]) await inputs.nth(at).setInputFiles(paths[at]);
    await page.locator(".file").nth(1).waitFor();
    const watching = page.evaluate(watch);
    await inputs.nth(2).setInputFiles(paths[2]);
    runs.push(await watching);
  }
  return {
    sentence_words: candidate.split(" ").length,
    keystroke_median_ms: median(keystrokes),
    keystroke_last_20_median_ms: median(keystrokes.slice(-20)),
    bleu_compared_ms: median(runs.map(({ rows }) => rows[0])),
    all_three_compared_ms: median(runs.map(({ rows }) => rows[2])),
    longest_stall_ms: median(runs.map(({ stall }) => stall)),
  };
});
