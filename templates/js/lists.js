/** @import { Numbers } from "./types.js" */

/** @param {number} count */
export const range = (count) => Array.from({ length: count }, (_, index) => index);

/** @type {(low: number, high: number, count: number) => number[]} */
export const spaced = (low, high, count) => range(count).map((index) => low + ((high - low) * index) / (count - 1));

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {Numbers} values */
export const sum = (values) => [...values].reduce((total, value) => total + value, 0);

/**
 * The least and the greatest of those that are finite.
 * @param {number[]} values
 * @returns {[number, number]}
 */
export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values.filter(Number.isFinite)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return [low, high];
}

/**
 * A function that works its answer out again only when its key changes.
 * @template T
 * @param {() => unknown[]} keyOf
 * @param {() => T} workOut
 * @returns {() => T}
 */
export function remembered(keyOf, workOut) {
  /** @type {{ key: unknown[], answer: T } | undefined} */
  let last;
  return () => {
    const key = keyOf();
    if (!last || key.some((part, index) => part !== last?.key[index])) last = { key, answer: workOut() };
    return last.answer;
  };
}
