/** @import { Job, ModelParts, Numbers, Part, Slot } from "./types.js" */
import { range } from "./lists.js";
import { Scope } from "./scope.js";

/** @param {number} count */
const ones = (count) => new Float64Array(count).fill(1);

/** One variant of the problem, over any of the table's rows. */
export class Model {
  #table;
  #constants;

  /**
   * @param {Job} job
   * @param {ModelParts} parts
   * @param {Record<string, number>} dials
   */
  constructor(job, parts, dials) {
    this.#constants = [...parts.constants];
    for (const { slot, name } of job.dials) this.#constants.push([slot, dials[name]]);
    this.job = job;
    this.parts = parts;
    this.#table = this.withColumns(job.table, job.rows + job.testRows).workOut(parts.scale);
    this.training = this.over(range(job.rows));
    this.test = this.over(range(job.testRows).map((row) => job.rows + row));
  }

  /**
   * @param {[Slot, Numbers][]} columns
   * @param {number} length
   */
  withColumns(columns, length) {
    const { slots, names } = this.job;
    const weights = ones(length);
    return new Scope(this.job)
      .give(this.#constants)
      .give([...columns, [slots.row, weights], [slots.one, weights], [slots.each, ones(names.length)]]);
  }

  /** @param {number[]} rows */
  over(rows) {
    return this.load(this.withColumns([], 0), rows);
  }

  /**
   * @param {Scope} scope
   * @param {number[]} rows
   */
  load(scope, rows) {
    for (const slot of [this.job.slots.row, ...this.parts.columns]) {
      const [column, taken] = [this.#table.array(slot), new Float64Array(rows.length)];
      rows.forEach((row, index) => (taken[index] = column[row]));
      scope.give([[slot, taken]]);
    }
    return scope;
  }

  /**
   * @param {Scope} scope
   * @param {Numbers} point
   * @param {Part[]} parts
   */
  at(scope, point, ...parts) {
    return scope.give([[this.job.slots.parameters, point]]).workOut(this.parts.unpack, ...parts);
  }

  /**
   * Over all training rows.
   * @param {Numbers} point
   */
  lossAt(point) {
    return this.at(this.training, point, this.parts.loss).number(this.job.slots.loss);
  }

  /**
   * It has no penalty.
   * @param {Numbers} point
   */
  testLossAt(point) {
    return this.at(this.test, point, this.parts.fit).number(this.job.slots.fit);
  }

  /** NaN where it is not known. */
  get lowestLoss() {
    return this.training.number(this.job.slots.lowest);
  }
}
