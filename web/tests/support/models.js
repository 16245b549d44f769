// Models for the tests, made and run by the native binary.

import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";

export const BINARY = resolve(process.env.BLEUPRINT_BIN ?? "target/debug/bleuprint");

export const folder = mkdtempSync(join(tmpdir(), "bleuprint-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

/**
 * @param {string[]} args
 * @param {string} input
 */
export function bleuprint(args, input = "") {
  return execFileSync(BINARY, args, { input, encoding: "utf8", stdio: "pipe" });
}

/**
 * @param {string} name
 * @param {string[]} training
 * @param {string} dtype
 */
function model(name, training, dtype) {
  const [run, file] = [join(folder, name), join(folder, `${name}-${dtype}.safetensors`)];
  if (!existsSync(run)) bleuprint(["train", ...training, "--device", "cpu", "--out", run]);
  if (!existsSync(file)) bleuprint(["export", run, "--out", file, "--dtype", dtype]);
  return file;
}

/**
 * The file of a model that has learnt the demo corpus.
 * @param {string} architecture
 */
export function microModel(architecture = "transformer", dtype = "f32") {
  return model(architecture, [`trainer/tests/recipes/micro-${architecture}.toml`], dtype);
}

/**
 * The file of a micro model that was imported. `t5` and `marian` translate English to German and
 * French, and Firefox's as their names say.
 * @param {string} kind
 */
export function importedModel(kind) {
  const file = join(folder, `${kind}.safetensors`);
  bleuprint(["import", `trainer/tests/published/${kind}`, "--out", file, "--dtype", "f32"]);
  return file;
}

/**
 * The file of a full-size model after one training step.
 * @param {string} preset
 */
export function untrainedModel(preset) {
  return model(preset, ["--corpus", "demo", "--preset", preset, "--steps", "1"], "int8");
}

/**
 * @param {string} file
 * @param {string} text
 * @param {string[]} flags
 */
export function nativeTranslation(file, text, ...flags) {
  const args = ["translate", "--model", file, "--device", "cpu", ...flags];
  return bleuprint(args, `${text}\n`).replace(/\n$/, "");
}

/**
 * Overrides that put these files in place of the shipped models, each named after its file.
 * @param {string[]} files
 * @returns {Record<string, import("../../harness.js").Override>}
 */
export function offering(...files) {
  const models = files.map((path) => {
    const [direction] = JSON.parse(bleuprint(["inspect", path, "--json"])).directions;
    return { file: basename(path), name: basename(path), ...direction };
  });
  const downloads = files.map((file) => [`models/${basename(file)}`, () => readFileSync(file)]);
  return {
    "models/index.json": () => JSON.stringify({ models }),
    ...Object.fromEntries(downloads),
  };
}
