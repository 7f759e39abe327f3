// The tray that follows each added video from its first byte until it can be searched.

import * as calls from "../api/calls.js";
import { events, send, upload } from "../api/http.js";
import { toast } from "../ui/dialogs.js";
import { byId, el, fill, iconButton } from "../ui/dom.js";
import { counted, dotted, percent } from "../ui/format.js";
import { isBusy, pause, POLL_MS, progressBar, status } from "../ui/progress.js";
import { videoLink } from "../ui/routes.js";
import { pair } from "./pairing.js";

// Videos are indexed in turn, so asking after the first few tells all there is to tell.
const WATCHED = 4;

const rows = new Set();
let lastUpload = Promise.resolve();

export const chooseFiles = () => byId("video-files").click();

export function addFiles(files) {
  const { pairs, strays } = pair(files);
  for (const fields of pairs) new Row(fields).queue();
  if (strays.length) {
    toast(
      `No video came with ${strays[0].name}. Add the two together, or open the video and choose Subtitles.`,
    );
  } else if (!pairs.length) {
    toast("There is no video among those files.");
  }
}

/** Its `stage` goes from "uploading" through "indexing" to "done" or "failed". */
class Row {
  #fields;
  #removal = new AbortController();
  #name = el("div.name");
  #state = el("div");
  #element = el(
    "li",
    {},
    this.#name,
    iconButton("close", "Dismiss", () => this.remove()),
    this.#state,
  );

  constructor(fields) {
    this.#fields = fields;
    fill(this.#name, dotted(fields.file.name, fields.subtitles?.name));
    byId("uploads-list").append(this.#element);
    rows.add(this);
  }

  queue() {
    this.#show("uploading", el("p.muted", {}, "Waiting to upload"));
    lastUpload = lastUpload.then(() => this.#upload());
  }

  remove() {
    this.#removal.abort();
    this.#element.remove();
    rows.delete(this);
    summarise();
  }

  async #upload() {
    const { signal } = this.#removal;
    const onProgress = (share) => {
      const text = share < 1 ? `Uploading ${percent(share)}` : "Checking the file";
      fill(this.#state, el("div.status", {}, progressBar(share), el("p.muted", {}, text)));
    };
    try {
      this.#follow(await upload(calls.addVideo(this.#fields), signal, onProgress));
    } catch (error) {
      const again = el("button.small", { type: "button", onclick: () => this.queue() }, "Try again");
      this.#show("failed", el("p.bad", {}, error.message), error.status !== 422 && again);
    }
  }

  async #follow(video) {
    fill(this.#name, el("a", { href: videoLink(video.id) }, this.#name.textContent));
    const notices = video.notices.map((text) => el("p.muted", {}, text));
    events.dispatchEvent(new Event("library"));
    while (isBusy(video) && video.status !== "ready") {
      this.#show("indexing", status(video), notices);
      do await pause(POLL_MS, this.#removal.signal);
      while (inStage("indexing").indexOf(this) >= WATCHED);
      video = await send(calls.getVideo(video.id)).catch((error) => (error.status === 404 ? null : video));
      if (!video) return this.remove();
    }
    if (video.status === "failed") this.#show("failed", status(video));
    else this.#show("done", el("p.good", {}, "Ready to search"), notices);
    events.dispatchEvent(new Event("library"));
  }

  #show(stage, ...content) {
    this.stage = stage;
    fill(this.#state, ...content);
    summarise();
  }
}

const inStage = (...stages) => [...rows].filter((row) => stages.includes(row.stage));

function summarise() {
  const busy = inStage("uploading", "indexing").length;
  const [done, failed] = [inStage("done").length, inStage("failed").length];
  const text = dotted(
    busy && `Adding ${counted(busy, "video")}`,
    done && `${done} ready`,
    failed && `${failed} failed`,
  );
  if (byId("uploads-summary").textContent !== text) byId("uploads-summary").textContent = text;
  byId("uploads-clear").hidden = !done && !failed;
  byId("uploads").hidden = !rows.size;
}

byId("uploads-clear").addEventListener("click", () =>
  inStage("done", "failed").forEach((row) => row.remove()),
);
addEventListener("beforeunload", (event) => inStage("uploading").length && event.preventDefault());
