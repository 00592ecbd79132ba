/* exported callReader */

/** @typedef {Record<string, (file: Uint8Array) => unknown[]>} Reader */

/** @type {Promise<Reader> | undefined} */
let reader;

/**
 * Calls a function of the reader module, which is downloaded the first time that it is needed.
 * @param {string} name
 * @param {Uint8Array} file
 * @returns {Promise<unknown[]>}
 */
async function callReader(name, file) {
  // The build generates this module, so the type checker is given no literal to look it up by.
  const address = "./servescope-reader.js";
  reader ??= import(address).then(async (module) => {
    await module.default({ module_or_path: "./servescope-reader_bg.wasm" });
    return module;
  });
  return (await reader)[name](file);
}
