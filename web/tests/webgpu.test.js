// The WebGPU engine on SwiftShader, and the ways back to the CPU. Faults are made by changing the
// browser's API under the worker.

import assert from "node:assert/strict";
import { test } from "node:test";
import { importedModel, microModel, nativeTranslation, offering } from "./support/models.js";
import { afterRunning, labelled, says, translate, translation, visitor } from "./support/visit.js";

const visit = await visitor({ webgpu: true });
const model = microModel();
const [GERMAN, ENGLISH] = ["Der Hund sieht die Katze.", "The dog sees the cat."];
const [CPU_LOADER, WEBGPU_LOADER] = ["engine-cpu_loader.js", "engine-webgpu_loader.js"];

/**
 * @param {import("node:test").TestContext} t
 * @param {Parameters<typeof import("../harness.js").serve>[1]} files
 */
async function chooseWebGpu(t, files) {
  const { page } = await visit(t, { files });
  await labelled(page, "Engine").selectOption("WebGPU");
  return page;
}

/**
 * @param {import("playwright-core").Page} page
 * @param {RegExp} reason
 */
async function assertFellBack(page, reason) {
  assert.match(await says(page, "#engine-note", "The CPU translates instead"), reason);
  assert.equal(await translation(page), ENGLISH);
  assert.match(await page.locator("#status").innerText(), /s on the CPU$/);
}

for (const architecture of ["transformer", "gru"]) {
  test(`a ${architecture} translates on WebGPU as it does natively`, async (t) => {
    const file = microModel(architecture);
    const page = await chooseWebGpu(t, offering(file));
    assert.match(await says(page, "#engine-note", /runs on|instead/), /runs on a software adapter/);
    assert.equal(await translate(page, GERMAN), nativeTranslation(file, GERMAN));
    assert.equal(await translation(page), ENGLISH);
    assert.match(await page.locator("#status").innerText(), /s on WebGPU$/);

    await labelled(page, "Engine").selectOption("Auto");
    assert.equal(await translation(page), ENGLISH);
    assert.match(await page.locator("#status").innerText(), /s on the CPU$/);
  });
}

for (const kind of ["t5", "marian", "firefox-ende"]) {
  test(`an imported ${kind} translates on WebGPU`, async (t) => {
    const page = await chooseWebGpu(t, offering(importedModel(kind)));
    assert.match(await says(page, "#engine-note", /runs on|instead/), /runs on a software adapter/);
    assert.equal(await translate(page, "The cat sleeps."), "Die Katze schläft.");
    assert.match(await page.locator("#status").innerText(), /s on WebGPU$/);
  });
}

test("the default model translates on WebGPU as it does natively", async (t) => {
  const [file, text] = ["trainer/models/general.safetensors", "Guten Morgen!"];
  const page = await chooseWebGpu(t, {});
  page.setDefaultTimeout(300_000);
  assert.match(await says(page, "#engine-note", /runs on|instead/), /runs on a software adapter/);
  assert.equal(await translate(page, text), nativeTranslation(file, text, "--from", "de"));
  assert.match(await page.locator("#status").innerText(), /s on WebGPU$/);
});

test("auto does not even download the engine for a software adapter", async (t) => {
  const { page, requests } = await visit(t, { files: offering(model) });
  assert.equal(await translate(page, GERMAN), ENGLISH);
  assert.equal((await page.locator("#engine-note").innerText()).trim(), "");
  assert.ok(!requests.some((url) => url.includes("webgpu")));
});

function poseAsHardware() {
  Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { value: false });
}

/**
 * A worker whose every translation seems to take this long.
 * @param {number} milliseconds
 * @returns {import("../harness.js").Override}
 */
const paced = (milliseconds) => (loader) =>
  `let ticks = 0; performance.now = () => ${milliseconds} * ticks++; ${loader}`;

for (const [cpu, webgpu, winner] of /** @type {const} */ ([
  [20, 15, "WebGPU"],
  [20, 25, "the CPU"],
])) {
  test(`given ${cpu} ms on the CPU and ${webgpu} ms on a GPU, auto uses ${winner}`, async (t) => {
    const files = { ...offering(model), [CPU_LOADER]: paced(cpu), [WEBGPU_LOADER]: paced(webgpu) };
    const { page } = await visit(t, { files, prelude: poseAsHardware });
    const timings = new RegExp(`took ${cpu}\\sms on the CPU and ${webgpu}\\sms on WebGPU`);
    assert.match(await says(page, "#engine-note", /took|instead/), timings);
    assert.equal(await page.locator("#status").innerText(), `Ready on ${winner}`);
  });
}

/** @type {[string, () => void, RegExp][]} */
const FAULTS_AT_LOAD = [
  [
    "wrong logits",
    () => {
      GPUComputePassEncoder.prototype.dispatchWorkgroups = () => {};
    },
    /gives a logit of/,
  ],
  [
    "a fault in large products alone",
    () => {
      const dispatch = GPUComputePassEncoder.prototype.dispatchWorkgroups;
      GPUComputePassEncoder.prototype.dispatchWorkgroups = function (x, ...others) {
        return dispatch.call(this, Math.min(x, 127), ...others);
      };
    },
    /a large product wrong/,
  ],
  [
    "a refused device",
    () => {
      GPUAdapter.prototype.requestDevice = () => Promise.reject(new Error("refused"));
    },
    /refused/,
  ],
  [
    "a rejected shader",
    () => {
      const create = GPUDevice.prototype.createShaderModule;
      GPUDevice.prototype.createShaderModule = function (descriptor) {
        return create.call(this, { ...descriptor, code: "not WGSL" });
      };
    },
    /WGSL compilation failed|wgpu error/,
  ],
  [
    "an exception",
    () => {
      GPUQueue.prototype.submit = () => {
        throw new Error("out of order");
      };
    },
    /out of order/,
  ],
];
for (const [fault, meddle, reason] of FAULTS_AT_LOAD) {
  test(`after ${fault} the page goes on with the CPU and says so`, async (t) => {
    const files = { ...offering(model), [WEBGPU_LOADER]: afterRunning(meddle) };
    const page = await chooseWebGpu(t, files);
    await labelled(page, "Source text").fill(GERMAN);
    await assertFellBack(page, reason);
  });
}

/** Destroys the device at the first submission after `globalThis.doomed` is set. */
function loseDeviceOnDemand() {
  const [request, submit] = [GPUAdapter.prototype.requestDevice, GPUQueue.prototype.submit];
  /** @type {GPUDevice} */
  let device;
  GPUAdapter.prototype.requestDevice = async function (descriptor) {
    device = await request.call(this, descriptor);
    return device;
  };
  GPUQueue.prototype.submit = function (commands) {
    if ("doomed" in globalThis) device.destroy();
    submit.call(this, commands);
  };
}

test("a device that is lost in mid-translation leaves the sentence to the CPU", async (t) => {
  const files = { ...offering(model), [WEBGPU_LOADER]: afterRunning(loseDeviceOnDemand) };
  const page = await chooseWebGpu(t, files);
  await says(page, "#status", "Ready on WebGPU");
  const worker = page.workers().find((worker) => worker.url().endsWith(WEBGPU_LOADER));
  await worker?.evaluate("globalThis.doomed = true");
  await labelled(page, "Source text").fill(GERMAN);
  await assertFellBack(page, /lost/);
});

test("an engine that is not built yet can be tried again", async (t) => {
  const files = offering(model);
  files[WEBGPU_LOADER] = () => null;
  const page = await chooseWebGpu(t, files);
  await labelled(page, "Source text").fill(GERMAN);
  await assertFellBack(page, /not on the server yet/);

  delete files[WEBGPU_LOADER];
  await labelled(page, "Source text").clear();
  await page.getByRole("button", { name: "Try again" }).click();
  assert.match(await says(page, "#engine-note", /runs on|instead/), /runs on/);
});
