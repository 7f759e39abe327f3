// Asking about one video: the form, the keyframes that come back, and why they were chosen.

import * as calls from "../api/calls.js";
import { send } from "../api/http.js";
import { curlButton } from "../ui/dialogs.js";
import { el, fill, icon } from "../ui/dom.js";
import { clock, counted, dotted, elapsed, percent } from "../ui/format.js";
import { videoLink } from "../ui/routes.js";
import { latestOnly, load, notice, waiting } from "../ui/states.js";
import { showAnswer } from "./answer.js";
import { timeline } from "./timeline.js";

const COUNTS = { 4: "4 frames", 6: "6 frames", 8: "8 frames", 12: "12 frames" };
const PRESETS = { auto: "Auto", paper: "VSI paper", uniform: "Evenly spaced" };
const SIGNALS = { quote: "quoted words", meaning: "subtitle meaning", anywhere: "even coverage" };

/** Returns the `panel` that goes beside the player, and the `frames` that go below it. */
export function questionParts(video, player, params, signal) {
  const placeholder = "When does it happen? Who says it? What is on the table?";
  const query = el(
    "textarea",
    { rows: 2, maxlength: 4000, required: true, placeholder, "aria-label": "Question" },
    params.q,
  );
  const k = choice("Number of frames", COUNTS, "8");
  const preset = choice("Method", PRESETS, "auto");
  const [answer, reasons, frames] = [
    el("div"),
    el("div.stack"),
    el("section.frames", { "aria-label": "Frames" }),
  ];
  const nextSignal = latestOnly(signal);

  function showFrames(fields) {
    const [ended, isAsked] = [nextSignal(), Boolean(query.value)];
    const call = calls.keyframes(fields);
    fill(answer);
    fill(reasons);
    load(frames, ended, waiting("Looking through the video"), async () => {
      const reply = await send(call, ended);
      if (isAsked) fill(reasons, explanation(reply.stats, player), el("div", {}, curlButton(call)));
      return timeline(reply, player);
    });
    return ended;
  }

  function ask(wantsAnswer) {
    const fields = { video_id: video.id, query: query.value, k: Number(k.value), preset: preset.value };
    history.replaceState(null, "", videoLink(video.id, { t: params.t, q: query.value }));
    const ended = showFrames({ ...fields, curves: preset.value !== "uniform" });
    if (wantsAnswer) showAnswer(answer, fields, ended);
  }

  const answerButton = el("button", {}, icon("spark"), "Answer");
  const controls = el("div.controls", {}, el("button.primary", {}, "Find frames"), answerButton, k, preset);
  const form = el("form.stack", {}, el("h2", {}, "Ask this video"), query, controls);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    ask(event.submitter === answerButton);
  });
  query.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit(event.ctrlKey || event.metaKey ? answerButton : null);
  });

  if (params.q) ask(false);
  else showFrames({ video_id: video.id, query: "overview", preset: "uniform" });
  return { panel: el("section.panel.stack", {}, form, answer, reasons), frames };
}

const choice = (label, options, chosen) =>
  el(
    "select",
    { "aria-label": label },
    Object.entries(options).map(([value, text]) => el("option", { value, selected: value === chosen }, text)),
  );

function explanation(stats, player) {
  const { matched_cue: cue, weights } = stats;
  const cueTime =
    cue && el("button.chip", { type: "button", onclick: () => player.seek(cue.start_s) }, clock(cue.start_s));
  const shares = Object.entries(weights).filter(([, weight]) => weight >= 0.005);
  shares.sort(([, a], [, b]) => b - a);
  const rows = [
    ["Looked for", dotted(...stats.visual_queries, ...stats.targets)],
    ["Closest line", cue && [cueTime, " ", el("bdi", {}, cue.text)]],
    ["Weighed", dotted(...shares.map(([name, weight]) => `${SIGNALS[name] ?? name} ${percent(weight)}`))],
    ["Work", dotted(counted(stats.frames_examined + stats.frames_reused, "frame"), elapsed(stats.elapsed_s))],
  ];
  const terms = rows.flatMap(([name, value]) => (value ? [el("dt", {}, name), el("dd", {}, value)] : []));
  return [el("dl", {}, terms), ...stats.notices.map(notice)];
}
