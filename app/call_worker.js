/* exported callWorker */

/** @typedef {{ script: string, module: WebAssembly.Module, name: string, values: unknown[] }} Call */

/** Runs in the worker, which starts its own copy of the dashboard's module and calls it. */
function serveCalls() {
  /** @type {Promise<Record<string, (...values: unknown[]) => unknown>> | undefined} */
  let started;
  self.onmessage = async (/** @type {MessageEvent<Call>} */ { data }) => {
    started ??= import(data.script).then(async (exported) => {
      await exported.default({ module_or_path: data.module });
      return exported;
    });
    try {
      self.postMessage({ value: (await started)[data.name](...data.values) });
    } catch (error) {
      self.postMessage({ error: String(error) });
    }
  };
}

/** @type {Worker | undefined} */
let sharedWorker;

/**
 * Calls a function of the dashboard's module in a worker. One call must end before the next begins.
 * @param {string} script The address of the module's bindings.
 * @param {WebAssembly.Module} module
 * @param {string} name
 * @param {unknown[]} values
 * @returns {Promise<unknown>}
 */
function callWorker(script, module, name, values) {
  return new Promise((resolve, reject) => {
    // A report in one file has no address to load a worker's script from.
    const worker = (sharedWorker ??= new Worker(URL.createObjectURL(new Blob([`(${serveCalls})()`]))));
    worker.onmessage = ({ data }) => ("error" in data ? reject(data.error) : resolve(data.value));
    worker.onerror = (event) => reject(event.message);
    worker.postMessage({ script, module, name, values });
  });
}
