// The loss over two parameters (or the only one), with the path on it.

const GRID_WORK = 2e7;
const pairOf = (state) => [...new Set([state.x, state.y])].map((name) => job.names.indexOf(name));

function surfaceAxes({ centre, reach }, pair, start) {
  const pixels = [INNER_WIDTH, INNER_HEIGHT];
  // A start that was typed beyond the frame widens it.
  const wanted = pair.map((index) => {
    const distance = Math.abs(start[index] - centre[index]);
    return distance > reach[index] ? Math.min(1.25 * distance, 1e150) : reach[index];
  });
  const sized = (halves) => {
    const perPixel = halves.map((half, axis) => half / pixels[axis]);
    const alike = Math.max(...perPixel) < job.layout.likeSize * Math.min(...perPixel);
    return halves.map((half, axis) => (alike ? Math.max(...perPixel) * pixels[axis] : half));
  };
  const usual = sized(pair.map((index) => reach[index]));
  const fits = pair.every((index, axis) => Math.abs(start[index] - centre[index]) <= 1.02 * usual[axis]);
  return (fits ? usual : sized(wanted)).map((half, axis) => {
    const index = pair[axis];
    return { label: job.names[index], low: centre[index] - half, high: centre[index] + half };
  });
}

/** A function's values along an axis. A parabola's all follow from three of them. */
function sampled(valueAt, { low, high }, count, parabolic) {
  if (!parabolic) return spaced(low, high, count).map(valueAt);
  const [left, middle, right] = spaced(low, high, 3).map(valueAt);
  const blend = (t, a, b, c) => (t * (t - 1) * a) / 2 + (1 - t * t) * b + (t * (t + 1) * c) / 2;
  return spaced(-1, 1, count).map((t) =>
    left.length ? left.map((a, j) => blend(t, a, middle[j], right[j])) : blend(t, left, middle, right),
  );
}

function drawBackdrop(plot, { model }, pair, axes) {
  const affordable = Math.floor((GRID_WORK / (job.rows * model.cost)) ** (1 / pair.length));
  const count = model.quadratic ? 91 : clamp(affordable, 9, 61);
  const point = [...model.window.anchor];
  const over = (axis) =>
    sampled(
      (value) => {
        point[pair[axis]] = value;
        return axis + 1 < pair.length ? over(axis + 1) : model.lossAt(point);
      },
      axes[axis],
      count,
      model.quadratic,
    );
  const heights = over(0);
  const [xs, ys] = axes.map(({ low, high }) => spaced(low, high, count));
  const sorted = Float64Array.from(heights.flat().filter(Number.isFinite)).sort();
  if (pair.length === 1) {
    plot.setAxes(axes[0], { label: say("loss"), low: 0, high: Math.min(1.05 * sorted.at(-1), 1e150) || 1 });
    plot.backdrop.innerHTML = plot.line(xs.map((x, index) => [x, heights[index]]), "neutral");
    return;
  }
  plot.setAxes(...axes);
  const { rings } = job.layout;
  // In a bowl, the area within a ring grows as its radius squared.
  const levels = range(rings).map((ring) => sorted[Math.floor(sorted.length * ((ring + 1) / (rings + 1)) ** 2)]);
  plot.backdrop.innerHTML = [...new Set(levels)].map((level) => plot.lines(outlines(xs, ys, heights, level), "ring")).join("");
}

function drawSurface(plot, handle, run, state) {
  const pair = pairOf(state);
  const axes = plot.heldAxes?.slice(0, pair.length) ?? surfaceAxes(run.model.window, pair, state.start);
  const backdrop = JSON.stringify([axes, state.scale, state.total]);
  if (backdrop !== plot.backdropKey) drawBackdrop(plot, run, pair, axes);
  plot.backdropKey = backdrop;
  const place = (point) => (pair.length > 1 ? pair.map((index) => point[index]) : [point[0], run.model.lossAt(point)]);
  const drawn = job.drawn.steps;
  const travelled = [...drawn.filter((step) => step < state.step), state.step].map((step) => place(run.path[step]));
  plot.front.innerHTML =
    plot.line(drawn.map((step) => place(run.path[step])), "route ahead") +
    plot.marks(run.path.slice(0, job.layout.beads).map(place), "beads ahead") +
    plot.line(travelled, "route") +
    plot.marks(travelled.slice(0, job.layout.beads), "beads") +
    plot.marks(travelled.slice(-1), "now");
  const [x, y] = travelled[0];
  handle.style.left = `${(100 * (LEFT + clamp(plot.across(x), 0, INNER_WIDTH))) / WIDTH}%`;
  handle.style.top = `${(100 * (TOP + clamp(plot.down(y) || 0, 0, INNER_HEIGHT))) / HEIGHT}%`;
}
