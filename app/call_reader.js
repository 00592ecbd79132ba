/* exported callReader */

/** @typedef {Record<string, (file: Uint8Array, columns: string[], facts: string[]) => unknown[]>} Reader */

/** @type {Promise<Reader> | undefined} */
let reader;
let failedImports = 0;

/** @returns {Promise<Reader>} */
async function loadReader() {
  // A browser remembers that an import failed, so each further try needs an address of its own.
  const address = "./servescope-reader.js" + (failedImports > 0 ? `?try=${failedImports}` : "");
  const module = await import(address).catch((error) => {
    failedImports++;
    throw error;
  });
  await module.default({ module_or_path: "./servescope-reader_bg.wasm" });
  return module;
}

/**
 * Calls a function of the reader module, which is downloaded the first time that it is needed.
 * @param {string} name
 * @param {Uint8Array} file
 * @param {string[]} columns
 * @param {string[]} facts
 * @returns {Promise<unknown[]>}
 */
async function callReader(name, file, columns, facts) {
  reader ??= loadReader().catch((error) => {
    reader = undefined;
    throw error;
  });
  return (await reader)[name](file, columns, facts);
}
