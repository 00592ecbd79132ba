/* exported fetchBytes */

const SILENCE_MS = 8000;

/** Counts the pieces of all data files, because one may wait for its turn behind others. */
let piecesReceived = 0;

/**
 * Downloads a file of the site. One that hangs fails, so that the page can go on without it.
 * @param {string} path
 * @param {boolean} mayHaveChanged Whether a cache must ask the host before it answers.
 * @returns {Promise<Uint8Array>}
 */
async function fetchBytes(path, mayHaveChanged) {
  const download = new AbortController();
  // Silence is counted in ticks, because a busy page hears nothing either.
  let [heard, silentMs] = [piecesReceived, 0];
  const watch = setInterval(() => {
    [heard, silentMs] = [piecesReceived, heard === piecesReceived ? silentMs + 500 : 0];
    if (silentMs >= SILENCE_MS) download.abort(new Error(`nothing came for ${SILENCE_MS / 1000} seconds`));
  }, 500);
  try {
    const response = await fetch(path, { signal: download.signal, cache: mayHaveChanged ? "no-cache" : "default" });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    const watched = new TransformStream({
      transform(chunk, onward) {
        // A live page asks for the list all the time, which says nothing of other downloads.
        if (mayHaveChanged) silentMs = 0;
        else piecesReceived++;
        onward.enqueue(chunk);
      },
    });
    return new Uint8Array(await new Response(response.body?.pipeThrough(watched)).arrayBuffer());
  } catch (error) {
    throw download.signal.reason ?? error;
  } finally {
    clearInterval(watch);
  }
}
