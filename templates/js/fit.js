// The series of the fit's figure, at the current step.

/** The rows that are drawn, or a grid of values of some columns over the axes. */
function pointsFor(model, grid) {
  if (!grid.length) return give(model.scopeOver(job.fit.rows), [[SLOT.rowNumber, job.fit.rows.map((row) => row + 1)]]);
  const [xs, ys] = job.fit.axes.map(({ low, high }) => spaced(low, high, job.layout.grid));
  const columns = grid.length > 1 ? [xs.flatMap((x) => ys.map(() => x)), xs.flatMap(() => ys)] : [xs];
  return model.scopeWith(grid.map((slot, index) => [slot, columns[index]]));
}

/** Each series with its coordinates. */
function seriesAt(model, point) {
  model.points ??= job.fit.series.map(({ grid }) => pointsFor(model, grid));
  return model.series.map(({ equations, ...slots }, index) => {
    const s = model.at(model.points[index], point, equations);
    const coordinates = Object.entries(slots).map(([name, slot]) => [name, [...s[slot]]]);
    return { ...job.fit.series[index], ...Object.fromEntries(coordinates) };
  });
}

const predictionsOf = (series) => series.flatMap(({ base, y }) => (base ? y : [])).filter((y) => Math.abs(y) < 1e150);

/** An axis stretched to take in the predictions, but never past where they started. */
function widened(axis, before, after) {
  const low = Math.min(axis.low, Math.max(Math.min(...before), Math.min(...after)));
  const high = Math.max(axis.high, Math.min(Math.max(...before), Math.max(...after)));
  const pad = Math.min(0.06 * (high - low), axis.low - low + high - axis.high);
  return { ...axis, low: low - pad, high: high + pad };
}

function drawSeries(plot, { look, style, shape, x, y, base, where }) {
  const points = x.map((value, index) => [value, y[index]]);
  if (base) return plot.lines(points.map((point, index) => [[point[0], base[index]], point]), `line ${style}`);
  const { grid, shapes } = job.layout;
  if (look === "region") {
    const depths = range(grid).map((column) => where.slice(column * grid, (column + 1) * grid).map((lead) => -lead));
    return plot.lines(outlines(range(grid).map((column) => x[column * grid]), y.slice(0, grid), depths, 0), `region ${style}`);
  }
  if (look !== "dots") return plot.line(points, style);
  const kept = points.filter((_, index) => !where || where[index] > 0);
  return plot.marks(kept, `dots ${style}`, shapes[shape % shapes.length]);
}

function drawFit(plot, run, step) {
  const [across, up] = job.fit.axes;
  run.firstPredictions ??= predictionsOf(seriesAt(run.model, run.path[0]));
  const series = seriesAt(run.model, run.path[step]);
  plot.setAxes(across, widened(up, run.firstPredictions, predictionsOf(series)));
  plot.front.innerHTML = series.map((each) => (each.shown ? drawSeries(plot, each) : "")).join("");
}
