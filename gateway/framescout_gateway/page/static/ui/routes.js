// Addresses. They lie after the #, so a search or a moment can be bookmarked, and never reaches a log.

function link(name, params) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  return `#/${name}?${new URLSearchParams(given)}`;
}

export const libraryLink = (page) => link("library", { page });
export const searchLink = (params) => link("search", params);
export const videoLink = (id, params = {}) => link("video", { id, ...params });

export function currentRoute() {
  const [, name = "", query] = location.hash.match(/^#\/([^?]*)\??(.*)/) ?? [];
  return { name, params: Object.fromEntries(new URLSearchParams(query)) };
}

/** Shows the view afresh even if it is the one that is open. */
export function go(hash) {
  if (new URL(hash, location).href !== location.href) location.hash = hash;
  else dispatchEvent(new HashChangeEvent("hashchange", { oldURL: location.href }));
}
