import { add, find } from "../dom.js";
import { typedNumber } from "../numerals.js";

/**
 * @typedef {object} Rules
 * @property {(value: number) => boolean} accepts
 * @property {string} complaint for what it does not accept
 * @property {(value: number, direction: number) => number} next for the keys Up and Down
 * @property {(value: number) => void} change
 */

/** A box for a number. What it cannot take stays in it, with a complaint beside it. */
export class NumberBox {
  #input;
  #complaint;
  #value = NaN;

  /**
   * @param {HTMLInputElement} input
   * @param {Rules} rules
   */
  constructor(input, { accepts, complaint, next, change }) {
    this.#input = input;
    this.#complaint = add(input.parentElement ?? input, "span", {
      id: `${input.id}-complaint`,
      className: "complaint",
      role: "alert",
    });
    find("#reset", HTMLElement).addEventListener("click", () => this.#write(this.#value));
    input.setAttribute("aria-describedby", this.#complaint.id);

    /** @param {number} value */
    const take = (value) => {
      this.#write(value);
      change(value);
    };
    const enter = () => {
      const value = typedNumber(input.value);
      if (accepts(value)) take(value);
      else this.#complain(complaint);
    };
    input.addEventListener("change", enter);
    input.addEventListener("keydown", (event) => {
      if (event.isComposing) return;
      if (event.key === "Enter") enter();
      if (event.key === "Escape") this.#write(this.#value);
      const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
      if (!direction) return;
      event.preventDefault();
      const typed = typedNumber(input.value);
      const value = next(accepts(typed) ? typed : this.#value, direction);
      if (accepts(value)) take(value);
    });
  }

  /**
   * What is being typed is left alone unless the number has changed by other means.
   * @param {number} value
   */
  show(value) {
    if (value !== this.#value) this.#write(value);
  }

  /** @param {number} value */
  #write(value) {
    this.#value = value;
    this.#input.value = String(value);
    this.#complain("");
  }

  /** @param {string} text */
  #complain(text) {
    this.#complaint.textContent = text;
    this.#input.ariaInvalid = String(Boolean(text));
  }
}
