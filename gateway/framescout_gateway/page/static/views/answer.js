// The model's answer to a question, with the frames that it rests on.

import * as calls from "../api/calls.js";
import { send } from "../api/http.js";
import { curlButton } from "../ui/dialogs.js";
import { el } from "../ui/dom.js";
import { clock, dotted, elapsed } from "../ui/format.js";
import { picture } from "../ui/pictures.js";
import { videoLink } from "../ui/routes.js";
import { load, notice, waiting } from "../ui/states.js";

const EVIDENCE_SIDE = 320;

/** An answer about one video shows no frames of its own: they are on that video's timeline. */
export function showAnswer(place, fields, signal) {
  const call = calls.ask(fields);
  load(place, signal, waiting("The model is reading the frames"), async () => {
    const reply = await send(call, signal);
    const { model, elapsed_s, notices } = reply.stats;
    return el(
      "section.answer.stack",
      { "aria-label": "Answer", "aria-live": "polite" },
      el("p", { dir: "auto" }, reply.answer || "The model gave no answer."),
      !fields.video_id && evidence(reply, fields.query),
      notices.map(notice),
      el("footer", {}, el("span.muted", {}, dotted(model, elapsed(elapsed_s))), curlButton(call)),
    );
  });
}

function evidence({ keyframes, citations }, q) {
  const names = new Map(citations.map(({ video_id, name }) => [video_id, name]));
  const cards = keyframes.map(({ video_id, time_s, image_url }) => {
    const cover = picture(calls.shrunk(image_url, EVIDENCE_SIDE), el("span.badge.end", {}, clock(time_s)));
    const href = videoLink(video_id, { t: time_s, q });
    return el("li.card", {}, el("a", { href }, cover, el("h2", {}, names.get(video_id))));
  });
  return el("ul.grid", { "aria-label": "Evidence" }, cards);
}
