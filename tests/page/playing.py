"""What a reader does to a page, and what they see on it."""

PHONE = {"width": 390, "height": 844}
LAPTOP = {"width": 1366, "height": 768}


def state_of(page):
    return page.evaluate("playground().state")


def type_into(page, field, value):
    page.fill(field, str(value))
    page.press(field, "Enter")


def go_to(page, fragment):
    """As if it were typed into the address bar."""
    page.evaluate(
        """fragment => new Promise(arrived => {
            addEventListener("popstate", () => arrived(), { once: true });
            location.hash = fragment;
        })""",
        fragment,
    )


def travel(page, entries):
    """Back for −1, and Forward for 1."""
    page.evaluate(
        """entries => new Promise(arrived => {
            addEventListener("popstate", () => requestAnimationFrame(() => arrived()), { once: true });
            history.go(entries);
        })""",
        entries,
    )


def number_in(text):
    mantissa, _, power = text.replace("−", "-").replace(",", "").partition("×10")
    power = power.translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789"))
    return float(mantissa[:-1]) / 100 if mantissa.endswith("%") else float(f"{mantissa}e{power or 0}")


def readings_of(page):
    shown = "all => all.map(each => [each.dataset.measure, each.textContent])"
    return {
        name: None if text == "—" else number_in(text)
        for name, text in page.eval_on_selector_all("[data-measure]", shown)
    }


def clipped_numbers(page):
    """With every fold open: the numbers that are off the screen, cut by a scrolling box, or broken in two."""
    return page.evaluate(
        """async () => {
            document.querySelectorAll("details").forEach(fold => fold.open = true);
            for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
            const found = [], range = new Range();
            const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
            for (let text; (text = texts.nextNode()); ) {
                const box = text.parentElement.closest(".scrolls, main").getBoundingClientRect();
                for (const { 0: number, index } of text.data.matchAll(/−?\\d[\\d.]*\\d|−?\\d/g)) {
                    range.setStart(text, index);
                    range.setEnd(text, index + number.length);
                    const parts = [...range.getClientRects()].filter(part => part.width);
                    const out = parts.some(({ left, right }) =>
                        left < Math.max(box.left, 0) - 1 || right > Math.min(box.right, innerWidth) + 1);
                    const broken = parts.length > 1 && parts.at(-1).left < parts[0].left;
                    if (out || broken) found.push(text.parentElement.closest("td, p, div").textContent);
                }
            }
            return found;
        }"""
    )
