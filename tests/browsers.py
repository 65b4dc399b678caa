"""Stock Chromium and stock Firefox, both driven by Playwright: Firefox through WebDriver BiDi."""

import shutil

import pytest

PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}
# A test is run in Chromium alone unless it has this mark.
in_both_browsers = pytest.mark.parametrize("browser_name", PROGRAMS)


def launch(playwright, name):
    executable = next(filter(None, map(shutil.which, PROGRAMS[name])), None)
    if not executable:
        pytest.skip(f"{name.title()} is not installed")
    channel = "moz-firefox" if name == "firefox" else None
    return getattr(playwright, name).launch(executable_path=executable, channel=channel)


class Tab:
    """A page with the network off. Each console message, error and request is added to `complaints`."""

    def __init__(self, browser, complaints, **options):
        self.complaints, self._own = complaints, ("blob:", "data:")
        self.page = page = browser.new_context(offline=True, **options).new_page()
        page.set_default_timeout(20_000)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.stack or error.message))
        page.on("request", lambda sent: sent.url.startswith(self._own) or complaints.append(sent.url))

    def open(self, address):
        self._own = (address.partition("#")[0], "blob:", "data:")
        self.page.goto(address)
        return self.page

    def clear(self):
        """For the next test. Gives the complaints so far."""
        self.open("about:blank")
        self.page.mouse.move(0, 0)
        complaints, self.complaints[:] = list(self.complaints), []
        return complaints


def open_offline(browser, address, complaints, **options):
    return Tab(browser, complaints, **options).open(address)
