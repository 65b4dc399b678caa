// The state as an address's fragment. Only what differs from the run is written.

/** @import { ByOptimizer, Choice, Dial, Job, State } from "./types.js" */
import { clamp } from "./lists.js";
import { typedNumber } from "./numerals.js";

/**
 * @template T
 * @param {ByOptimizer<T>} choices
 * @param {State} state
 */
export const ofOptimizer = (choices, state) => choices[state.schedule][state.optimizer];

/** @type {(dial: Dial, value: number) => boolean} */
export const allows = ({ hasZero, high }, value) => (hasZero ? value >= 0 : value > 0) && value < high;

/**
 * Whatever makes no sense is left at its default.
 * @param {Job} job
 * @param {string} fragment
 * @returns {State}
 */
export function stateFrom(job, fragment) {
  const { defaults, names } = job;
  const given = new URLSearchParams(fragment.replace(/^#/, ""));

  /** @type {(key: string, otherwise: number, accepts?: (value: number) => boolean) => number} */
  const number = (key, otherwise, accepts = Number.isFinite) => {
    const value = typedNumber(given.get(key) ?? "");
    return accepts(value) ? value : otherwise;
  };
  /** @param {Choice | "x" | "y"} key */
  const choice = (key) => {
    const choices = key === "x" || key === "y" ? names : job.choices[key];
    return choices.find((each) => each === given.get(key) || +each === number(key, NaN)) ?? defaults[key];
  };
  const dials = job.dials.map((dial) => [dial.name, number(dial.name, defaults.dials[dial.name], (value) => allows(dial, value))]);

  const [x, y] = [choice("x"), choice("y")];
  return {
    rate: number("rate", defaults.rate, (rate) => rate > 0),
    optimizer: choice("optimizer"),
    scale: choice("scale"),
    total: choice("total"),
    l2_penalty: choice("l2_penalty"),
    schedule: choice("schedule"),
    sign: choice("sign"),
    dials: Object.fromEntries(dials),
    x,
    y: x === y ? (names.find((name) => name !== x) ?? x) : y,
    step: clamp(Math.round(number("step", 0)), 0, job.steps),
    row: number("row", 0, (row) => Number.isInteger(row) && row > 0 && row <= job.rows),
    start: names.map((name, index) => number(`start.${name}`, defaults.start[index])),
  };
}

/**
 * @param {Job} job
 * @param {State} state
 */
export function changesIn(job, state) {
  /** @param {State} each */
  const flat = ({ start, dials, ...rest }) =>
    new Map([...Object.entries({ ...rest, ...dials }), ...start.map((value, index) => /** @type {const} */ ([`start.${job.names[index]}`, value]))]);
  const usual = flat(job.defaults);
  const changed = [...flat(state)].filter(([key, value]) => value !== usual.get(key));
  return new URLSearchParams(changed.map(([key, value]) => [key, String(value)]));
}
