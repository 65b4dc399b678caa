import { all, one } from "./elements.js";

/** @type {Record<string, Record<string, string>>} */
const catalogues = JSON.parse(one("#words").textContent);

export function language() {
  return document.documentElement.lang;
}

/**
 * @param {string} key  under `builder` in the catalogues
 * @param {Record<string, string | number>} [values]
 */
export function say(key, values = {}) {
  return catalogues[language()][`builder.${key}`].replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
}

/** The language that the address names, as in #ja, or else the browser's. */
export function preferredLanguage() {
  const wishes = [location.hash.slice(1), ...navigator.languages.map((tag) => tag.split("-")[0])];
  return wishes.find((code) => Object.hasOwn(catalogues, code)) ?? language();
}

/** @param {string} code */
export function speak(code) {
  document.documentElement.lang = one("#language", HTMLSelectElement).value = code;
  for (const element of all("[data-say], [data-label], [data-placeholder]", HTMLElement)) {
    const { say: text, label, placeholder } = element.dataset;
    if (text) element.textContent = catalogues[code][text];
    if (label) element.ariaLabel = catalogues[code][label];
    if (placeholder) element.setAttribute("placeholder", catalogues[code][placeholder]);
  }
}
