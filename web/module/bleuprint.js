// Bleuprint for other sites and for Node. It runs the page's own workers, whose messages are in
// `web/src/protocol.rs` and `web/src/scoring/mod.rs`.

// Each address is spelt out, so that a bundler finds the file and takes it along.
const WORKERS = {
  cpu: () => [
    new URL("./engine-cpu.js", import.meta.url),
    new URL("./engine-cpu_bg.wasm", import.meta.url),
  ],
  webgpu: () => [
    new URL("./engine-webgpu.js", import.meta.url),
    new URL("./engine-webgpu_bg.wasm", import.meta.url),
  ],
  scorer: () => [
    new URL("./scorer.js", import.meta.url),
    new URL("./scorer_bg.wasm", import.meta.url),
  ],
};
/** `scripts/build-package` sets this. The package has one model, and a site has a list of them. */
const IS_PACKAGE = false;

/** @param {AbortSignal} [signal] */
async function defaultModel(signal) {
  if (IS_PACKAGE) return new URL("./models/general.safetensors", import.meta.url);
  // Spelt out, this address would make a bundler look for the file in the package.
  const index = new URL(["./models", "index.json"].join("/"), import.meta.url);
  const { models } = JSON.parse(await (await read(index, undefined, signal)).text());
  return new URL(models[0].file, index);
}

/** The extension by which a worker knows each format. */
const EXTENSIONS = { text: "txt", html: "html", markdown: "md" };
const TEST_SENTENCE = "Ein Mann liest im Park eine Zeitung.";

/** Node's own modules, reached without an import, which a bundler would try to follow. */
const nodeModule = /** @type {any} */ (globalThis).Worker
  ? undefined
  : /** @type {any} */ (globalThis).process?.getBuiltinModule;

/**
 * @typedef {string | URL | Uint8Array | ArrayBuffer} ModelSource An address, in Node also a path, or
 * the bytes of a model file.
 * @typedef {{ from: string, to: string }} Direction
 * @typedef {{ done: number, total: number }} Progress
 */

/**
 * @typedef {object} LoadOptions
 * @property {"auto" | "cpu" | "webgpu"} [engine] `auto` starts on the CPU, and moves to WebGPU if
 * there is a real GPU and it proves faster.
 * @property {(progress: Progress) => void} [onProgress] Of each download, in bytes. `total` is 0 if
 * the server does not state it.
 * @property {AbortSignal} [signal]
 */

/**
 * @typedef {object} TranslateOptions
 * @property {string} [from] By default, that of the model's first direction that fits.
 * @property {string} [to]
 * @property {"text" | "html" | "markdown"} [format] Text is translated line for line.
 * @property {Record<string, string>} [glossary] Terms and their translations.
 * @property {(progress: Progress) => void} [onProgress] In lines, or in paragraphs of markup.
 * @property {(warning: string) => void} [onWarning] Gets each reason to distrust the translation.
 * @property {AbortSignal} [signal]
 */

/** A model that translates in a worker. Calls are answered in turn. */
export class Translator {
  /** @type {Blob[]} */
  #files = [];
  /** @type {Direction[]} */
  #directions = [];
  /** @type {"cpu" | "webgpu"} */
  #engine = "cpu";
  #mayFallBack = true;
  /** @type {Connection | undefined} */
  #connection;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #closing = new AbortController();

  /**
   * Of two models, the second translates what the first writes. With none, it is the package's
   * model for German and English, or the one that the site opens on.
   * @param {ModelSource | [ModelSource, ModelSource]} [model]
   * @param {LoadOptions} [options]
   * @returns {Promise<Translator>}
   */
  static async load(model, { engine = "auto", onProgress, signal } = {}) {
    if (!["auto", "cpu", "webgpu"].includes(engine)) throw new TypeError(`no engine is ${engine}`);
    const translator = new Translator();
    for (const source of Array.isArray(model) ? model : [model ?? (await defaultModel(signal))]) {
      translator.#files.push(await read(source, onProgress, signal));
    }
    translator.#engine = engine === "webgpu" ? "webgpu" : "cpu";
    translator.#mayFallBack = engine === "auto";
    translator.#connection = await translator.#start(translator.#engine, signal);
    // A GPU that fails here is simply not used.
    if (engine === "auto") translator.#tryWebGpu().catch(() => {});
    return translator;
  }

  /** The first is the default. @returns {Direction[]} */
  get directions() {
    return structuredClone(this.#directions);
  }

  /** The engine that translates now. */
  get engine() {
    return this.#engine;
  }

  /**
   * @param {string} text
   * @param {TranslateOptions} [options]
   * @returns {Promise<string>}
   */
  async translate(text, options = {}) {
    const { from, to, format = "text", glossary = {}, onProgress, onWarning } = options;
    if (typeof text !== "string") throw new TypeError("the text must be a string");
    if (!Object.hasOwn(EXTENSIONS, format)) throw new TypeError(`no format is ${format}`);
    const job = {
      name: `text.${EXTENSIONS[format]}`,
      content: new TextEncoder().encode(text),
      from,
      to,
      may_follow_file: false,
      reverse_terms: [],
      terms: Object.entries(glossary).map((entry) => entry.map(String)),
    };
    const signal = AbortSignal.any([this.#closing.signal, options.signal ?? []].flat());
    const { content, warnings } = await this.#inTurn(signal, async () => {
      let reported = 0;
      // The last pass through a shared text starts from its first line again.
      const report = (/** @type {Progress} */ progress) => {
        if (progress.done >= reported) onProgress?.(progress);
        reported = Math.max(reported, progress.done);
      };
      const shares = await this.#translateShares(job, signal, report);
      const reply = await this.#ask({ TranslateFile: [job, shares] }, signal, report);
      return reply.TranslatedFile;
    });
    for (const warning of warnings) onWarning?.(warning);
    const translation = new TextDecoder().decode(content);
    if (format !== "text") return translation;
    // The engine ends every line with a line feed.
    const ends = text.match(/\r?\n/g) ?? [];
    const lines = translation.split("\n").slice(0, -1);
    return lines.map((line, index) => line + (ends[index] ?? "")).join("");
  }

  /** Ends the worker and frees its memory. Calls that are waiting, and later ones, are rejected. */
  close() {
    this.#closing.abort(new Error("the translator is closed"));
    this.#connection?.end();
    this.#files = [];
  }

  /**
   * @template T
   * @param {AbortSignal} signal
   * @param {() => Promise<T>} work
   */
  #inTurn(signal, work) {
    const done = this.#queue.then(() => {
      signal.throwIfAborted();
      return work();
    });
    this.#queue = done.catch(() => {});
    return unlessAborted(done, signal);
  }

  /**
   * Shares a long text among the CPU's cores. A further worker that fails only leaves its share undone.
   * @param {{ content: Uint8Array }} job
   * @param {AbortSignal} signal
   * @param {(progress: Progress) => void} onProgress
   */
  async #translateShares(job, signal, onProgress) {
    if (this.#engine !== "cpu") return [];
    const CountWorkers = {
      file_bytes: job.content.length,
      model_bytes: this.#files.reduce((sum, file) => sum + file.size, 0),
      cores: nodeModule?.("node:os").availableParallelism() ?? navigator.hardwareConcurrency,
    };
    const { Workers: of } = await this.#ask({ CountWorkers }, signal);
    if (of === 1) return [];
    const done = Array(of).fill(0);
    const shares = done.map(async (_, number) => {
      const request = { TranslateShare: [job, { number, of }] };
      const report = (/** @type {Progress} */ own) => {
        done[number] = own.done;
        onProgress({ done: done.reduce((sum, count) => sum + count), total: own.total });
      };
      if (number === 0) return this.#ask(request, signal, report);
      const helper = await this.#start("cpu", signal);
      return helper.ask(request, signal, report).finally(() => helper.end());
    });
    const outcomes = await Promise.allSettled(shares);
    signal.throwIfAborted();
    return outcomes.flatMap((it) => (it.status === "fulfilled" ? [it.value.TranslatedShare] : []));
  }

  /**
   * A worker cannot be interrupted, so one that is cancelled or fails is replaced.
   * @param {object} request
   * @param {AbortSignal} signal
   * @param {(progress: Progress) => void} [onProgress]
   * @returns {Promise<any>}
   */
  async #ask(request, signal, onProgress) {
    try {
      if (!this.#connection?.isLive) this.#connection = await this.#start(this.#engine, signal);
      return await this.#connection.ask(request, signal, onProgress);
    } catch (error) {
      if (signal.aborted || this.#engine === "cpu" || !this.#mayFallBack) throw error;
      this.#engine = "cpu";
      return this.#ask(request, signal, onProgress);
    }
  }

  /**
   * @param {"cpu" | "webgpu"} engine
   * @param {AbortSignal} [signal]
   */
  async #start(engine, signal) {
    const connection = await Connection.open(engine, signal);
    const { Loaded } = await connection.ask({ Load: this.#files }, signal);
    this.#directions = Loaded.directions;
    return connection;
  }

  async #tryWebGpu() {
    const gpu = /** @type {any} */ (globalThis).navigator?.gpu;
    const adapter = await gpu?.requestAdapter({ powerPreference: "high-performance" });
    if (!adapter || (adapter.info?.isFallbackAdapter ?? adapter.isFallbackAdapter)) return;
    const { signal } = this.#closing;
    const webgpu = await this.#start("webgpu", signal);
    const test = { Time: { line: TEST_SENTENCE, direction: this.#directions[0], terms: [] } };
    try {
      const onGpu = await webgpu.ask(test, signal);
      await this.#inTurn(signal, async () => {
        const onCpu = await this.#ask(test, signal);
        if (onGpu.Timed.milliseconds >= onCpu.Timed.milliseconds) return;
        this.#connection?.end();
        [this.#connection, this.#engine] = [webgpu, "webgpu"];
      });
    } finally {
      if (this.#connection !== webgpu) webgpu.end();
    }
  }
}

/**
 * @typedef {object} ScoreOptions
 * @property {("bleu" | "chrf" | "ter")[]} [metrics] By default, BLEU alone.
 * @property {"13a" | "intl" | "zh" | "char" | "none"} [tokenize] For BLEU.
 * @property {boolean} [lowercase] For BLEU and chrF.
 * @property {boolean} [effectiveOrder] For the BLEU of a single sentence.
 * @property {number} [chrfWordOrder] 2 gives chrF++.
 * @property {boolean} [confidence] Whether each score gets its 95% confidence interval.
 * @property {AbortSignal} [signal]
 */

/**
 * @typedef {object} Score
 * @property {string} name
 * @property {number} score From 0 to 100.
 * @property {string} signature The settings to publish beside it.
 * @property {{ mean: number, halfWidth: number }} [interval]
 */

/** @type {Connection | undefined} */
let idleScorer;

/**
 * Scores translations with sacreBLEU's numbers.
 * @param {string[]} candidates
 * @param {string[] | string[][]} references One for each candidate, or several such lists.
 * @param {ScoreOptions} [options]
 * @returns {Promise<{ bleu?: Score, chrf?: Score, ter?: Score, warnings: string[] }>}
 */
export async function score(candidates, references, options = {}) {
  const { metrics = ["bleu"], tokenize = "13a", chrfWordOrder = 0, signal } = options;
  const isLines = (/** @type {unknown} */ it) =>
    Array.isArray(it) && it.every((line) => typeof line === "string");
  const lists = isLines(references) ? [references] : references;
  if (!Array.isArray(lists) || ![candidates, ...lists].every(isLines)) {
    throw new TypeError("the candidates and the references must be arrays of strings");
  }
  const lowercase = Boolean(options.lowercase);
  const effective_order = Boolean(options.effectiveOrder);
  const config = {
    metrics,
    bleu: { sacrebleu: { tokenizer: tokenize, lowercase, effective_order } },
    chrf: { word_order: chrfWordOrder, lowercase },
    bootstrap: options.confidence ? { samples: 1000, seed: 12345 } : undefined,
  };

  let scorer = idleScorer;
  idleScorer = undefined;
  scorer ??= await Connection.open("scorer", signal);
  const { Scored } = await scorer.ask({ Lines: { candidates, references: lists, config } }, signal);
  if (idleScorer) scorer.end();
  idleScorer ??= scorer;
  const scores = metrics.map((metric, index) => {
    const { interval, ...rest } = Scored.scores[index];
    const extra = interval && { interval: { mean: interval.mean, halfWidth: interval.half_width } };
    return [metric, { ...rest, ...extra }];
  });
  return { ...Object.fromEntries(scores), warnings: Scored.warnings };
}

/** A live worker, which is asked one thing at a time. */
class Connection {
  isLive = true;
  /** @type {any} */
  #worker;
  /** @type {(message: any) => void} */
  #receive = () => {};

  /**
   * @param {keyof typeof WORKERS} kind
   * @param {AbortSignal} [signal]
   */
  static async open(kind, signal) {
    const [script, wasm] = WORKERS[kind]().map((url) => JSON.stringify(url.href));
    const connection = new Connection();
    const receive = (/** @type {unknown} */ message) => connection.#receive(message);
    connection.#worker = (nodeModule ? nodeWorker : webWorker)(script, wasm, receive);
    // A message that is sent before the worker's first is lost.
    await connection.ask(undefined, signal);
    return connection;
  }

  /**
   * Gives the reply. On a failure or a cancellation the worker is ended.
   * @param {object | undefined} request
   * @param {AbortSignal} [signal]
   * @param {(progress: Progress) => void} [onProgress]
   * @returns {Promise<any>}
   */
  async ask(request, signal, onProgress) {
    const reply = new Promise((resolve, reject) => {
      this.#receive = (message) => {
        if (message.Failed) reject(new Error(message.Failed));
        else if (!message.Progress) resolve(message);
        else onProgress?.({ done: message.Progress.done, total: message.Progress.total });
      };
    });
    // Only a worker that owes a reply keeps Node running.
    this.#worker.ref?.();
    try {
      if (request) this.#worker.postMessage(request);
      return await unlessAborted(reply, signal);
    } catch (error) {
      this.end();
      throw error;
    } finally {
      if (this.isLive) this.#worker.unref?.();
    }
  }

  end() {
    this.isLive = false;
    this.#receive = () => {};
    this.#worker.terminate();
  }
}

/**
 * A worker must be of the page's origin, which a blob is, and may import from any other.
 * @param {string} script An address as a string literal, like `wasm`.
 * @param {string} wasm
 * @param {(message: unknown) => void} receive
 */
function webWorker(script, wasm, receive) {
  const source = `import(${script})
    .then((engine) => engine.default({ module_or_path: ${wasm} }))
    .catch((error) => postMessage({ Failed: "the engine could not be loaded: " + error.message }));`;
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const worker = new Worker(url, { type: "module" });
  /** @param {unknown} message */
  const pass = (message) => {
    URL.revokeObjectURL(url);
    receive(message);
  };
  worker.onmessage = ({ data }) => pass(data);
  worker.onerror = ({ message }) => pass({ Failed: message ?? "the worker could not be started" });
  return worker;
}

/**
 * A thread of Node's, with as much of a web worker's scope as the engines use.
 * @type {typeof webWorker}
 */
function nodeWorker(script, wasm, receive) {
  const source = `const { parentPort } = require("node:worker_threads");
    globalThis.self = globalThis;
    globalThis.postMessage = (message) => parentPort.postMessage(message);
    parentPort.on("message", (data) => globalThis.onmessage({ data }));
    // Each failure is also a message, and so becomes an exception of the caller's.
    console.error = () => {};
    // As an error event, a trap could overtake the message that gives its reason.
    process.on("uncaughtException", (error) => postMessage({ Failed: error.message }));
    const bytes = require("node:fs").readFileSync(new URL(${wasm}));
    import(${script}).then((engine) => engine.default({ module_or_path: bytes }));`;
  const { Worker } = nodeModule("node:worker_threads");
  const worker = new Worker(source, { eval: true, execArgv: [] });
  worker.on("message", receive);
  worker.on("error", (/** @type {Error} */ error) => receive({ Failed: error.message }));
  return worker;
}

/**
 * @param {ModelSource} source
 * @param {(progress: Progress) => void} [onProgress]
 * @param {AbortSignal} [signal]
 * @returns {Promise<Blob>}
 */
async function read(source, onProgress, signal) {
  if (source instanceof Uint8Array || source instanceof ArrayBuffer) {
    return new Blob([new Uint8Array(source)]);
  }
  if (nodeModule && !/^https?:/.test(String(source))) {
    const path = String(source).startsWith("file:") ? new URL(source) : source;
    return new Blob([await nodeModule("node:fs/promises").readFile(path, { signal })]);
  }
  const response = await fetch(source, { signal });
  if (!response.ok) throw new Error(`the server answered ${response.status} for ${source}`);
  const total = Number(response.headers.get("content-length"));
  let done = 0;
  const counter = new TransformStream({
    transform(chunk, controller) {
      done += chunk.length;
      // A server that compresses states another length than the file's.
      onProgress?.({ done, total: done > total ? 0 : total });
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(counter)).blob();
}

/**
 * @template T
 * @param {Promise<T>} promise
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
function unlessAborted(promise, signal) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}
