// What appears over a view for a moment: a toast, a question before deleting, a command to copy.

import { curlCommand } from "../api/curl.js";
import { byId, el, icon } from "./dom.js";

const TOAST_MS = 6000;
let toastTimer;

export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_MS);
}

export async function confirmed(title, text, verb) {
  const buttons = [el("button", {}, "Cancel"), el("button.danger", { value: "yes" }, verb)];
  return (await modal(title, el("p.muted", {}, text), buttons)) === "yes";
}

export const curlButton = (call) =>
  el("button.quiet.small", { type: "button", onclick: () => showCurl(call) }, icon("code"), "Copy as curl");

async function showCurl(call) {
  const command = el("pre", { tabindex: 0 }, curlCommand(call));
  const outcome = el("p.muted", { role: "status" });
  modal("The same call as curl", el("div.stack", {}, command, outcome), el("button.primary", {}, "Done"));
  try {
    await navigator.clipboard.writeText(command.textContent);
    outcome.textContent = "Copied to the clipboard.";
  } catch {
    // A page that is served over plain HTTP from another machine has no clipboard.
    getSelection().selectAllChildren(command);
    outcome.textContent = "The command is selected: copy it from here.";
  }
}

/** Resolves to the value of the button that closed it. */
function modal(title, content, buttons) {
  const form = el("form", { method: "dialog" }, el("h2", {}, title), content, el("footer", {}, buttons));
  const dialog = document.body.appendChild(el("dialog", { "aria-label": title }, form));
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue);
    }),
  );
}
