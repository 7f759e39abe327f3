// Shows a video at a time: in the browser's player or, if that cannot play it, frame by frame.

import { framePath } from "../api/calls.js";
import { download } from "../api/http.js";
import { el, fill, iconButton } from "../ui/dom.js";
import { clock } from "../ui/format.js";
import { showBlob } from "../ui/pictures.js";
import { notice } from "../ui/states.js";

const STILL_SIDE = 1280;
// Times are rounded to milliseconds, so a frame's own can fall just before it.
const INTO_FRAME_S = 0.001;

/** Announces "time" whenever `time` changes. */
export class Player extends EventTarget {
  element = el("div.player");
  #video;
  #signal;
  #media;
  #still;
  #wantedFrame;
  #trouble = el("div");

  /** It plays at once from `start_s`, if that is given. */
  constructor(video, start_s, signal) {
    super();
    this.#video = video;
    this.#signal = signal;
    this.time = this.#within(start_s ?? 0);
    this.#media = el("video", {
      src: `${video.file_url}#t=${this.time + INTO_FRAME_S}`,
      controls: true,
      playsinline: true,
      autoplay: start_s !== null,
      "aria-label": video.name,
      ontimeupdate: () => this.#still || this.#moveTo(this.#media.currentTime),
      onerror: () => this.#useStills(),
      // With a codec that it lacks, a browser may play the sound alone.
      onloadedmetadata: () => this.#media.videoWidth || this.#useStills(),
    });
    fill(this.element, el("div.screen", {}, this.#media));
    signal.addEventListener("abort", () => this.#release());
  }

  /** With the `frame` that is shown then, the player stops on it. */
  seek(time, frame) {
    this.#moveTo(this.#within(time));
    if (this.#still) return this.#showStill(frame);
    if (frame !== undefined) this.#media.pause();
    this.#media.currentTime = this.time + INTO_FRAME_S;
  }

  /** A slider that follows the time and sets it. */
  slider(label) {
    const max = this.#video.duration_s;
    const input = el("input", { type: "range", max, step: "any", "aria-label": label });
    const follow = () => {
      input.value = this.time;
      input.ariaValueText = clock(this.time);
    };
    input.addEventListener("input", () => this.seek(input.valueAsNumber));
    this.addEventListener("time", follow);
    follow();
    return input;
  }

  #within = (time) => Math.min(Math.max(time, 0), this.#video.duration_s);

  #moveTo(time) {
    this.time = time;
    this.dispatchEvent(new Event("time"));
  }

  /** Or the browser goes on downloading it. */
  #release() {
    this.#media.removeAttribute("src");
    this.#media.load();
  }

  #useStills() {
    this.#still = el("img");
    this.#release();
    const time = el("output", {}, clock(this.time));
    this.addEventListener("time", () => fill(time, clock(this.time)));
    const back = iconButton("left", "One second back", () => this.seek(this.time - 1));
    const on = iconButton("right", "One second on", () => this.seek(this.time + 1));
    fill(
      this.element,
      el("div.screen", {}, this.#still),
      el("div.stepper", {}, back, on, this.slider("Time"), time),
      notice("This browser cannot play the file, so its frames are shown one at a time."),
      this.#trouble,
    );
    this.#showStill();
  }

  async #showStill(frame = Math.min(Math.round(this.time * this.#video.fps), this.#video.frame_count - 1)) {
    // Dragging a slider asks for frames faster than they come, so only the last one waits its turn.
    const isLoading = this.#wantedFrame !== undefined;
    this.#wantedFrame = frame;
    if (isLoading) return;
    try {
      showBlob(this.#still, await download(framePath(this.#video.id, frame, STILL_SIDE), this.#signal));
      this.#still.alt = `Frame ${frame}`;
      fill(this.#trouble);
    } catch (error) {
      fill(this.#trouble, el("p.bad", { role: "alert" }, error.message));
    }
    const wanted = this.#wantedFrame;
    this.#wantedFrame = undefined;
    if (wanted !== frame) this.#showStill(wanted);
  }
}
