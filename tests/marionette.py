"""Drives Firefox by Marionette, its own protocol, since Playwright needs a patched build of it."""

import json
import socket
import subprocess
from contextlib import contextmanager

from runs import wait_for

_PREFERENCES = {
    "marionette.port": 0,  # any free one, which it writes into the profile
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
_ELEMENT = "element-6066-11e4-a52e-4f735466cecf"  # WebDriver's key for a reference to one


@contextmanager
def driven(program, profile):
    (profile / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in _PREFERENCES.items()))
    command, port = [program, "--headless", "--marionette", "--profile", profile], profile / "MarionetteActivePort"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            address = "127.0.0.1", int(wait_for(lambda: port.exists() and port.read_text()))
            with socket.create_connection(address, timeout=180) as connection, connection.makefile("rwb") as stream:
                yield Tab(stream)
        finally:
            process.terminate()


class Tab:
    """Has those methods of Playwright's `Page` that the tests of both browsers use."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self._call("NewSession", timeouts={"script": 120_000, "implicit": 60_000})

    def goto(self, url):
        self._call("Navigate", url=url)

    def evaluate(self, function, argument=None):
        script = f"return ({function})(arguments[0])"
        return self._call("ExecuteScript", script=script, args=[argument])["value"]

    def wait_for_selector(self, selector):
        return self._call("FindElement", using="css selector", value=selector)["value"][_ELEMENT]

    def click(self, selector):
        self._call("ElementClick", id=self.wait_for_selector(selector))

    def _call(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result

    def _receive(self):
        length = b""
        while (character := self._stream.read(1)) not in (b":", b""):
            length += character
        return json.loads(self._stream.read(int(length)))
