// Times our CPU engine and ONNX Runtime Web on t5-small. Standard input has the `lines` and their
// tokens, `sources`, as JSON. The arguments are the folder of the models and that of the runtime.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { report } from "./common.js";

/**
 * Runs in the page. Gives each engine's outputs, and its mean milliseconds for a line.
 * @param {{ lines: string[], sources: number[][] }} input
 */
async function compare({ lines, sources }) {
  const [START, END, HEADS, HEAD_WIDTH] = [0, 1, 8, 64];
  const worker = new Worker("engine-cpu_loader.js", { type: "module" });
  /** @type {(request?: object) => Promise<any>} */
  const ask = (request) =>
    new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) => {
        const problem = data.Failed ?? data.Translated?.[1].Err;
        if (problem) reject(new Error(problem));
        else resolve(data);
      };
      if (request) worker.postMessage(request);
    });
  await ask();
  await ask({ Load: [await (await fetch("ours")).blob()] });
  /** @param {number} index */
  const ours = async (index) => {
    const request = { line: lines[index], direction: { from: "en", to: "de" }, terms: [] };
    /** @type {{ words: { before: string, text: string }[], after: string }[]} */
    const sentences = (await ask({ Translate: request })).Translated[1].Ok.sentences;
    return sentences
      .flatMap(({ words, after }) => [...words.map(({ before, text }) => before + text), after])
      .join("");
  };

  const ort = await import(new URL("ort.wasm.min.mjs", location.href).href);
  const encoder = await ort.InferenceSession.create("encoder.onnx");
  const step = await ort.InferenceSession.create("step.onnx");
  /** @param {number[]} ids */
  const tensor = (ids) => new ort.Tensor("int64", BigInt64Array.from(ids, BigInt), [ids.length]);
  /** @type {string[]} */
  const caches = step.inputNames.filter((/** @type {string} */ name) => name.startsWith("past"));
  /** @param {number} index */
  const theirs = async (index) => {
    const inputs = await encoder.run({ ids: tensor(sources[index]) });
    inputs.token = tensor([START]);
    for (const name of caches) inputs[name] = new ort.Tensor("float32", [], [HEADS, 0, HEAD_WIDTH]);
    const tokens = [];
    while (tokens.at(-1) !== END && tokens.length < 2 * sources[index].length) {
      const outputs = await step.run(inputs);
      inputs.token = outputs.next;
      for (const name of caches) inputs[name] = outputs[`new_${name}`];
      tokens.push(Number(outputs.next.data[0]));
    }
    return tokens;
  };

  /** @param {(index: number) => Promise<unknown>} translate */
  const time = async (translate) => {
    const start = performance.now();
    const outputs = [];
    for (const index of lines.keys()) outputs.push(await translate(index));
    return { outputs, ms: (performance.now() - start) / lines.length };
  };
  const round = async () => ({ ours: await time(ours), theirs: await time(theirs) });
  // The first round compiles the wasm.
  await round();
  return round();
}

const files = Object.fromEntries(
  process.argv
    .slice(-2)
    .flatMap((folder) =>
      readdirSync(folder).map((name) => [name, () => readFileSync(join(folder, name))]),
    ),
);
const input = JSON.parse(readFileSync(0, "utf8"));

await report(async (browser, url) => {
  const page = await browser.newPage();
  await page.goto(`${url}#score`);
  return page.evaluate(compare, input);
}, files);
