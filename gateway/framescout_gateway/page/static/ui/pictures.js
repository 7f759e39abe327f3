// Frames as pictures. One that is missing or fails to load leaves a plain placeholder.

import { download } from "../api/http.js";
import { el, icon } from "./dom.js";

const nearing = new IntersectionObserver(
  (entries) => entries.forEach(({ isIntersecting, target }) => isIntersecting && loadPoster(target)),
  { rootMargin: "400px" },
);

/** From a link in a reply, which needs no key. `link` is null for a video that has vectors alone. */
export function picture(link, ...overlays) {
  return el("div.picture", {}, icon("film"), link && image({ loading: "lazy", src: link }), ...overlays);
}

/** From a frame's path, which needs the key, fetched once it is nearly on the screen. */
export function poster(path, ...overlays) {
  const frame = picture(null, ...overlays);
  if (path) {
    frame.dataset.path = path;
    nearing.observe(frame);
  }
  return frame;
}

export function showBlob(img, blob) {
  URL.revokeObjectURL(img.src);
  img.src = URL.createObjectURL(blob);
  img.addEventListener("load", () => URL.revokeObjectURL(img.src), { once: true });
  return img;
}

const image = (attributes) => el("img", { alt: "", onerror: ({ target }) => target.remove(), ...attributes });

async function loadPoster(frame) {
  nearing.unobserve(frame);
  const blob = await download(frame.dataset.path).catch(() => null);
  if (blob) frame.firstChild.after(showBlob(image(), blob));
}
