// What became of the whole descent.

function verdictOf(run, state) {
  const { model, optimizer, path, gradients } = run;
  const { equations, keys, numerals } = model.verdicts[state.optimizer];
  const losses = run.trails.marks[SLOT.losses];
  const s = give(model.scopeOver(), [
    ...optimizer.constants,
    // Turning the gradient round is the same as turning the rate round.
    [SLOT.rate, run.wrongSign ? -state.rate : state.rate],
    [SLOT.losses, losses],
    [SLOT.path, path],
    [SLOT.gradients, gradients],
    [SLOT.lastMark, losses.length - 1],
  ]);
  model.at(s, path.at(-1), equations);
  const spelt = (name) => {
    const [mantissa, decimals, power] = numerals[name].map((slot) => s[slot]);
    return mantissa.toFixed(decimals) + (power ? `e${power}` : "");
  };
  const [pieces, diverged] = job.verdicts[keys[s[SLOT.case] - 1]];
  const sentence = pieces.map((piece, place) => (place % 2 ? spelt(piece) : piece)).join("");
  return { sentence, diverged, limit: s[SLOT.limit] };
}

function courseOf({ model, trails }) {
  const losses = trails.marks[SLOT.losses];
  const lowest = model.everyRow[SLOT.lowest];
  const fell = say("fell", { steps: job.steps, first: numeral(losses[0]), last: numeral(losses.at(-1)) });
  if (job.sampled) return say("sample", { rows: job.rows.toLocaleString("en") }) + fell;
  return lowest === undefined ? fell : fell + say("lowest", { lowest: numeral(lowest) });
}
