// The current step row by row, with the numbers put into the recipe's formulas.

function filled(blanks, v) {
  return blanks.replace(/\{(\d+)\}([²³^]?)/g, (_, slot, power, at) => {
    const text = numeral(v[slot], 4);
    const bare = (at === 0 && !power) || !/[−×]/.test(text) || (blanks[at - 1] === "(" && !power);
    return (bare ? text : `(${text})`) + power;
  });
}

function worked(blanks, v, value) {
  const isLoneNumber = /^(\{\d+\})?$/.test(blanks);
  const result = `<b>${numeral(value, 4)}</b>`;
  if (isLoneNumber) return result;
  return `<span class="unbroken">${escaped(filled(blanks, v))}</span> <span class="unbroken">= ${result}</span>`;
}

const mathFor = (template, index) => template.replaceAll("{p}", () => lesson.math.parameters[index]);
const tableRow = (cells, tag = "td") => `<tr>${cells.map((cell) => `<${tag}>${cell}</${tag}>`).join("")}</tr>`;

const shownIn = new WeakMap();

/** Leaves an element alone if it already shows this, since MathML is slow to lay out. */
function show(container, html) {
  if (shownIn.get(container) !== html) container.innerHTML = html;
  shownIn.set(container, html);
}

function drawArithmetic(run, state) {
  const { model, total, optimizer } = run;
  const { math, layout } = lesson;
  const shown = lesson.names.length <= layout.shownParameters ? range(lesson.names.length) : pairOf(state);
  const rows = rowsOf(state.step);
  const listed = rows.length <= layout.shownRows ? rows : rows.slice(0, layout.shownRows / 2);
  const point = run.path[state.step];
  const columns = [...model.worked.row, ...shown.map((index) => model.worked.terms[index])];

  const sumsOver = (some) => {
    const totals = point.map(() => 0);
    return [model.addUp(point, some, totals), ...shown.map((index) => totals[index])];
  };
  const sumRow = (label, sums) => tableRow([label, "", "", ...sums.map((sum) => `<b>${numeral(sum, 4)}</b>`)]);
  const sums = sumsOver(rows);
  const body = listed.map((row) => {
    const v = model.scoreRow(row);
    model.slopes(v);
    return tableRow([row + 1, ...columns.map(([slot, blanks]) => worked(blanks, v, v[slot]))]);
  });
  const rest = rows.slice(listed.length);
  if (rest.length) body.push(sumRow(escaped(say("other_rows", { count: rest.length })), sumsOver(rest)));

  const headed = (key, symbol) => `${escaped(say(key))} ${symbol}`;
  const head = [
    escaped(say("row")),
    headed("prediction", math.prediction),
    headed("residual", math.residual),
    headed("row_loss", math.rowLoss),
    ...shown.map((index) => headed("term", mathFor(math.term, index))),
  ];
  show(element("rows"), `<table><thead>${tableRow(head, "th")}</thead><tbody></tbody><tfoot></tfoot></table>`);
  show(element("rows").querySelector("tbody"), body.join(""));
  show(element("rows").querySelector("tfoot"), sumRow("Σ", sums));

  const moves = shown.map((index, column) => {
    const v = slotsFor(optimizer);
    for (let step = 0; step <= state.step; step++) {
      update(optimizer, v, run.path[step][index], run.gradients[step][index], state.rate, step);
    }
    const blanks = run.sign < 0 ? `−(${total.gradient.blanks})` : total.gradient.blanks;
    const gradient = worked(blanks, [sums[column + 1], rows.length], run.gradients[state.step][index]);
    const rules = optimizer.worked.map(([label, slot, rule]) => [
      `${mathFor(label, index)} ${slot === optimizer.next ? "←" : "="}`,
      worked(rule, v, v[slot]),
    ]);
    return [[`${mathFor(math.gradient, index)} =`, gradient], ...rules];
  });
  const loss = worked(total.loss.blanks, [sums[0], rows.length], run.losses[state.step]);
  const groups = [[[`${headed("loss", math.loss)} =`, loss]], ...moves];
  const labels = (lines) => lines.map(([label]) => `<p>${label} <span></span></p>`).join("");
  show(element("moves"), groups.map((lines) => `<div>${labels(lines)}</div>`).join(""));
  const blanks = element("moves").querySelectorAll("p > span");
  groups.flat().forEach(([, numbers], line) => show(blanks[line], numbers));
}
