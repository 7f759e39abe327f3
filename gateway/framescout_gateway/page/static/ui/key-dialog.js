// Asks for the API key, when the user wants to set it or the server refuses a call.

import { events } from "../api/http.js";
import { apiKey, isRemembered, saveKey } from "../api/key.js";
import { byId } from "./dom.js";

export function watchKey(onSaved) {
  byId("open-key").addEventListener("click", () => open("Needed if the server was started with a key."));
  events.addEventListener("unauthorized", () =>
    open(
      apiKey() ? "The server refused this key. Check it and try again." : "This server needs its API key.",
    ),
  );
  byId("key-cancel").addEventListener("click", () => byId("key-dialog").close());
  byId("key-form").addEventListener("submit", () => {
    saveKey(byId("key").value.trim(), byId("key-remember").checked);
    onSaved();
  });
}

function open(reason) {
  if (byId("key-dialog").open) return;
  byId("key-reason").textContent = reason;
  byId("key").value = apiKey();
  byId("key-remember").checked = isRemembered();
  byId("key-dialog").showModal();
  byId("key").select();
}
