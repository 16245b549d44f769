// Times our CPU engine and Bergamot's on one of Firefox's models. Lines come from standard input.
// The arguments are our model file, Bergamot's model, shortlist and vocabulary, and its worker's folder.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { report } from "./common.js";

/**
 * Runs in the page. Gives the milliseconds for each line, ours and then Bergamot's.
 * @param {string[]} lines
 */
async function compare(lines) {
  const direction = { from: "en", to: "de" };
  /** @param {string} name */
  const file = async (name) => (await fetch(name)).arrayBuffer();
  /** @param {Worker} worker */
  const asking = (worker) => (/** @type {object | undefined} */ request) =>
    new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) => {
        const problem = data.Failed ?? data.Translated?.[1].Err ?? data.error?.message;
        if (problem) reject(new Error(problem));
        else if (!data.Progress) resolve(data);
      };
      if (request) worker.postMessage(request);
    });

  const ours = asking(new Worker("engine-cpu_loader.js", { type: "module" }));
  await ours(undefined);
  await ours({ Load: [new Blob([await file("ours")])] });
  const theirs = asking(new Worker("translator-worker.js"));
  /** @type {(name: string, ...args: unknown[]) => Promise<unknown>} */
  const call = (name, ...args) => theirs({ id: 1, name, args });
  await call("initialize", {});
  const [model, shortlist, vocabulary] = await Promise.all(["model", "lex", "vocab"].map(file));
  await call("loadTranslationModel", direction, { model, shortlist, vocabs: [vocabulary] });

  /** @param {string[]} some */
  const inBergamot = (some) => {
    const texts = some.map((text) => ({ text, html: false, qualityScores: false }));
    return call("translate", { models: [direction], texts });
  };
  /** @param {(() => Promise<unknown>)[]} tasks */
  const time = async (...tasks) => {
    const times = [];
    // The first round compiles the wasm.
    for (const task of [...tasks, ...tasks]) {
      const start = performance.now();
      await task();
      times.push((performance.now() - start) / lines.length);
    }
    return times.slice(tasks.length);
  };
  /** @param {(line: string) => Promise<unknown>} translate */
  const oneByOne = (translate) => async () => {
    for (const line of lines) await translate(line);
  };
  const content = new TextEncoder().encode(lines.join("\n"));
  const terms = { terms: [], reverse_terms: [] };
  const job = { name: "a.txt", content, ...direction, ...terms, may_follow_file: false };
  return {
    file_ms: await time(
      () => ours({ TranslateFile: [job, []] }),
      () => inBergamot(lines),
    ),
    line_ms: await time(
      oneByOne((line) => ours({ Translate: { line, direction, terms: [] } })),
      oneByOne((line) => inBergamot([line])),
    ),
  };
}

const [ours, model, lex, vocab, engine] = process.argv.slice(-5);
const paths = Object.entries({ ours, model, lex, vocab });
for (const name of readdirSync(engine)) paths.push([name, join(engine, name)]);
const files = Object.fromEntries(paths.map(([name, path]) => [name, () => readFileSync(path)]));
const lines = readFileSync(0, "utf8").trim().split("\n");

await report(async (browser, url) => {
  const page = await browser.newPage();
  await page.goto(`${url}#score`);
  return page.evaluate(compare, lines);
}, files);
