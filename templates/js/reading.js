// A formula or table that is too wide for the screen must be scrollable by keyboard too.

const overflowWatcher = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
    else target.removeAttribute("tabindex");
  }
});
for (const block of document.querySelectorAll(".scrolls")) overflowWatcher.observe(block);
