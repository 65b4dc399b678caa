// The state as an address's fragment. Only what differs from the run is written.

/** @import { Job, State } from "./types.js" */
import { clamp } from "./lists.js";
import { typedNumber } from "./numerals.js";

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
  /** @type {(key: "optimizer" | "scale" | "total" | "sign" | "x" | "y", choices: string[]) => string} */
  const choice = (key, choices) => choices.find((each) => each === given.get(key)) ?? defaults[key];

  const [x, y] = [choice("x", names), choice("y", names)];
  return {
    rate: number("rate", defaults.rate, (rate) => rate > 0),
    optimizer: choice("optimizer", Object.keys(job.optimizers)),
    scale: choice("scale", Object.keys(job.models)),
    total: choice("total", Object.keys(job.models[defaults.scale])),
    sign: choice("sign", ["right", "wrong"]),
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
  const flat = ({ start, ...rest }) =>
    new Map([...Object.entries(rest), ...start.map((value, index) => /** @type {const} */ ([`start.${job.names[index]}`, value]))]);
  const usual = flat(job.defaults);
  const changed = [...flat(state)].filter(([key, value]) => value !== usual.get(key));
  return new URLSearchParams(changed.map(([key, value]) => [key, String(value)]));
}
