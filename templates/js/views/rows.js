// The step's rows as a table, with the sums that the moves start from.

/** @import { Store } from "../store.js" */
/** @import { ByScale, Line } from "../types.js" */
import { escaped, show } from "../dom.js";
import { remembered, sum } from "../lists.js";
import { result, worked } from "../worked.js";

const PHONE = 640; // px

/** @type {(cells: string[], tag?: string) => string} */
const rowOf = (cells, tag = "td") => `<tr>${cells.map((cell) => `<${tag}>${cell}</${tag}>`).join("")}</tr>`;

/**
 * @param {HTMLTableElement} table
 * @param {Line[]} columns
 * @param {Line[]} added those of them that have a sum
 * @param {Store} store
 * @param {number} most rows, past which only the first few are listed
 */
function fill(table, columns, added, store, most) {
  const [scope, rows] = [store.run.scopeAt(store.state.step), store.run.rowsOf(store.state.step)];
  const listed = rows.length <= most ? rows : rows.slice(0, most / 2);
  /** @type {(label: string, first: number) => string} */
  const sums = (label, first) =>
    rowOf([label, ...columns.map((column) => (added.includes(column) ? result(sum([...scope.array(column.slot)].slice(first))) : ""))]);
  const lines = listed.map((row, index) => {
    const valueOf = (/** @type {number} */ slot) => scope.number(slot, index);
    return rowOf([String(row + 1), ...columns.map(({ slot, blanks }) => worked(store, blanks, valueOf, valueOf(slot)))]);
  });
  const rest = rows.length - listed.length;
  if (rest) lines.push(sums(escaped(store.say("other_rows", { count: rest })), listed.length));
  show(table.createTHead(), rowOf([escaped(store.say("row")), ...columns.map(({ label }) => label)], "th"));
  show(table.tBodies[0] ?? table.createTBody(), lines.join(""));
  show(table.createTFoot(), columns.some((column) => added.includes(column)) ? sums("Σ", 0) : "");
}

/**
 * @param {HTMLElement} root
 * @param {{ columns: ByScale<{ outputs: Line[], loss: Line, terms: Line[] }>, most: number }} description
 * @param {Store} store
 */
export function mount(root, { columns, most }, store) {
  Object.assign(root, { id: "rows", className: "table" });
  let [mostColumns, fitted] = [0, 0];
  addEventListener("resize", () => store.change());

  return remembered(
    () => [store.run, store.state.step, String(store.followed), innerWidth],
    () => {
      const { outputs, loss, terms } = store.scaleOf(columns);
      const added = [loss, ...store.followed.map((place) => terms[place])];
      const all = [...outputs, ...added];
      // Columns that do not fit side by side stand in several tables. During a run, those only get narrower.
      if (!store.state.step || fitted !== innerWidth) mostColumns = innerWidth < PHONE ? 3 : all.length;
      fitted = innerWidth;
      for (; ; mostColumns--) {
        const count = Math.ceil(all.length / mostColumns);
        const width = Math.ceil(all.length / count);
        if (root.children.length !== count) root.innerHTML = "<table></table>".repeat(count);
        root.querySelectorAll("table").forEach((table, index) => {
          fill(table, all.slice(index * width, (index + 1) * width), added, store, most);
        });
        if (mostColumns === 1 || root.scrollWidth <= root.clientWidth) return;
      }
    },
  );
}
