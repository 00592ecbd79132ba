// In a one-page report, answers the dashboard's requests from the files that the page holds.

/** @type {Record<string, string>} Each file by its name, compressed with gzip and then in Base64. */
const files = JSON.parse(document.getElementById("servescope-files")?.textContent ?? "{}");

/** @param {RequestInfo | URL} request */
window.fetch = async (request) => {
  const address = request instanceof Request ? request.url : String(request);
  const name = Object.keys(files).find((name) => address.endsWith(name));
  if (!name) return new Response(null, { status: 404 });
  const text = atob(files[name]);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const body = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const type = name.endsWith(".wasm") ? "application/wasm" : "application/octet-stream";
  return new Response(body, { headers: { "Content-Type": type } });
};
