// Runs the equations that gdsheet printed. Every formula, of the model, the loss, the optimiser or the
// verdict, comes from the job.

/** @import { Given, Job, Numbers, Part, Slot, Value } from "./types.js" */

/** A number or an array in each slot. */
export class Scope {
  /** @type {Value[]} */
  #slots = [];
  #equations;

  /** @param {Job} job */
  constructor(job) {
    this.#equations = job.equations;
  }

  /** @param {Given} values */
  give(values) {
    for (const [slot, value] of values) this.#slots[slot] = value;
    return this;
  }

  /** @param {Part[]} parts */
  workOut(...parts) {
    for (const part of parts) for (const equation of part) this.#equations[equation](this.#slots);
    return this;
  }

  /** @param {Slot} slot */
  value(slot) {
    return this.#slots[slot];
  }

  /**
   * An array's item, or a lone number, which is the same for every item.
   * @param {Slot} slot
   */
  number(slot, index = 0) {
    const value = this.#slots[slot];
    return Number(typeof value === "object" ? value[index] : value);
  }

  /** @param {Slot} slot */
  array(slot) {
    return /** @type {Numbers} */ (this.#slots[slot]);
  }
}

/**
 * The array in a slot, for a printed equation to fill again.
 * @param {Value[]} slots
 * @param {Slot} slot
 * @param {number} length
 */
export function reused(slots, slot, length) {
  const held = slots[slot];
  return held instanceof Float64Array && held.length === length ? held : (slots[slot] = new Float64Array(length));
}
