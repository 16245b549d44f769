// Imported in the browser by the operations' tests: see crates/ops/src/tests/browser.rs.

/** @type {PromiseWithResolvers<void>} */
let resumed = Promise.withResolvers();

export const resume = () => resumed.resolve();

// @ts-expect-error TypeScript does not know JavaScript Promise Integration.
export const suspend = new WebAssembly.Suspending(async () => {
  await resumed.promise;
  resumed = Promise.withResolvers();
});
