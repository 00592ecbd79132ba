/* exported unpacked */

/**
 * Fetches a WebAssembly module that is stored with gzip. It still compiles while it downloads.
 * @param {string} address
 */
async function unpacked(address) {
  const body = (await fetch(address)).body?.pipeThrough(new DecompressionStream("gzip"));
  return new Response(body, { headers: { "Content-Type": "application/wasm" } });
}
