// The loss, step by step. What is still to come is drawn faintly.

function drawCurve(plot, run, step) {
  const losses = run.trails.marks[SLOT.losses];
  const highest = losses.reduce((most, loss) => (loss > most ? loss : most), 0);
  const top = 1.05 * Math.min(highest, job.layout.ceiling * losses[0], 1e150) || 1;
  plot.setAxes(
    { label: say("step"), low: -0.025 * job.steps, high: 1.025 * job.steps, whole: true },
    { label: say("loss"), low: -0.025 * top, high: top },
  );
  const now = [step, job.marks ? run.model.lossAt(run.path[step]) : losses[step]];
  const lines = job.curves.map(({ look, over, x, y }) => {
    const points = job.drawn[over].map((index) => [run.trails[over][x][index], run.trails[over][y][index]]);
    if (look === "thin") return plot.line(points, "batch");
    return plot.line(points, "loss ahead") + plot.line([...points.filter(([at]) => at < step), now], "loss");
  });
  plot.front.innerHTML = lines.join("") + plot.marks([now], "now");
}
