// Equations with the current step's numbers put in.

/** @import { Store } from "./store.js" */
/** @import { Slot } from "./types.js" */
import { escaped, show } from "./dom.js";
import { numeral } from "./numerals.js";

const DIGITS = 4;

/** @param {number} value */
export const result = (value) => `<b>${numeral(value, DIGITS)}</b>`;

/**
 * The formula in numbers, and what it comes to.
 * @param {Store} store
 * @param {string} blanks
 * @param {(slot: Slot) => number} valueOf
 * @param {number} value
 */
export function worked({ job }, blanks, valueOf, value) {
  if (/^(\{\d+\})?$/.test(blanks)) return result(value);
  const breakable = escaped(blanks).replace(/[×/]/g, "<wbr>$&");
  const filled = breakable.replace(/([([]?)\{(\d+)\}([⁰¹²³⁴-⁹^]?)/g, (_, bracket, slot, power, at) => {
    const text = numeral(valueOf(+slot), DIGITS);
    const bare = !/[−×]/.test(text) || (!power && (at === 0 || bracket));
    const place = job.parameterSlots.indexOf(+slot);
    const number = place < 0 ? text : `<span data-parameter="${place}">${text}</span>`;
    return bracket + (bare ? number : `(${number})`) + power;
  });
  return `<span class="sum">${filled}</span> <span class="unbroken">= ${result(value)}</span>`;
}

/**
 * @typedef {object} Shown
 * @property {string} head MathML, which seldom changes
 * @property {string} numbers
 * @property {string} cell
 * @property {number} [parameter] the one that it is about
 */

/** @param {{ label: string, formula?: string }} line */
export const headOf = ({ label, formula }, sign = "=") => `${label} ${formula ? `= ${formula} ` : ""}${sign}`;

/**
 * @param {Element} container
 * @param {Shown[]} lines
 */
export function showLines(container, lines) {
  const frames = lines.map(({ head, parameter }) => {
    const about = parameter === undefined ? "" : ` data-parameter="${parameter}"`;
    return `<p${about}>${head} <span class="numbers"><span></span> <span class="cell"></span></span></p>`;
  });
  show(container, frames.join(""));
  const [numbers, cells] = [".numbers > :first-child", ".cell"].map((part) => container.querySelectorAll(part));
  lines.forEach((line, index) => {
    show(numbers[index], line.numbers);
    show(cells[index], escaped(line.cell));
  });
}
