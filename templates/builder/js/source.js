import { DropZone } from "./dropping.js";
import { all, one } from "./elements.js";

/** @import { Options } from "./exchange.d.ts" */

export const OWN_TABLE = "an own table";
const PASTED = "pasted.txt";

/**
 * @typedef {object} Chosen
 * @property {string} family  sources of one family share the options that were typed for them
 * @property {string | null} source  as on the command line
 * @property {Record<string, Blob>} contents
 * @property {Options} [options]
 * @property {boolean} [is_pasted]
 */

/** What a lesson is made from. Using a control chooses it, and the others keep what they hold. */
export class Source {
  /** @param {(isTyping: boolean) => void} changed */
  constructor(changed) {
    const choose = (/** @type {string} */ kind, isTyping = false) => {
      one(`#use-${kind}`, HTMLInputElement).checked = true;
      changed(isTyping);
    };
    this.zone = new DropZone("data", () => choose(this.zone.files.length ? "file" : "built-in"), together);
    one("#built-in").addEventListener("change", () => choose("built-in"));
    for (const field of all("#pasted, #function", HTMLElement)) {
      field.addEventListener("input", () => choose(field.id, true));
    }
    for (const radio of all("[name=kind]", HTMLInputElement)) {
      radio.addEventListener("change", () => changed(false));
    }
  }

  /** @returns {Chosen | undefined} nothing, while the chosen control is empty */
  get chosen() {
    const kind = one("[name=kind]:checked", HTMLInputElement).value;
    if (kind === "file") {
      const { files } = this.zone;
      const main = files.find(isLesson) ?? files[0];
      const contents = Object.fromEntries(files.map((file) => [file.name, file]));
      return main && { family: OWN_TABLE, source: main.name, contents };
    }
    const { value } = /** @type {HTMLInputElement} */ (one(`#${kind}`));
    if (!value.trim()) return undefined;
    if (kind === "built-in") return { family: value, source: value, contents: {} };
    if (kind === "function") return { family: "a function", source: null, contents: {}, options: { minimize: value } };
    // The mark spares the reader from guessing the encoding.
    const contents = { [PASTED]: new Blob(["\ufeff", value]) };
    return { family: OWN_TABLE, source: PASTED, contents, is_pasted: true };
  }
}

/** @param {File} file */
function isLesson(file) {
  return file.name.toLowerCase().endsWith(".toml");
}

/**
 * A lesson file and the table that it names may come together, or one after the other.
 * @param {File[]} held
 * @param {File[]} given
 */
async function together(held, given) {
  const files = [...given, ...held];
  const lesson = files.find(isLesson);
  const text = (await lesson?.text()) ?? "";
  const table = files.find((file) => !isLesson(file) && text.includes(file.name));
  const pair = [lesson, table].filter((file) => file !== undefined);
  return given.some((file) => pair.includes(file)) ? pair : [given[0]];
}
