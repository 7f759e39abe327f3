// What a view shows in place of its content: that it is loading, is empty, or has failed.

import { el, fill, icon } from "./dom.js";

export const waiting = (text) => el("p.waiting", { role: "status" }, el("span.spinner"), text);

export const skeletonGrid = () =>
  el(
    "div.grid.skeleton",
    { "aria-hidden": "true" },
    Array.from({ length: 8 }, () => el("div.picture")),
  );

export const empty = (iconName, title, text, action) =>
  el("div.empty", {}, icon(iconName), el("h2", {}, title), el("p.muted", {}, text), action);

export const notice = (text) => el("p.notice", {}, icon("alert"), el("span", {}, text));

export function failure(error, retry) {
  const text = error.status === 401 ? "This server needs its API key." : error.message;
  const again = el("button.small", { type: "button", onclick: retry }, "Try again");
  return el("div.failure", { role: "alert" }, icon("alert"), el("p", {}, text), again);
}

/** Fills `place` with `meanwhile`, then with what `content` resolves to, or with why it failed. */
export async function load(place, signal, meanwhile, content) {
  fill(place, meanwhile);
  try {
    const shown = await content();
    if (!signal.aborted) fill(place, shown);
  } catch (error) {
    if (!signal.aborted)
      fill(
        place,
        failure(error, () => load(place, signal, meanwhile, content)),
      );
  }
}

/** Each call of the result ends the signal that the call before gave. All of them end with `signal`. */
export function latestOnly(signal) {
  let latest;
  return () => {
    latest?.abort();
    latest = new AbortController();
    return AbortSignal.any([signal, latest.signal]);
  };
}
