// Wires the bar at the top, and shows the view that the address names.

import { watchDrops } from "./adding/dropping.js";
import { addFiles, chooseFiles } from "./adding/uploads.js";
import { byId } from "./ui/dom.js";
import { watchKey } from "./ui/key-dialog.js";
import { currentRoute, go, searchLink } from "./ui/routes.js";
import { watchTheme } from "./ui/theme.js";
import { libraryView } from "./views/library.js";
import { forgetResults, searchByImage, searchView } from "./views/search.js";
import { videoView } from "./views/video.js";

const VIEWS = { search: searchView, video: videoView };
const scrolledTo = new Map();
let leaving = new AbortController();

/** A view gets its parameters, and a signal that ends its calls and timers when it is left. */
function show() {
  leaving.abort();
  leaving = new AbortController();
  const { name, params } = currentRoute();
  if (name !== "video") byId("query").value = params.q ?? "";
  const view = Object.hasOwn(VIEWS, name) ? VIEWS[name] : libraryView;
  byId("view").replaceChildren(view(params, leaving.signal));
  if (document.activeElement === document.body) byId("view").focus({ preventScroll: true });
  scrollTo(0, scrolledTo.get(location.hash) ?? 0);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", ({ oldURL }) => {
  scrolledTo.set(new URL(oldURL).hash, scrollY);
  show();
});

byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  const q = byId("query").value.trim();
  forgetResults();
  go(q ? searchLink({ q }) : "#/");
  byId("view").focus({ preventScroll: true }); // Tab then leads to the results, and a phone's keyboard closes
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input:not([type=range]), textarea, dialog")) return;
  event.preventDefault();
  byId("query").focus();
  byId("query").select();
});

for (const [id, take] of [
  ["video-files", addFiles],
  ["image-file", ([file]) => searchByImage(file)],
]) {
  byId(id).addEventListener("change", ({ target }) => {
    if (target.files.length) take([...target.files]);
    target.value = ""; // or choosing the same file again would go unnoticed
  });
}
byId("add").addEventListener("click", chooseFiles);
byId("by-image").addEventListener("click", () => byId("image-file").click());

watchDrops({ onFiles: addFiles, onPicture: searchByImage });
watchTheme();
watchKey(() => {
  forgetResults();
  show();
});
show();
