/** @import { ByScale, ByVariant, Job, State, Stretch } from "./types.js" */
import { Descent } from "./descent.js";
import { range, remembered } from "./lists.js";
import { Model } from "./model.js";
import { changesIn } from "./state.js";

// These keys choose what is shown of a run, and leave the run as it is.
const ONLY_SHOWN = ["step", "row", "x", "y", "threshold"];

/** The state, what follows from it, and who is told when it changes. */
export class Store {
  /** @type {(() => void)[]} */
  #listeners = [];
  /** The parameter under the pointer. @type {number | null} */
  pointed = null;

  /**
   * @param {Job} job
   * @param {State} state
   */
  constructor(job, state) {
    this.job = job;
    this.state = state;
  }

  /** @param {() => void} listener */
  subscribe(listener) {
    this.#listeners.push(listener);
  }

  /** @param {Partial<State>} changes */
  change(changes = {}) {
    this.state = { ...this.state, ...changes };
    for (const listener of this.#listeners) listener();
  }

  /** @param {number | null} parameter */
  point(parameter) {
    if (parameter === this.pointed) return;
    this.pointed = parameter;
    this.change();
  }

  #model = remembered(
    () => [this.variantOf(this.job.models), JSON.stringify(this.state.dials)],
    () => new Model(this.job, this.variantOf(this.job.models), this.state.dials),
  );

  get model() {
    return this.#model();
  }

  #course = () => [this.model, this.state.sign, this.state.schedule, String(this.state.start)];
  #run = remembered(
    () => [...this.#course(), this.state.optimizer, this.state.rate],
    () => new Descent(this.model, this.state),
  );
  #race = remembered(this.#course, () =>
    this.job.contenders.map((contender) => {
      const { optimizer, rate } = contender;
      return { ...contender, run: new Descent(this.model, { ...this.state, optimizer, rate }) };
    }),
  );

  get run() {
    return this.#run();
  }

  /** Each contender's run, from the same start and on the same problem. */
  get race() {
    return this.#race();
  }

  /** At the current step. */
  get parameters() {
    return this.run.path[this.state.step];
  }

  /** The places of the parameters on the map's axes. */
  get pair() {
    return [...new Set([this.state.x, this.state.y])].map((name) => this.job.names.indexOf(name));
  }

  /** The places of the parameters whose arithmetic is shown. */
  get followed() {
    return this.job.followsAll ? range(this.job.names.length) : this.pair;
  }

  /** The row to work through, from 0, and its place among the step's rows: −1 if it is not one of them. */
  get chosen() {
    const rows = this.run.rowsOf(this.state.step);
    const row = this.state.row ? this.state.row - 1 : (rows.find((each) => each === this.job.tellingRow) ?? rows[0]);
    return { row, place: rows.indexOf(row) };
  }

  /** Every quantity of the chosen row at the current step. */
  chosenScope() {
    const { model } = this;
    return model.at(model.over([this.chosen.row]), this.parameters, model.parts.slopes);
  }

  /** Whether the run is the workbook's, so that its cells hold the numbers that are shown. */
  #isOwnRun = remembered(
    () => [this.run],
    () => [...changesIn(this.job, this.state).keys()].every((key) => ONLY_SHOWN.includes(key)),
  );

  /**
   * A quantity's address at the current step, or nothing.
   * @param {Stretch[]} stretches
   * @param {number} place among the step's rows
   */
  cell(stretches = [], place = 0) {
    const { step } = this.state;
    const stretch = this.#isOwnRun() && stretches.find(([start, stop]) => start <= step && step < stop);
    if (!stretch) return "";
    const [start, , column, top, stride, rows] = stretch;
    return place >= 0 && place < rows ? column + (top + stride * (step - start) + place) : "";
  }

  /**
   * @template T
   * @param {ByScale<T>} choices
   */
  scaleOf(choices) {
    return choices[this.state.scale];
  }

  /**
   * @template T
   * @param {ByVariant<T>} choices
   */
  variantOf(choices) {
    return this.scaleOf(choices)[this.state.l2_penalty || this.state.total];
  }

  /**
   * @param {string} key
   * @param {Record<string, string | number>} values
   */
  say(key, values = {}) {
    return this.job.words[key].replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
  }
}
