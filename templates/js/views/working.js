// Every equation of the chosen row, forwards and then backwards.

/** @import { Store } from "../store.js" */
/** @import { ByScale, Line } from "../types.js" */
import { rowBox } from "../controls/row.js";
import { add } from "../dom.js";
import { remembered } from "../lists.js";
import { headOf, showLines, worked } from "../worked.js";

/**
 * @param {HTMLElement} root
 * @param {ByScale<{ name: string, title: string, lines: Line[], open: boolean }[]>} groups
 * @param {Store} store
 */
export function mount(root, groups, store) {
  root.id = "working";
  const heading = add(root, "div", { className: "chooser" });
  const showRow = rowBox(heading, store);
  const remark = add(heading, "span", { className: "note" });
  const parts = store.scaleOf(groups).map(({ name, title, open }) => {
    const fold = add(root, "details", { className: name, open, ontoggle: () => store.change() });
    add(fold, "summary", { innerHTML: title });
    return { fold, list: add(fold, "div") };
  });

  return remembered(
    () => [store.run, store.state.step, store.chosen.row, ...parts.map(({ fold }) => fold.open)],
    () => {
      const [scope, { place }] = [store.chosenScope(), store.chosen];
      showRow();
      remark.textContent = place < 0 ? store.say("not_in_batch") : "";
      store.scaleOf(groups).forEach(({ name, lines }, index) => {
        if (!parts[index].fold.open) return;
        const shown = lines.map((line, number) => ({
          head: headOf(line),
          numbers: worked(store, line.blanks, (slot) => scope.number(slot), scope.number(line.slot)),
          cell: store.cell(line.cells, place),
          parameter: name === "terms" ? number : undefined,
        }));
        showLines(parts[index].list, shown);
      });
    },
  );
}
