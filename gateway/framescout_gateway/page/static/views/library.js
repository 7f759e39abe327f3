// The library, newest first, a page at a time. It keeps itself current while videos are being indexed.

import { chooseFiles } from "../adding/uploads.js";
import * as calls from "../api/calls.js";
import { events, send } from "../api/http.js";
import { el, fill, icon, iconButton, setTitle } from "../ui/dom.js";
import { clock, counted, dotted, SUBTITLES } from "../ui/format.js";
import { poster } from "../ui/pictures.js";
import { isBusy, pause, POLL_MS, status } from "../ui/progress.js";
import { libraryLink, videoLink } from "../ui/routes.js";
import { empty, failure, latestOnly, skeletonGrid } from "../ui/states.js";
import { deleteVideo } from "./deleting.js";

const PAGE_SIZE = 24;
const POSTER_SIDE = 480;
const POSTER_AT = 0.15; // past a fade or a title

// The page that was last shown. Its cards are used again, so that they keep their pictures and the focus.
let last = { page: 0, cards: new Map() };

export function libraryView(params, signal) {
  setTitle("Library");
  const wanted = Math.max(1, parseInt(params.page) || 1);
  const [count, content, pager] = [el("p.muted"), el("div"), el("nav.pager", { "aria-label": "Pages" })];
  const grid = el("ul.grid", { "aria-label": "Videos" });
  const nextSignal = latestOnly(signal);

  function draw(shown) {
    const cards = [...shown.cards.values()].map((card) => card.element);
    if (cards.length !== grid.children.length || cards.some((card, n) => card !== grid.children[n])) {
      fill(grid, cards);
    }
    if (!cards.length) fill(content, welcome());
    else if (!grid.parentNode) fill(content, grid);
    fill(count, shown.total && counted(shown.total, "video"));
    const place = `${shown.page}/${shown.pages}`;
    if (pager.dataset.place !== place) fill(pager, shown.pages > 1 && pageLinks(shown));
    pager.dataset.place = place;
  }

  async function refresh() {
    const ended = nextSignal();
    try {
      const { videos, ...place } = await newestFirst(wanted, ended);
      last = { ...place, cards: new Map(videos.map(cardEntry)) };
      draw(last);
      if (videos.some(isBusy)) pause(POLL_MS, ended).then(refresh);
    } catch (error) {
      if (!ended.aborted) fill(content, failure(error, refresh));
    }
  }

  if (last.page === wanted) draw(last);
  else fill(content, skeletonGrid());
  events.addEventListener("library", refresh, { signal });
  refresh();
  return el("section", {}, el("header.heading", {}, el("h1", {}, "Library"), count), content, pager);
}

/** The API lists the oldest first, so pages are counted from its end. */
async function newestFirst(wanted, signal) {
  const { total } = await send(calls.listVideos(1), signal);
  const pages = Math.max(1, Math.ceil(total / PAGE_SIZE));
  const page = Math.min(wanted, pages);
  const stop = total - (page - 1) * PAGE_SIZE;
  const start = Math.max(0, stop - PAGE_SIZE);
  const videos = total ? (await send(calls.listVideos(stop - start, start), signal)).videos.reverse() : [];
  return { videos, total, page, pages };
}

function cardEntry(video) {
  const key = `${video.id} ${video.created_at}`;
  const card = last.cards.get(key) ?? newCard(video);
  fill(card.state, status(video) ?? facts(video));
  return [key, card];
}

function newCard(video) {
  const frame =
    video.file_url && calls.framePath(video.id, Math.floor(POSTER_AT * video.frame_count), POSTER_SIDE);
  const cover = poster(frame, el("span.badge.end", {}, clock(video.duration_s)));
  const link = el("a", { href: videoLink(video.id) }, cover, el("h2", { title: video.name }, video.name));
  const remove = iconButton("trash", `Delete ${video.name}`, () => deleteVideo(video));
  const state = el("div");
  return { state, element: el("li.card", {}, link, el("div.corner", {}, remove), state) };
}

function facts(video) {
  const added = new Date(video.created_at).toLocaleDateString(undefined, { dateStyle: "medium" });
  const words = video.subtitles !== "none" && SUBTITLES[video.subtitles];
  return el("p.muted", {}, dotted(added, words, !video.file_url && "Vectors only"));
}

const pageLinks = ({ page, pages }) => [
  el("a.button", { href: page > 1 && libraryLink(page - 1) }, icon("left"), "Newer"),
  el("span.muted", {}, `Page ${page} of ${pages.toLocaleString("en")}`),
  el("a.button", { href: page < pages && libraryLink(page + 1) }, "Older", icon("right")),
];

const welcome = () =>
  empty(
    "film",
    "Drop your first videos here",
    "Then find any moment by describing it. Subtitle files of the same name come along; speech is transcribed.",
    el("button.primary", { type: "button", onclick: chooseFiles }, "Choose files"),
  );
