// The results of a search by sentence, by picture, or by likeness to a moment.

import * as calls from "../api/calls.js";
import { events, send } from "../api/http.js";
import { curlButton } from "../ui/dialogs.js";
import { el, fill, icon, setTitle } from "../ui/dom.js";
import { clock, counted, dotted, elapsed } from "../ui/format.js";
import { showBlob } from "../ui/pictures.js";
import { go, searchLink } from "../ui/routes.js";
import { empty, load, skeletonGrid, waiting } from "../ui/states.js";
import { showAnswer } from "./answer.js";
import { momentCard } from "./moment-card.js";

const PAGE_SIZE = 24;
// A search always fills its page, so results far behind the best are dimmed.
const WEAK_SHARE = 0.2;

const pictures = new Map(); // an address cannot hold one
// The pages of the last search, so that coming back from a video costs nothing and keeps the place.
let last = null;

export const forgetResults = () => (last = null);
events.addEventListener("library", forgetResults);

export function searchByImage(file) {
  const image = String(Date.now());
  pictures.set(image, file);
  go(searchLink({ image }));
}

export function searchView(params, signal) {
  const subject = subjectOf(params);
  setTitle(subject?.title ?? "Search");
  if (!subject)
    return empty("search", "Search again", "Type a sentence above, or choose a picture once more.");
  if (last?.hash !== location.hash) last = { hash: location.hash, pages: [] };
  const { pages } = last;
  const call = calls.search({ ...subject.fields, k: PAGE_SIZE });
  const grid = el("ul.grid", { "aria-label": "Results" });
  const [summary, answer, tail] = [el("p.muted", { role: "status" }), el("div"), el("div.tail")];

  /** Adds a page's cards, and returns what belongs below them. */
  function add({ results, stats }) {
    const isWeak = (result) => result.score < WEAK_SHARE * pages[0].results[0].score;
    grid.append(...results.map((result) => momentCard(result, params.q, isWeak(result))));
    const shown = grid.children.length;
    fill(summary, shown && dotted(`Best moments of ${counted(shown, "video")}`, elapsed(stats.elapsed_s)));
    if (!shown) return empty("search", "Nothing found", "Add videos, or wait until they have been indexed.");
    const onclick = () => loadPage(waiting("Searching"));
    return results.length === PAGE_SIZE && el("button", { type: "button", onclick }, "Show more");
  }

  function loadPage(meanwhile) {
    load(tail, signal, meanwhile, async () => {
      const page = await send(calls.search({ ...call.fields, offset: grid.children.length }), signal);
      pages.push(page);
      return add(page);
    });
  }

  if (pages.length) fill(tail, pages.map(add).at(-1));
  else loadPage(skeletonGrid());
  const onclick = () => showAnswer(answer, { query: params.q }, signal);
  const ask =
    params.q && el("button.small", { type: "button", onclick }, icon("spark"), "Answer from the library");
  const title = el("h1", { dir: "auto" }, subject.title);
  const heading = el(
    "header.heading",
    {},
    subject.picture,
    title,
    summary,
    el("div.actions", {}, ask, curlButton(call)),
  );
  return el("section", {}, heading, answer, grid, tail);
}

function subjectOf({ q, like, t, image }) {
  if (q) return { title: q, fields: { query: q } };
  if (like && !t) return { title: `More like ${like}`, fields: { like } };
  if (like) return { title: `More like ${like} at ${clock(t)}`, fields: { like, like_time_s: Number(t) } };
  const file = pictures.get(image);
  return (
    file && {
      title: `Like ${file.name}`,
      fields: { image: file },
      picture: showBlob(el("img", { alt: "" }), file),
    }
  );
}
