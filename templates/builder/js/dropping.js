import { one } from "./elements.js";
import { say } from "./words.js";

const NAMED = 6; // files, before the rest are only counted

/** A place to drop or choose files. It keeps copies, so the originals may change or leave. */
export class DropZone {
  /** @type {File[]} */
  files = [];

  /**
   * @param {string} name
   * @param {() => void} changed
   * @param {(held: File[], given: File[]) => File[] | Promise<File[]>} [merge]  by default, they replace
   */
  constructor(name, changed, merge = (_, given) => given) {
    this.name = name;
    this.changed = changed;
    this.merge = merge;
    this.element = one(`[data-drop="${name}"]`);
    const input = one("input", HTMLInputElement, this.element);
    input.addEventListener("change", async () => {
      await this.take([...(input.files ?? [])]);
      input.value = ""; // or choosing the same file again, once it is corrected, would do nothing
    });
    one("button", HTMLElement, this.element).addEventListener("click", () => {
      this.#hold([]);
      input.focus();
    });
    for (const type of ["dragover", "dragleave", "drop"]) {
      this.element.addEventListener(type, () => this.element.classList.toggle("over", type === "dragover"));
    }
  }

  /** @param {File[]} given */
  async take(given) {
    const problem = one(".problem", HTMLElement, this.element);
    const copies = [];
    for (const file of given) {
      try {
        copies.push(new File([await file.arrayBuffer()], file.name));
      } catch {
        problem.textContent = say("error.unreadable", { file: file.name });
        problem.hidden = false;
        return;
      }
    }
    problem.hidden = true;
    if (copies.length) this.#hold(await this.merge(this.files, copies));
  }

  /** Each file by a path of its own, since a whole class may hand in class.xlsx. */
  get contents() {
    return Object.fromEntries(this.files.map((file, place) => [`.${this.name}/${place}/${file.name}`, file]));
  }

  /** @param {File[]} files */
  #hold(files) {
    this.files = files;
    const names = files.slice(0, NAMED).map((file) => file.name);
    const more = files.length > NAMED ? [`… (${files.length})`] : [];
    one("output", HTMLElement, this.element).textContent = [...names, ...more].join(", ");
    one(".chosen", HTMLElement, this.element).hidden = !files.length;
    this.changed();
  }
}

/**
 * A file that is dropped beside its zone must not take the page's place.
 * @param {DropZone[]} zones
 * @param {() => DropZone | undefined} usual  the zone that takes such a file
 */
export function acceptDrops(zones, usual) {
  const hasFiles = (/** @type {DragEvent} */ event) => event.dataTransfer?.types.includes("Files");
  addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    const zone = zones.find((each) => event.composedPath().includes(each.element)) ?? usual();
    zone?.take([...(event.dataTransfer?.files ?? [])]);
  });
}
