// The API key. It lasts as long as the tab, unless the user asks that it be remembered.

const NAME = "framescout.key";

export const apiKey = () => sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME) ?? "";

export const isRemembered = () => localStorage.getItem(NAME) !== null;

export function saveKey(key, remember) {
  sessionStorage.removeItem(NAME);
  localStorage.removeItem(NAME);
  if (key) (remember ? localStorage : sessionStorage).setItem(NAME, key);
}
