// The loss, step by step. What is still to come is drawn faintly.

function drawCurve(plot, run, step) {
  const first = run.curve[0][1];
  const highest = run.curve.reduce((most, [, loss]) => (loss > most ? loss : most), 0);
  const top = 1.05 * Math.min(highest, lesson.layout.ceiling * first, 1e150) || 1;
  plot.setAxes(
    { label: say("step"), low: -0.025 * lesson.steps, high: 1.025 * lesson.steps, whole: true },
    { label: say("loss"), low: -0.025 * top, high: top },
  );
  const batched = lesson.batches.length > 0;
  const now = [step, batched ? run.lossAt(run.path[step]) : run.losses[step]];
  plot.front.innerHTML =
    (batched ? plot.line(thinned(run.losses.map((loss, at) => [at, loss])), "batch") : "") +
    plot.line(thinned(run.curve), "loss ahead") +
    plot.line([...thinned(run.curve.filter(([at]) => at < step)), now], "loss") +
    plot.marks([now], "now");
}

/** What became of the whole descent, and whether that is bad news. */
function verdictOf(run, state) {
  const [first, last] = [run.curve[0][1], run.curve.at(-1)[1]];
  const limit = stableRate(state);
  const values = { steps: lesson.steps, first: numeral(first), last: numeral(last), limit: numeral(limit, 3) };
  if (!Number.isFinite(first)) return [say("undefined_start"), true];
  if (!(last <= first * (1 + 1e-9))) {
    const what = say(Number.isFinite(last) ? "rose" : "overflowed", values);
    const why = run.sign < 0 ? "wrong_sign" : limit && state.rate > limit ? "past_limit" : "too_large";
    return [what + say(why, values), true];
  }
  const parts = [say("fell", values)];
  if (run.model.lowest !== null) parts.push(say("lowest", { lowest: numeral(run.model.lowest * forTotal(state)) }));
  if (limit && state.rate > limit) parts.push(say("past_limit", values));
  if (lesson.classifies) parts.push(say("accuracy", { share: (100 * accuracyOf(run)).toFixed(1) }));
  return [parts.join(""), false];
}

function accuracyOf({ model, path }) {
  const likeliest = (outputs) => asClasses(outputs).indexOf(Math.max(...asClasses(outputs)));
  const targets = lesson.table.slice(-model.predictions.length);
  model.moveTo(path.at(-1));
  const right = ALL_ROWS.filter((row) => {
    model.scoreRow(row);
    return likeliest(model.outputs()) === likeliest(targets.map((column) => column[row]));
  });
  return right.length / lesson.rows;
}
