// One result of a search: a video's best moment, and links to its others.

import * as calls from "../api/calls.js";
import { send } from "../api/http.js";
import { el, icon, iconButton } from "../ui/dom.js";
import { clock } from "../ui/format.js";
import { picture } from "../ui/pictures.js";
import { pause } from "../ui/progress.js";
import { go, searchLink, videoLink } from "../ui/routes.js";

const PREVIEW_AFTER_MS = 400;
const MATCHED = { picture: ["image", "Seen"], speech: ["speech", "Said"], caption: ["speech", "Caption"] };

/** `q` is the sentence that found it, if it was one. The video then opens with that as its question. */
export function momentCard(result, q, isWeak) {
  const linkTo = (moment) => videoLink(result.video_id, { t: moment.start_s, q });
  const [iconName, matched] = MATCHED[result.matched];
  const cover = picture(
    result.thumbnail_url,
    el("span.badge", {}, icon(iconName), matched),
    el("span.badge.end", {}, `${clock(result.start_s)} – ${clock(result.end_s)}`),
  );
  if (result.thumbnail_url) previewOnHover(cover, result);
  const score = el("span.score", { title: "Score, from 0 to 1" }, result.score.toFixed(2));
  const title = el("div.titled", {}, el("h2", { title: result.name }, result.name), score);
  const like = searchLink({ like: result.video_id, t: ((result.start_s + result.end_s) / 2).toFixed(2) });
  const others = result.moments.map((moment) =>
    el("a.chip", { href: linkTo(moment), title: moment.subtitle }, clock(moment.start_s)),
  );
  return el(
    isWeak ? "li.card.weak" : "li.card",
    {},
    el("a", { href: linkTo(result) }, cover, title),
    el(
      "div.corner",
      {},
      iconButton("similar", "More like this", () => go(like)),
    ),
    result.subtitle && el("p.words", { dir: "auto", title: result.subtitle }, result.subtitle),
    others.length && el("p.chips", {}, "Also at", others),
  );
}

/** Plays the moment in the card, without sound. A format that cannot be played keeps its picture. */
function previewOnHover(cover, { video_id, start_s, end_s }) {
  cover.addEventListener("pointerenter", async ({ pointerType }) => {
    if (pointerType !== "mouse" || matchMedia("(prefers-reduced-motion)").matches) return;
    const left = new AbortController();
    cover.addEventListener("pointerleave", () => left.abort(), { once: true });
    addEventListener("hashchange", () => left.abort(), { signal: left.signal });
    await pause(PREVIEW_AFTER_MS, left.signal);
    const video = await send(calls.getVideo(video_id), left.signal).catch(() => null);
    if (!video) return;
    const preview = el("video", { autoplay: true, src: `${video.file_url}#t=${start_s},${end_s}` });
    preview.muted = true;
    preview.addEventListener("playing", () => preview.videoWidth && preview.classList.add("playing"));
    cover.querySelector(".badge").before(preview);
    left.signal.addEventListener("abort", () => preview.remove());
  });
}
