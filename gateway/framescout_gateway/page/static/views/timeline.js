// Keyframes, each tied to its place on a timeline of the visual, subtitle and fused scores.

import { shrunk } from "../api/calls.js";
import { el, fill, styled, svg } from "../ui/dom.js";
import { clock, dotted } from "../ui/format.js";
import { picture } from "../ui/pictures.js";

const LANES = { visual: "Visual", subtitle: "Subtitle", fused: "Fused" };
const KEYFRAME_SIDE = 480;
const TICK_STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400];
const MOST_TICKS = 6;

/** From a reply of /keyframes. Without `curves` the frames are evenly spaced, and have no rank. */
export function timeline({ keyframes, curves, video }, player) {
  const x = (time_s) => (100 * time_s) / video.duration_s;
  const at = (element, time_s) => styled(element, { left: `${x(time_s)}%` });
  const frames = keyframes.map((frame) => keyframe(frame, Boolean(curves), player));
  const ties = keyframes.map((frame, n) => {
    const [from, to] = [(100 * (n + 0.5)) / keyframes.length, x(frame.time_s)];
    return svg("path", { d: `M${from} 0C${from} 60 ${to} 40 ${to} 100` });
  });
  const pins = keyframes.map(({ rank, time_s }) => {
    const number = curves && styled(el("b", {}, `${rank}`), { "z-index": keyframes.length - rank });
    return at(el("span.pin", { "aria-hidden": "true" }, number), time_s);
  });
  frames.forEach((frame, n) => linkHighlights(frame, [ties[n], pins[n]]));

  const lanes = curves ? Object.keys(LANES).map((name) => lane(name, curves, x)) : [el("div.lane.blank")];
  const track = el("div.track", {}, lanes, pins, player.slider("Timeline"));
  if (curves) addReadout(track, curves, video.duration_s);
  const step = TICK_STEPS_S.find((step) => video.duration_s / step <= MOST_TICKS);
  const ticks = Array.from({ length: Math.ceil((0.95 * video.duration_s) / step) }, (_, n) =>
    at(el("span", {}, clock(n * step)), n * step),
  );
  return el(
    "div.timeline",
    {},
    styled(el("ol.keyframes", { "aria-label": "Keyframes" }, frames), { "--count": frames.length }),
    stretched("ties", ties),
    track,
    el("div.ticks", { "aria-hidden": "true" }, ticks),
  );
}

function keyframe(frame, isRanked, player) {
  const scores = [frame.visual_score, frame.subtitle_score, frame.score].map((score) => score.toFixed(2));
  const title = isRanked && dotted(...Object.values(LANES).map((name, n) => `${name} ${scores[n]}`));
  const cover = picture(
    shrunk(frame.image_url, KEYFRAME_SIDE),
    isRanked && el(frame.rank === 1 ? "span.rank.best" : "span.rank", {}, `${frame.rank}`),
    el("span.badge.end", {}, clock(frame.time_s)),
  );
  const onclick = () => {
    player.seek(frame.time_s, frame.frame_index);
    player.element.scrollIntoView({ block: "nearest" });
  };
  const label = dotted(`Frame at ${clock(frame.time_s)}`, isRanked && `rank ${frame.rank}`);
  const words = frame.subtitle && el("p.words", { dir: "auto", title: frame.subtitle }, frame.subtitle);
  return el("li", {}, el("button", { type: "button", title, "aria-label": label, onclick }, cover), words);
}

function linkHighlights(source, targets) {
  const light = () =>
    targets.forEach((one) => one.classList.toggle("lit", source.matches(":hover, :focus-within")));
  for (const type of ["pointerenter", "pointerleave", "focusin", "focusout"])
    source.addEventListener(type, light);
}

/** Each lane fills its own height, since the three have different scales. */
function lane(name, curves, x) {
  const values = curves[name];
  const low = values.reduce((a, b) => Math.min(a, b), 0);
  const high = values.reduce((a, b) => Math.max(a, b), low);
  const y = (value) => (100 - (90 * (value - low)) / (high - low || 1)).toFixed(1);
  const points = values.map((value, n) => `${x(curves.time_s[n]).toFixed(3)},${y(value)}`);
  const line = `0,${y(values[0])} ${points.join(" ")} 100,${y(values.at(-1))}`;
  const chart = stretched("chart", [
    svg("polygon", { points: `0,100 ${line} 100,100` }),
    svg("polyline", { points: line }),
  ]);
  const label = el("span", {}, LANES[name], high === low && el("i", {}, " no evidence"));
  return el(`div.lane.${name}`, {}, chart, label);
}

const stretched = (kind, shapes) =>
  svg(`svg.${kind}`, { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" }, shapes);

/** The time and the three scores under the pointer. */
function addReadout(track, curves, duration_s) {
  const readout = track.appendChild(el("span.readout", { "aria-hidden": "true" }));
  track.addEventListener("pointermove", ({ clientX }) => {
    const { left, width } = track.getBoundingClientRect();
    const share = Math.min(Math.max((clientX - left) / width, 0), 1);
    const n = curves.time_s.findIndex((time_s) => time_s >= share * duration_s);
    const scores = Object.entries(LANES).map(([key, name]) => `${name} ${curves[key].at(n).toFixed(2)}`);
    styled(fill(readout, dotted(clock(share * duration_s), ...scores)), { "--at": `${100 * share}%` });
  });
}
