// Deleting a video, once the user has confirmed it.

import * as calls from "../api/calls.js";
import { events, send } from "../api/http.js";
import { confirmed, toast } from "../ui/dialogs.js";

/** Resolves to whether it is gone. */
export async function deleteVideo(video) {
  const effect = video.source
    ? "It leaves the library. The file in its source folder stays as it is."
    : "The server's copy and its index are removed. This cannot be undone.";
  if (!(await confirmed(`Delete ${video.name}?`, effect, "Delete"))) return false;
  try {
    await send(calls.deleteVideo(video.id));
  } catch (error) {
    toast(error.message);
    return false;
  }
  toast(`Deleted ${video.name}.`);
  events.dispatchEvent(new Event("library"));
  return true;
}
