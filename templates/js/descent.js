// Runs the equations that gdsheet printed. It only hands them their rows and keeps their results: every
// formula, of the model, the loss, the optimiser or the verdict, comes from `job`.

const SLOT = job.slots;
const ones = (count) => new Float64Array(count).fill(1);

/** A scope, `s`, has a number or an array in each slot. */
function workOut(s, ...parts) {
  for (const part of parts) for (const number of part) job.equations[number](s);
  return s;
}

/** The array in a slot, for an equation to fill again. */
function reused(s, slot, length) {
  if (s[slot]?.length !== length) s[slot] = new Float64Array(length);
  return s[slot];
}

function give(s, pairs) {
  for (const [slot, value] of pairs) s[slot] = value;
  return s;
}

/** One variant of the problem. */
class Model {
  constructor(scale, parts) {
    Object.assign(this, scale, parts);
    const table = job.table.map(([slot, values]) => [slot, Float64Array.from(values)]);
    this.everyRow = workOut(this.scopeWith(table), this.scale);
  }

  scopeWith(columns) {
    const weights = ones(columns[0][1].length);
    const axes = [[SLOT.row, weights], [SLOT.one, weights], [SLOT.each, ones(job.names.length)]];
    return give([], [...this.constants, ...columns, ...axes]);
  }

  /** Puts these rows of the table, or all of them, into a scope. */
  load(s, rows) {
    for (const slot of [SLOT.row, ...this.columns]) {
      const column = this.everyRow[slot];
      if (!rows) s[slot] = column;
      else rows.forEach((row, index) => (reused(s, slot, rows.length)[index] = column[row]));
    }
    return s;
  }

  scopeOver(rows) {
    return this.load(give([], [...this.constants, [SLOT.each, ones(job.names.length)]]), rows);
  }

  at(s, point, ...parts) {
    s[SLOT.parameters] = point;
    return workOut(s, this.unpack, ...parts);
  }

  lossAt(point) {
    return this.at(this.everyRow, point, this.loss)[SLOT.loss];
  }
}

const models = new Map();

function modelFor({ scale, total }) {
  const parts = job.scales[scale].totals[total];
  if (!models.has(parts)) models.set(parts, new Model(job.scales[scale], parts));
  return models.get(parts);
}

/** Works out a step in the run's scope, from what the step before handed on. */
function takeStep({ model, optimizer, wrongSign, scope }, step) {
  if (job.batches.length) model.load(scope, job.batches[step]);
  return workOut(scope, model.unpack, model.slopes, wrongSign ? job.wrongSign : [], optimizer.update);
}

/** Every quantity of one step of a finished run. */
function scopeAt(run, step) {
  give(run.scope, run.carried[step]);
  return takeStep(run, step);
}

/** Every step's parameters, loss and gradient, and the loss over all rows at each mark. */
function descend(state) {
  const model = modelFor(state);
  const optimizer = job.optimizers[state.optimizer];
  const scope = model.scopeOver(job.batches[0]);
  const run = { model, optimizer, scope, wrongSign: state.sign === "wrong", carried: [], path: [], gradients: [], losses: [] };
  give(scope, [...optimizer.constants, [SLOT.start, state.start], [SLOT.rate, state.rate]]);
  workOut(scope, optimizer.opening);
  for (let step = 0; step <= job.steps; step++) {
    run.carried.push(optimizer.carried.map((slot) => [slot, scope[slot]]));
    takeStep(run, step);
    run.path.push(scope[SLOT.parameters]);
    run.gradients.push(scope[SLOT.gradient]);
    run.losses.push(scope[SLOT.loss]);
    workOut(scope, optimizer.closing);
  }
  const steps = { [SLOT.steps]: range(job.steps + 1), [SLOT.losses]: run.losses };
  const marks = job.marks && { [SLOT.steps]: job.marks, [SLOT.losses]: job.marks.map((step) => model.lossAt(run.path[step])) };
  run.trails = { steps, marks: marks ?? steps };
  return run;
}
