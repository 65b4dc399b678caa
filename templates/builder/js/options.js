import { all, one, ticked } from "./elements.js";
import { OWN_TABLE } from "./source.js";
import { say } from "./words.js";

/** @import { Options } from "./exchange.d.ts" */

/**
 * What is filled in on a form.
 * @param {string} form  its selector
 * @param {string} [task]  to leave out the fields that are not for it
 */
export function filledIn(form, task = "") {
  /** @type {Options} */
  const options = {};
  for (const field of fieldsOf(form)) {
    const value = field instanceof HTMLInputElement && field.type === "checkbox" ? field.checked : field.value;
    const isFor = field.closest("[data-for]")?.getAttribute("data-for")?.includes(task);
    if (value && String(value).trim() && isFor) options[field.name] = value;
  }
  return options;
}

/** @param {string} form */
function fieldsOf(form) {
  return [...all(`${form} [name]`, HTMLInputElement), ...all(`${form} [name]`, HTMLSelectElement)];
}

/** The options of the settings table. Each family of sources keeps its own. */
export class Settings {
  /** @type {Map<string, Options>} */
  #remembered = new Map();
  /** @type {string | undefined} Until a source is chosen, what is typed is meant for that one. */
  #family;
  /** @type {{ target?: string, features?: string[] }} */
  #columns = {};

  /** @param {(isTyping: boolean) => void} changed */
  constructor(changed) {
    one("#options").addEventListener("input", ({ target }) => {
      this.#showColumns();
      changed(target instanceof HTMLInputElement && target.type === "text");
    });
    one("#columns").addEventListener("change", (event) => {
      const target = one("#target", HTMLSelectElement).value || undefined;
      const features = event.target === one("#target") ? this.#columns.features : ticked("#columns");
      const others = features?.filter((name) => name !== target);
      this.#columns = { target, features: others?.length ? others : undefined };
      changed(false);
    });
    one("#clear").addEventListener("click", () => {
      this.#fill({});
      changed(false);
    });
  }

  /**
   * @param {string} family
   * @param {string} usual  the family that the page opens with
   */
  turnTo(family, usual) {
    const typed = filledIn("#options");
    this.#remembered.set(this.#family ?? usual, typed);
    const isFirstOwnTable = this.#family === undefined && family === OWN_TABLE;
    this.#fill(isFirstOwnTable ? typed : (this.#remembered.get(family) ?? {}));
    this.#family = family;
  }

  /**
   * @param {string} task
   * @returns {Options}
   */
  given(task) {
    const typed = filledIn("#options", task);
    return typed.model ? typed : { ...typed, ...this.#columns };
  }

  /** @param {Options} options */
  #fill(options) {
    for (const field of fieldsOf("#options")) {
      if (field instanceof HTMLInputElement && field.type === "checkbox") field.checked = field.name in options;
      else field.value = String(options[field.name] ?? "");
      if (field.name in options) field.closest("details")?.setAttribute("open", "");
    }
    this.#columns = {};
    this.#showColumns();
  }

  /** A typed model names its own columns. */
  #showColumns() {
    one("#columns", HTMLFieldSetElement).disabled = "model" in filledIn("#options");
  }
}

/**
 * An empty field shows the value that was used.
 * @param {Record<string, string>} chosen
 */
export function showChosen(chosen) {
  for (const [name, value] of Object.entries(chosen)) {
    one(`#option-${name}`, HTMLInputElement).placeholder = value && say("options.chosen", { value });
  }
}
