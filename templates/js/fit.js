// The model's predictions beside the data, at the current step.

const asClasses = (outputs) => (outputs.length === 1 ? [1 - outputs[0], outputs[0]] : outputs);

/** An axis stretched to take in the predictions, but never past where they started. */
function widened(axis, model, start, now) {
  const [before, after] = [start, now].map((point) => {
    model.moveTo(point);
    const predicted = lesson.fit.rows.flatMap((row) => (model.scoreRow(row), model.outputs()));
    return predicted.filter((value) => Math.abs(value) < 1e150);
  });
  const low = Math.min(axis.low, Math.max(Math.min(...before), Math.min(...after)));
  const high = Math.max(axis.high, Math.min(Math.max(...before), Math.max(...after)));
  const pad = Math.min(0.06 * (high - low), axis.low - low + high - axis.high);
  return { ...axis, low: low - pad, high: high + pad };
}

function drawFit(plot, { model, path }, step) {
  const { view, axes, rows, groups, styles } = lesson.fit;
  const inputCount = model.raw.length - model.predictions.length;
  const cell = (column, row) => lesson.table[column][row];
  const along = ({ low, high }, count) => spaced(low, high, count);
  const predicts = view === "curve" || view === "versus";
  plot.setAxes(axes[0], predicts ? widened(axes[1], model, path[0], path[step]) : axes[1]);
  model.moveTo(path[step]);
  const dots = styles.map(() => []);
  const sticks = [];
  rows.forEach((row, index) => {
    model.scoreRow(row);
    const predicted = model.outputs();
    const group = groups[index];
    if (view === "versus") {
      predicted.forEach((value, output) => {
        const actual = cell(inputCount + output, row);
        dots[output].push([actual, value]);
        sticks.push([[actual, actual], [actual, value]]);
      });
    } else if (view === "chances") {
      dots[group].push([index + 1, asClasses(predicted)[group]]);
    } else {
      dots[group].push([cell(0, row), cell(1, row)]);
      if (view === "curve") sticks.push([dots[group].at(-1), [cell(0, row), predicted[0]]]);
    }
  });
  const parts = [sticks.length <= lesson.layout.sticks ? plot.lines(sticks, "line stick") : ""];
  if (view === "curve") parts.push(plot.line(along(axes[0], 121).map((x) => [x, model.predict([x])[0]]), "model"));
  if (view === "versus") parts.push(plot.line(along(axes[0], 2).map((x) => [x, x]), "guide"));
  if (view === "boundary") parts.push(...classRegions(plot, model, along(axes[0], 41), along(axes[1], 41)));
  const { shapes } = lesson.layout;
  parts.push(...dots.map((points, group) => plot.marks(points, `dots ${styles[group]}`, shapes[group % shapes.length])));
  plot.front.innerHTML = parts.join("");
}

function classRegions(plot, model, xs, ys) {
  // Logarithms keep the border straight where the probabilities saturate.
  const logs = xs.map((x) => ys.map((y) => asClasses(model.predict([x, y])).map((p) => Math.log(Math.max(p, 1e-300)))));
  return lesson.fit.styles.map((style, group) => {
    const behind = (all) => Math.max(...all.filter((_, other) => other !== group)) - all[group];
    return plot.lines(outlines(xs, ys, logs.map((column) => column.map(behind)), 0), `region ${style}`);
  });
}
