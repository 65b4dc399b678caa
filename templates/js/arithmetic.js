// The current step row by row, with the numbers put into the recipe's formulas.

function filled(blanks, valueOf) {
  return blanks.replace(/\{(\d+)\}([²³^]?)/g, (_, slot, power, at) => {
    const text = numeral(valueOf(slot), 4);
    const bare = (at === 0 && !power) || !/[−×]/.test(text) || (blanks[at - 1] === "(" && !power);
    return (bare ? text : `(${text})`) + power;
  });
}

function worked(blanks, valueOf, value) {
  const isLoneNumber = /^(\{\d+\})?$/.test(blanks);
  const result = `<b>${numeral(value, 4)}</b>`;
  if (isLoneNumber) return result;
  return `<span class="unbroken">${escaped(filled(blanks, valueOf))}</span> <span class="unbroken">= ${result}</span>`;
}

const mathFor = (template, index) => template.replaceAll("{p}", () => job.math.parameters[index]);
const tableRow = (cells, tag = "td") => `<tr>${cells.map((cell) => `<${tag}>${cell}</${tag}>`).join("")}</tr>`;

const shownIn = new WeakMap();

/** Leaves an element alone if it already shows this, since MathML is slow to lay out. */
function show(container, html) {
  if (shownIn.get(container) !== html) container.innerHTML = html;
  shownIn.set(container, html);
}

function drawArithmetic(run, state) {
  const { model, optimizer } = run;
  const { math, layout } = job;
  const s = scopeAt(run, state.step);
  const item = (index) => (slot) => s[slot][index] ?? s[slot];
  const summed = (first) => (slot) => s[slot].slice?.(first).reduce((sum, value) => sum + value, 0) ?? s[slot];
  const shown = job.names.length <= layout.shownParameters ? range(job.names.length) : pairOf(state);
  const rows = job.batches[state.step] ?? range(job.rows);
  const listed = rows.length <= layout.shownRows ? rows : rows.slice(0, layout.shownRows / 2);
  const columns = [...model.worked.row, ...shown.map((index) => model.worked.terms[index])];

  const sumRow = (label, first) =>
    tableRow([label, "", "", ...columns.slice(2).map(([slot]) => `<b>${numeral(summed(first)(slot), 4)}</b>`)]);
  const body = listed.map((row, index) =>
    tableRow([row + 1, ...columns.map(([slot, blanks]) => worked(blanks, item(index), s[slot][index]))]),
  );
  const rest = rows.length - listed.length;
  if (rest) body.push(sumRow(escaped(say("other_rows", { count: rest })), listed.length));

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
  show(element("rows").querySelector("tfoot"), sumRow("Σ", 0));

  const [[, lossBlanks], ...gradients] = model.worked.totals;
  const moves = shown.map((index) => {
    const [, blanks] = gradients[index];
    const gradient = worked(run.wrongSign ? `−(${blanks})` : blanks, summed(0), s[SLOT.gradient][index]);
    const rules = optimizer.worked.map(([label, slot, rule]) => [
      `${mathFor(label, index)} ${slot === SLOT.next ? "←" : "="}`,
      worked(rule, item(index), s[slot][index]),
    ]);
    return [[`${mathFor(math.gradient, index)} =`, gradient], ...rules];
  });
  const loss = worked(lossBlanks, summed(0), s[SLOT.loss]);
  const groups = [[[`${headed("loss", math.loss)} =`, loss]], ...moves];
  const labels = (lines) => lines.map(([label]) => `<p>${label} <span></span></p>`).join("");
  show(element("moves"), groups.map((lines) => `<div>${labels(lines)}</div>`).join(""));
  const blanks = element("moves").querySelectorAll("p > span");
  groups.flat().forEach(([, numbers], line) => show(blanks[line], numbers));
}
