// Light or dark: the system's choice until the user makes another.

import { byId } from "./dom.js";

const NAME = "framescout.theme";

export function watchTheme() {
  const { style } = document.documentElement;
  const apply = () => (style.colorScheme = localStorage.getItem(NAME) ?? "");
  byId("theme").addEventListener("click", () => {
    if (style.colorScheme && style.colorScheme !== systemTheme()) localStorage.removeItem(NAME);
    else localStorage.setItem(NAME, systemTheme() === "dark" ? "light" : "dark");
    apply();
  });
  apply();
}

const systemTheme = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
