// How far a video has come, in words and as a bar.

import { el } from "./dom.js";
import { percent } from "./format.js";

export const POLL_MS = 1500;

export const isBusy = (video) => ["queued", "indexing"].includes(video.status) || video.transcribing;

/** Null for a video that is simply ready. */
function statusText(video) {
  if (video.error) return `${video.status === "failed" ? "Failed" : "Waiting"}: ${video.error}`;
  if (video.transcribing) return "Searchable; transcribing its speech";
  const texts = { stored: "Not indexed", queued: "Queued", indexing: `Indexing ${percent(video.progress)}` };
  return texts[video.status] ?? null;
}

export const progressBar = (value) => el("progress", { value, "aria-label": "Progress" });

export function status(video) {
  const text = statusText(video);
  const line = el(video.status === "failed" ? "p.bad" : "p.muted", {}, text);
  return text && el("div.status", {}, video.status === "indexing" && progressBar(video.progress), line);
}

/** Resolves after `ms`, or never if `signal` ends first. */
export const pause = (ms, signal) =>
  new Promise((resolve) => setTimeout(() => signal?.aborted || resolve(), ms));
