// The API's calls as data, so that the one that is sent and the one that is copied cannot differ.

const post = (path) => (fields) => ({ method: "POST", path, fields });
const videoPath = (id) => `/videos/${encodeURIComponent(id)}`;

export const addVideo = post("/videos");
export const search = post("/search");
export const keyframes = post("/keyframes");
export const ask = post("/ask");

export const listVideos = (limit, offset = 0) => ({ path: `/videos?limit=${limit}&offset=${offset}` });
export const getVideo = (id) => ({ path: videoPath(id) });
export const changeVideo = (id, fields) => ({ method: "PATCH", path: videoPath(id), fields });
export const deleteVideo = (id) => ({ method: "DELETE", path: videoPath(id) });

export const framePath = (id, index, side) => `${videoPath(id)}/frames/${index}.jpg?max_side=${side}`;

/** A frame's link from a reply, which may be signed, for a smaller picture. */
export function shrunk(link, side) {
  const url = new URL(link, location.origin);
  url.searchParams.set("max_side", side);
  return url.href;
}
