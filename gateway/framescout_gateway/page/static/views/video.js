// One video: its player, what can be done with it, and questions about it.

import * as calls from "../api/calls.js";
import { events, send } from "../api/http.js";
import { toast } from "../ui/dialogs.js";
import { el, fill, icon, setTitle } from "../ui/dom.js";
import { clock, dotted, SUBTITLES } from "../ui/format.js";
import { isBusy, pause, POLL_MS, status } from "../ui/progress.js";
import { go, searchLink } from "../ui/routes.js";
import { empty, latestOnly, load, notice, waiting } from "../ui/states.js";
import { deleteVideo } from "./deleting.js";
import { Player } from "./player.js";
import { questionParts } from "./question.js";

export function videoView(params, signal) {
  const view = el("div");
  load(view, signal, waiting("Opening the video"), async () => {
    const video = await send(calls.getVideo(params.id), signal);
    setTitle(video.name);
    if (!video.file_url) {
      const text = "It was imported as vectors alone, so searches find it but there are no frames to show.";
      return [header(video, null, signal), empty("film", "This video has no file", text)];
    }
    const player = new Player(video, params.t ? Number(params.t) || 0 : null, signal);
    const { panel, frames } = questionParts(video, player, params, signal);
    return [header(video, player, signal), el("div.watch", {}, player.element, panel), frames];
  });
  return view;
}

function header(video, player, signal) {
  const [facts, state] = [el("p.muted"), el("div.stack.state")];
  const nextSignal = latestOnly(signal);

  /** Shows the video's state, and keeps it current while it is being indexed. */
  function follow(now) {
    const ended = nextSignal();
    const size = now.file_url && `${now.width} × ${now.height}`;
    fill(facts, dotted(clock(now.duration_s), size, SUBTITLES[now.subtitles]));
    const index = action("search", "Index it", () => change({ index: true }));
    fill(state, status(now), ["stored", "failed"].includes(now.status) && index, now.notices.map(notice));
    if (!isBusy(now)) return;
    pause(POLL_MS, ended).then(async () => follow(await send(calls.getVideo(video.id)).catch(() => now)));
  }

  async function change(fields) {
    try {
      follow(await send(calls.changeVideo(video.id, fields)));
      events.dispatchEvent(new Event("library"));
    } catch (error) {
      toast(error.message);
    }
  }

  const subtitles = el("input", { type: "file", hidden: true, "aria-label": "Subtitle file" });
  subtitles.addEventListener("change", () => {
    if (subtitles.files.length) change({ subtitles: subtitles.files[0] });
    subtitles.value = "";
  });
  const actions = el(
    "div.actions",
    {},
    action("similar", "More like this", () => go(searchLink({ like: video.id, t: player?.time.toFixed(2) }))),
    player && [action("speech", "Subtitles", () => subtitles.click()), subtitles],
    action("trash", "Delete", async () => (await deleteVideo(video)) && location.replace("#/")),
  );
  follow(video);
  return el(
    "div",
    {},
    el("header.heading", {}, el("h1", { dir: "auto" }, video.name), facts, actions),
    state,
  );
}

const action = (iconName, text, onclick) =>
  el("button.quiet.small", { type: "button", onclick }, icon(iconName), text);
