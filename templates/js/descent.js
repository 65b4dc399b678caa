/** @import { Model } from "./model.js" */
/** @import { Given, Numbers, Slot, State } from "./types.js" */
import { range } from "./lists.js";
import { ofOptimizer } from "./state.js";

/** @typedef {{ marked: number[], at: (step: number) => number }} Trail kept for each mark, and known for any step */

/** A whole run. Step k is the state after k updates. */
export class Descent {
  /** @type {Numbers[]} */
  path = [];
  /** @type {Numbers[]} */
  gradients = [];
  /** With mini-batches, each is that of its step's batch. @type {number[]} */
  losses = [];
  /** What each step received from the one before. @type {Given[]} */
  #carried = [];
  #scope;

  /**
   * @param {Model} model
   * @param {State} state
   */
  constructor(model, state) {
    const { job } = model;
    this.model = model;
    this.optimizer = ofOptimizer(job.optimizers, state);
    this.wrongSign = state.sign === "wrong";
    this.#scope = model.over(this.rowsOf(0));
    const scope = this.#scope.give([[job.slots.start, state.start], [job.slots.rate, state.rate]]);
    scope.workOut(this.optimizer.opening);
    for (let step = 0; step <= job.steps; step++) {
      this.#carried.push(this.optimizer.carried.map((slot) => [slot, scope.value(slot)]));
      this.scopeAt(step);
      this.path.push(scope.array(job.slots.parameters));
      this.gradients.push(scope.array(job.slots.gradient));
      this.losses.push(scope.number(job.slots.loss));
      scope.workOut(this.optimizer.closing);
    }
    /** The steps at which the loss over all training rows is kept. */
    this.marks = job.marks ?? range(job.steps + 1);
    this.markedLosses = this.marks.map((step) => this.lossAt(step));
    /** @type {Map<Slot, Trail>} */
    this.trails = new Map([
      [job.slots.steps, { marked: this.marks, at: (step) => step }],
      [job.slots.losses, { marked: this.markedLosses, at: (step) => this.lossAt(step) }],
    ]);
    if (job.testRows) {
      const at = (/** @type {number} */ step) => model.testLossAt(this.path[step]);
      this.trails.set(job.slots.testLosses, { marked: this.marks.map(at), at });
    }
  }

  /** @param {number} step */
  rowsOf(step) {
    const { batches, rows } = this.model.job;
    return batches[step] ?? range(rows);
  }

  /**
   * Every quantity of one step, until another step is asked for.
   * @param {number} step
   */
  scopeAt(step) {
    const { job, parts } = this.model;
    if (job.marks) this.model.load(this.#scope, job.batches[step]);
    const sign = this.wrongSign ? job.wrongSign : [];
    return this.#scope.give(this.#carried[step]).workOut(parts.unpack, parts.slopes, sign, this.optimizer.update);
  }

  /**
   * Over all training rows.
   * @param {number} step
   */
  lossAt(step) {
    return this.model.job.marks ? this.model.lossAt(this.path[step]) : this.losses[step];
  }
}
