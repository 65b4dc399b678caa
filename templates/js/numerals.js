// Numbers as the page writes and reads them.

import { DIGITS, LARGEST, SMALLEST } from "./geometry.js";

/** @param {number} exponent */
export const powerOfTen = (exponent) =>
  `10${String(exponent).replace("-", "⁻").replace(/\d/g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[+digit])}`;

/** @param {number} value */
export function numeral(value, digits = DIGITS) {
  if (!Number.isFinite(value)) return value < 0 ? "−∞" : "∞";
  const size = Math.abs(value);
  if (size === 0 || (size >= SMALLEST && size < LARGEST)) {
    return String(size >= 10 ** digits ? Math.round(value) : +value.toPrecision(digits)).replace("-", "−");
  }
  const [mantissa, exponent] = value.toExponential(digits - 1).split("e");
  return `${+mantissa}×${powerOfTen(+exponent)}`.replace("-", "−");
}

/**
 * Without the noise that arithmetic leaves in the last digits.
 * @param {number} value
 */
export const tidied = (value) => +value.toPrecision(12);

/**
 * NaN for what is no number. A Japanese keyboard's wide digits are digits too.
 * @param {string} text
 */
export function typedNumber(text) {
  const plain = text.normalize("NFKC").replace("−", "-").trim();
  return plain && Number.isFinite(+plain) ? +plain : NaN;
}
