// A formula that is too wide for the screen is made smaller. Only past legibility does it scroll.

const SMALLEST = 0.65;

/** @param {HTMLElement} block */
function fit(block) {
  const overflows = () => block.scrollWidth > block.clientWidth;
  for (let size = 1; size >= SMALLEST; size -= 0.05) {
    block.style.setProperty("--fit", String(size));
    if (!overflows()) break;
  }
  // Then the keyboard must be able to scroll it too.
  if (overflows()) block.tabIndex = 0;
  else block.removeAttribute("tabindex");
}

export function fitWideBlocks() {
  /** @type {WeakMap<Element, number>} */
  const widths = new WeakMap();
  const watcher = new ResizeObserver((entries) => {
    for (const { target, contentRect } of entries) {
      if (target instanceof HTMLElement && widths.get(target) !== contentRect.width) {
        // Resizing a block while it is being observed would be reported as an error.
        requestAnimationFrame(() => fit(target));
      }
      widths.set(target, contentRect.width);
    }
  });
  for (const block of document.querySelectorAll(".scrolls")) watcher.observe(block);
}
