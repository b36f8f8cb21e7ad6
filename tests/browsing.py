"""Starts `c4 web`, and drives its page as a person would."""

import re
import subprocess
from contextlib import contextmanager
from urllib.parse import parse_qs, urlparse

from playwright.sync_api import expect

from runs import C4, running, wait_for

expect.set_options(timeout=60_000)

RUN = "experiments/of-a-long-afternoon/<b>x</b>-seed-3"  # a sequence run on 5x4
LOST_AS_RED = "54444233342134336615666677711711227722"  # moves 1 and 7 are mistakes
_NO_PAUSES = """{
  const later = setTimeout;
  window.setTimeout = (work, delay, ...rest) => later(work, [250, 600].includes(delay) ? 0 : delay, ...rest);
}"""


@contextmanager
def server(*arguments, port=0, cwd=None, stderr=None):
    """Its address and its process."""
    command = [*C4, "web", "--port", str(port), *arguments]
    with running(command, stdout=subprocess.PIPE, stderr=stderr, text=True, cwd=cwd) as process:
        yield re.search(r"http://\S+", process.stdout.readline())[0], process


class Visitor:
    def __init__(self, page, address):
        self.page, self.address = page, address
        # Chromium starts to intercept a moment after a page's first route is set, so a request can slip past it.
        # This one matches nothing, and keeps interception on from before the page loads.
        page.route("**/no-such-file", lambda request: request.abort())
        self.status, self.message, self.notice = map(page.locator, ("#status", "#message", "#notice"))
        self.discs = page.locator("#board .disc")

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def open(self, query):
        self.page.goto(f"{self.address}?{query}")
        self.settle()

    def hurry(self):
        """From the next page on, players answer without the pause that lets a person follow them."""
        self.page.add_init_script(_NO_PAUSES)

    def settle(self):
        """Wait until the server has said how the game stands."""
        self['#table[aria-busy="false"]'].wait_for()

    def setting(self, name):
        return parse_qs(urlparse(self.page.evaluate("location.href")).query).get(name, [""])[0]

    def sees(self, moves):
        """Wait until the page holds a game that matches this pattern."""
        self.page.wait_for_url(re.compile(f"moves={moves}&"))
        self.settle()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def has_a_move(self):
        """Wait for a person's turn or the end of the game."""
        turn = self['.column[aria-disabled="false"]']
        turn.or_(self.status.filter(has_text=re.compile("wins|Draw"))).first.wait_for()
        return bool(turn.count())

    def drop(self, column):
        assert self.has_a_move()
        before = self.setting("moves")
        self[f'.column[data-column="{column}"]'].click()
        self.sees(rf"{before}{column}\d?")

    def paste(self, text):
        self["#moves"].fill(text)
        self["#moves"].press("Enter")

    def lose_the_server(self):
        """Returns a function that brings it back."""
        self.page.route("**/api/*", lambda request: request.abort())
        return lambda: self.page.unroute("**/api/*")

    def hold(self, name):
        """Keep requests from the server. Returns a function that waits for one, and then lets all of them go."""
        held, is_holding = [], True
        self.page.route(f"**/{name}", lambda request: held.append(request) if is_holding else request.continue_())

        def release():
            nonlocal is_holding
            wait_for(lambda: held or self.page.evaluate("0"))  # requests are handed over only during a call
            is_holding = False
            for request in held:
                request.continue_()

        return release
