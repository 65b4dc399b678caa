// Runs the functions that gdsheet printed from the recipe. It moves numbers in and out of their slots and
// adds up rows; every formula, of the model, the loss or the optimiser, comes from `lesson`.

const ALL_ROWS = range(lesson.rows);
const rowsOf = (step) => lesson.batches[step] ?? ALL_ROWS;

function slotsFor({ size, constants }) {
  const v = new Float64Array(size);
  for (const [slot, value] of constants) v[slot] = value;
  return v;
}

class Model {
  constructor(printed) {
    Object.assign(this, printed);
    this.v = slotsFor(printed);
    this.table = new Float64Array(lesson.rows * this.width);
    for (const row of ALL_ROWS) {
      this.raw.forEach((slot, column) => (this.v[slot] = lesson.table[column][row]));
      this.scale(this.v);
      this.table.set(this.v.subarray(0, this.width), row * this.width);
    }
  }

  moveTo(point) {
    for (let index = 0; index < point.length; index++) this.v[this.parameters[index]] = point[index];
  }

  /** Works one row out as far as its loss. */
  scoreRow(row) {
    const { v, table, width } = this;
    for (let slot = 0; slot < width; slot++) v[slot] = table[row * width + slot];
    this.score(v);
    return v;
  }

  predict(inputs) {
    inputs.forEach((value, column) => (this.v[this.raw[column]] = value));
    this.scale(this.v);
    this.score(this.v);
    return this.outputs();
  }

  outputs() {
    return this.predictions.map((slot) => this.v[slot]);
  }

  /** The rows' total loss. With `totals`, each parameter's terms are added into it too. */
  addUp(point, rows, totals) {
    const { terms, rowLoss } = this;
    let loss = 0;
    this.moveTo(point);
    for (const row of rows) {
      const v = this.scoreRow(row);
      loss += v[rowLoss];
      if (!totals) continue;
      this.slopes(v);
      for (let index = 0; index < terms.length; index++) totals[index] += v[terms[index]];
    }
    return loss;
  }
}

const MODELS = Object.fromEntries(Object.entries(lesson.scales).map(([name, printed]) => [name, new Model(printed)]));

const scratch = new Float64Array(3);

/** A total over the rows, as the loss or a gradient. */
function scaled(formula, total, count) {
  scratch[0] = total;
  scratch[1] = count;
  formula.apply(scratch);
  return scratch[2];
}

/** One update of one parameter, whose optimiser keeps its state in `v`. */
function update(optimizer, v, value, gradient, rate, step) {
  const { inputs } = optimizer;
  for (const [previous, current] of optimizer.carried) v[previous] = v[current];
  v[inputs[0]] = value;
  v[inputs[1]] = gradient;
  v[inputs[2]] = rate;
  v[inputs[3]] = step + 1;
  optimizer.apply(v);
  return v[optimizer.next];
}

/** Every step's parameters, loss and gradient, and the loss over all rows once an epoch. */
function descend(state) {
  const model = MODELS[state.scale];
  const optimizer = lesson.optimizers[state.optimizer];
  const total = lesson.totals[state.total];
  const sign = state.sign === "wrong" ? -1 : 1;
  const memories = state.start.map(() => slotsFor(optimizer));
  const lossAt = (point) => scaled(total.loss, model.addUp(point, ALL_ROWS), lesson.rows);
  const run = { model, optimizer, total, sign, lossAt, path: [], gradients: [], losses: [], curve: [] };
  let point = state.start;
  for (let step = 0; step <= lesson.steps; step++) {
    const rows = rowsOf(step);
    const totals = point.map(() => 0);
    const loss = scaled(total.loss, model.addUp(point, rows, totals), rows.length);
    const gradient = totals.map((sum) => sign * scaled(total.gradient, sum, rows.length));
    run.path.push(point);
    run.gradients.push(gradient);
    run.losses.push(loss);
    if (step % lesson.stepsPerEpoch === 0 || step === lesson.steps) {
      run.curve.push([step, rows === ALL_ROWS ? loss : lossAt(point)]);
    }
    point = point.map((value, index) => update(optimizer, memories[index], value, gradient[index], state.rate, step));
  }
  return run;
}

/** A number that gdsheet found for its own loss, converted if the reader switched between sum and mean. */
function forTotal(state) {
  const factor = (name) => scaled(lesson.totals[name].loss, 1, lesson.rows);
  return factor(state.total) / factor(lesson.defaults.total);
}

function stableRate(state) {
  const limit = MODELS[state.scale].limits[state.optimizer];
  return limit && limit / forTotal(state);
}
