// Files that are dropped or pasted anywhere on the page.

import { toast } from "../ui/dialogs.js";
import { byId } from "../ui/dom.js";
import { takeFromFolder } from "./pairing.js";

// The library takes a GIF as a video.
const isPicture = (files) => files.length === 1 && /^image\/(?!gif)/.test(files[0].type);

export function watchDrops({ onFiles, onPicture }) {
  const take = (files) => (isPicture(files) ? onPicture(files[0]) : onFiles(files));
  const hint = byId("drop-hint");
  addEventListener("dragenter", ({ dataTransfer }) => (hint.hidden = !dataTransfer.types.includes("Files")));
  hint.addEventListener("dragleave", () => (hint.hidden = true));
  hint.addEventListener("dragover", (event) => event.preventDefault());
  hint.addEventListener("drop", (event) => {
    event.preventDefault();
    hint.hidden = true;
    droppedFiles(event.dataTransfer).then(take, (error) =>
      toast(`The files cannot be read: ${error.message}`),
    );
  });
  addEventListener("paste", ({ clipboardData }) => {
    // Text that is copied from a document often comes with a picture of itself.
    if (clipboardData.files.length && !clipboardData.types.includes("text/plain"))
      take([...clipboardData.files]);
  });
}

async function droppedFiles({ items }) {
  const found = [...items].map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? Array.fromAsync(filesUnder(entry)) : (item.getAsFile() ?? []);
  });
  return (await Promise.all(found)).flat();
}

async function* filesUnder(folder) {
  const reader = folder.createReader();
  // A reader gives a batch at a time, and an empty one at the end.
  for (let batch; (batch = await new Promise((...done) => reader.readEntries(...done))).length;) {
    for (const entry of batch) {
      if (entry.isDirectory) {
        yield* filesUnder(entry);
      } else {
        const file = await new Promise((...done) => entry.file(...done));
        if (takeFromFolder(file, folder.fullPath)) yield file;
      }
    }
  }
}
