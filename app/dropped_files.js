/* exported droppedFiles */

/**
 * The files in a folder and below it, each named by its path. Hidden ones are left out.
 * @param {FileSystemEntry} entry
 * @returns {Promise<File[]>}
 */
async function filesBelow(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    /** @type {File} */
    const file = await new Promise((done, fail) => /** @type {FileSystemFileEntry} */ (entry).file(done, fail));
    return [new File([file], entry.fullPath.slice(1))];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {FileSystemEntry[]} */
  const entries = [];
  // Each call gives only some of them.
  for (let known = -1; known < entries.length; ) {
    known = entries.length;
    entries.push(...(await new Promise((done, fail) => reader.readEntries(done, fail))));
  }
  entries.sort((one, other) => one.name.localeCompare(other.name));
  return (await Promise.all(entries.map(filesBelow))).flat();
}

/**
 * The files that were dropped, with each folder replaced by the files in it.
 * @param {DragEvent} event
 * @returns {Promise<File[]>}
 */
async function droppedFiles(event) {
  const dropped = [...(event.dataTransfer?.items ?? [])].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesBelow(entry) : file ? [file] : [];
  });
  return (await Promise.all(dropped)).flat();
}
